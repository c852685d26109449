#pragma once

#include "app/options.h"
#include "record/record.h"

namespace ptxrun::app {

// Holds a judged comparison to --fail-if-slower, and warns of each side that it cannot vouch for.
void enforce_slowdown_limit(record::Record& record, const Options& options);

}  // namespace ptxrun::app
