#pragma once

#include "app/starter/draft.h"

namespace ptxrun::app::starter {

// Adds the launch's grid, block, cluster, shared memory and kind. Sizes follow the param n, or Triton's `programs`.
void draft_shape(const Subject& subject, Draft& draft);

}  // namespace ptxrun::app::starter
