#pragma once

#include "plan/plan.h"
#include "plan/scopes.h"

namespace ptxrun::plan {

// The bytes that a slice covers, on the device side.
Region resolve_slice(const spec::Slice& slice, NameScope& scope);

}  // namespace ptxrun::plan
