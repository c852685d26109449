#pragma once

#include <string>
#include <string_view>

namespace ptxrun {

// XXH3 (64 bits), in hexadecimal. It tells contents apart, and is no defence against forgery.
std::string content_hash(std::string_view bytes);

}  // namespace ptxrun
