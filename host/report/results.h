#pragma once

#include <string>

#include "record/record.h"
#include "report/style.h"

// What bench, compare and sweep print below their heading. The record has at least one result.
namespace ptxrun::report {

std::string render_benchmark(const record::Record& record, const Style& style);
std::string render_comparison(const record::Record& record, const Style& style);
std::string render_sweep(const record::Record& record, const Style& style);

}  // namespace ptxrun::report
