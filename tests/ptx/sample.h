#pragma once

#include <string>

#include "ptx/module.h"

namespace ptxrun::ptx {

// Three lines, so that what follows starts on line 4.
inline const std::string kHeader = ".version 8.0\n.target sm_80\n.address_size 64\n";

inline Module module_of(const std::string& text) { return read_module("k.ptx", kHeader + text); }

}  // namespace ptxrun::ptx
