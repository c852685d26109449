#pragma once

#include <string>
#include <vector>

#include "app/measure/candidate.h"

namespace ptxrun::app {

// Every combination of the lists and ranges in `flags`, with the last flag changing fastest. A param's flag takes
// "a,b,c", "a..b", "a..b:step" and "a..b:*factor", ends included; modules and variants take lists.
std::vector<Candidate> combinations_of(const spec::Overrides& flags, const spec::Spec& spec);

}  // namespace ptxrun::app
