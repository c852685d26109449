#pragma once

#include <string>
#include <string_view>

#include "record/record.h"

// A record on its way between two processes of one program: many times quicker than JSON, and never saved. It arrives
// as it would through JSON, so a report is the same whether it is made at once or from a saved record.
namespace ptxrun::record {

std::string to_message(const Record& record);
Record from_message(std::string_view message);

}  // namespace ptxrun::record
