#pragma once

#include "plan/plan.h"
#include "plan/scopes.h"

namespace ptxrun::plan {

// Refuses code that the device cannot load, naming both sides.
Module read_module(const spec::Module& declared, SpecScope& scope);

}  // namespace ptxrun::plan
