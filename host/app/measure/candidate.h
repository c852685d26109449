#pragma once

#include <cstdint>
#include <string>

#include "record/kernel.h"
#include "spec/overrides.h"

namespace ptxrun::app {

// One way to run a spec: a variant, a module, or a combination of a sweep.
struct Candidate {
  uint64_t index = 0;
  std::string name;
  spec::Overrides overrides;
  record::NamedValues swept;

  spec::Spec applied_to(spec::Spec spec) const {
    apply_overrides(spec, overrides);
    return spec;
  }
};

}  // namespace ptxrun::app
