#pragma once

#include <string>

#include "record/record.h"

namespace ptxrun::record {

// Valid JSON whatever the record's text holds: bytes that are not UTF-8 are replaced.
std::string to_json(const Record& record);

// Text as it is after being written and read again.
std::string as_saved(const std::string& text);

// Unknown keys are ignored, and missing ones keep their defaults. `name` is the file, for errors.
Record from_json(const std::string& text, const std::string& name);

}  // namespace ptxrun::record
