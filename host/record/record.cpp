#include "record/record.h"

#include <fmt/core.h>

#include <algorithm>

namespace ptxrun::record {

std::string Operation::label() const {
  std::string label = name;
  for (const uint64_t index : turn) label += fmt::format("[{}]", index);
  return label;
}

void Result::discard_times() {
  partial = converged = remeasured = false;
  median_us.reset();
  interval_us.clear();
  samples_us.clear();
}

Result& Record::result_at(uint64_t index) {
  const auto place = std::ranges::lower_bound(results, index, {}, &Result::index);
  return place != results.end() && place->index == index ? *place : *results.insert(place, {.index = index});
}

void Record::fail(const Error& error) {
  status = error.status();
  diagnostics.insert(diagnostics.end(), error.diagnostics().begin(), error.diagnostics().end());
}

}  // namespace ptxrun::record
