#pragma once

#include <string>
#include <string_view>

#include "record/record.h"

namespace ptxrun::report {

// How every page begins.
inline constexpr std::string_view kPageStart = "<!DOCTYPE html><!-- Made by ptxrun. -->\n";

// page/page.html with its style and scripts filled in. The build generates the definition.
std::string_view page_template();

// One HTML file that holds the record and the script that draws it.
std::string render_page(const record::Record& record);

}  // namespace ptxrun::report
