#pragma once

#include "app/starter/draft.h"

namespace ptxrun::app::starter {

// Adds the size n, and an argument for each parameter, with the buffers and params behind them.
void draft_arguments(const Subject& subject, Draft& draft);

// Adds a buffer for each constant array that the kernel reaches and the module leaves empty.
void draft_constants(const Subject& subject, Draft& draft);

}  // namespace ptxrun::app::starter
