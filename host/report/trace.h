#pragma once

#include <string>
#include <string_view>

#include "record/record.h"

namespace ptxrun::report {

// How every trace begins.
inline constexpr std::string_view kTraceStart = R"({"otherData": {"generator": "ptxrun"},)";

// Chrome trace JSON: a track for each stream, one for the critical path, and an arrow for each dependency.
std::string render_trace(const record::Record& record);

}  // namespace ptxrun::report
