#pragma once

#include <optional>
#include <string>
#include <vector>

#include "spec/spec.h"

namespace ptxrun::spec {

// As on the command line. The variant applies first.
struct Overrides {
  std::optional<std::string> variant;
  std::vector<std::string> params;   // NAME=VALUE
  std::vector<std::string> modules;  // [NAME=]FILE, relative to the current folder
};

void apply_overrides(Spec& spec, const Overrides& overrides);

}  // namespace ptxrun::spec
