#include "record/statistics.h"

#include <algorithm>

namespace ptxrun::record {

double median(std::vector<double> values) {
  std::ranges::sort(values);
  return (values[(values.size() - 1) / 2] + values[values.size() / 2]) / 2;
}

}  // namespace ptxrun::record
