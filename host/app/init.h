#pragma once

#include "app/options.h"
#include "record/record.h"

namespace ptxrun::app {

// Sets the record's starter spec. The operands are module files, a kernel's name and Triton's metadata.
void make_starter(const Options& options, record::Record& record);

}  // namespace ptxrun::app
