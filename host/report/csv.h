#pragma once

#include <string>
#include <string_view>

#include "record/record.h"

namespace ptxrun::report {

inline constexpr std::string_view kCsvStart = "rank,name,";

// A row for each result: a sweep's best first, and otherwise in their order. Users' text never becomes a formula.
std::string render_csv(const record::Record& record);

}  // namespace ptxrun::report
