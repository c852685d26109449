#pragma once

#include <gtest/gtest.h>

#include <optional>
#include <vector>

#include "cuda/context.h"
#include "support/spec_run.h"

namespace ptxrun::test {

using Words = std::vector<uint32_t>;

inline constexpr uint32_t kUnwrittenWord = UINT32_MAX;

// A context on the simulator or, with PTXRUN_TEST_DEVICE=gpu, on GPU 0. No kernel may fault: that is sticky.
class Conformance : public testing::Test {
 protected:
  Conformance() { restart(0); }

  const cuda::Context& context() const { return *context_; }
  // The simulator starts afresh, with the order of streams that `seed` picks. A GPU picks its own.
  void restart(uint64_t seed);

 private:
  std::optional<cuda::Context> context_;
};

}  // namespace ptxrun::test
