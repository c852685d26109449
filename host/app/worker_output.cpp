#include "app/worker_output.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.h"

namespace ptxrun::app {
namespace {

constexpr uint64_t kMostAssertions = 10;

// k.cu:7: void k(int *): block: [0,0,0], thread: [1,0,0] Assertion `x > 0` failed.
bool is_device_assertion(std::string_view line) {
  return line.find("] Assertion ", line.find("], thread: [", line.find("block: ["))) != std::string_view::npos;
}

}  // namespace

void WorkerOutput::capture() const {
  printed_.replace(StandardStream::output);
  errors_.replace(StandardStream::error);
}

void WorkerOutput::relay_errors() {
  const std::string text = errors_.read(relayed_bytes_);
  relay(std::string_view(text).substr(0, text.rfind('\n') + 1));
}

void WorkerOutput::relay(std::string_view text) {
  relayed_bytes_ += text.size();
  std::string others;
  while (!text.empty()) {
    const std::string_view line = text.substr(0, std::min(text.find('\n'), text.size() - 1) + 1);
    text.remove_prefix(line.size());
    if (!is_device_assertion(line)) {
      // The driver repeats a kernel's own text here.
      others += printable(line.substr(0, line.find('\n'))) + '\n';
    } else if (++assertion_count_ <= kMostAssertions) {
      first_assertions_ += line;
    }
  }
  print(StandardStream::error, others);
}

void WorkerOutput::finish(record::Record& record) {
  record.printed += take_printed();
  relay(errors_.read(relayed_bytes_));
  if (assertion_count_ == 0) return;
  std::string detail(trim(first_assertions_));
  if (assertion_count_ > kMostAssertions) {
    detail += fmt::format("\n... and {} more", with_commas(assertion_count_ - kMostAssertions));
  }
  const auto cause = std::ranges::find(record.diagnostics, Severity::error, &Diagnostic::severity);
  if (cause == record.diagnostics.end()) {
    record.fail(Error(Status::fault, "a kernel's assertion failed").with_detail(detail));
  } else {
    cause->detail += (cause->detail.empty() ? "" : "\n") + detail;
  }
}

}  // namespace ptxrun::app
