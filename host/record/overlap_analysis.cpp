#include "record/overlap_analysis.h"

#include <algorithm>

namespace ptxrun::record {

std::optional<Overlap> analyse_overlap(const Record& record) {
  Overlap overlap;
  std::optional<double> first;
  double last = 0;
  for (const Operation& operation : record.operations) {
    if (!operation.timed || !operation.start_us || !operation.duration_us) continue;
    first = std::min(first.value_or(*operation.start_us), *operation.start_us);
    last = std::max(last, *operation.start_us + *operation.duration_us);
    overlap.sum_us += *operation.duration_us;
  }
  if (!first) return std::nullopt;
  overlap.span_us = last - *first;
  overlap.speedup = overlap.span_us > 0 ? overlap.sum_us / overlap.span_us : 1;
  return overlap;
}

}  // namespace ptxrun::record
