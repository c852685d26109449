#pragma once

#include <optional>

#include "app/options.h"
#include "base/output_file.h"
#include "record/record.h"

namespace ptxrun::app {

// Sends a record wherever the flags ask. Files are opened at once, so that an unwritable one does not waste a run.
class Publisher {
 public:
  explicit Publisher(const Options& options);

  // Returns the exit code.
  int publish(record::Record record);

 private:
  const Options& options_;
  std::optional<OutputFile> json_;
};

// Shows an error that comes too early or too late for a record. Returns the exit code.
int show_error(const Error& error);

}  // namespace ptxrun::app
