#pragma once

#include <string_view>

namespace ptxrun {

enum class Verbosity : unsigned char { quiet, normal, verbose };

// Logs go to standard error. The default is quiet, so that a library's host sees nothing.
void set_verbosity(Verbosity verbosity);

// What a waiting user should know.
void log_info(std::string_view message);
// Shown with -v.
void log_detail(std::string_view message);

}  // namespace ptxrun
