#pragma once

#include <vector>

namespace ptxrun::record {

// Of at least one value.
double median(std::vector<double> values);

}  // namespace ptxrun::record
