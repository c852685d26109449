#include "record/record.h"

#include <fmt/core.h>

namespace ptxrun::record {

std::string Operation::label() const {
  std::string label = name;
  for (const uint64_t index : turn) label += fmt::format("[{}]", index);
  return label;
}

void Record::fail(const Error& error) {
  status = error.status();
  diagnostics.insert(diagnostics.end(), error.diagnostics().begin(), error.diagnostics().end());
}

}  // namespace ptxrun::record
