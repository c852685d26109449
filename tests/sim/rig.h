#pragma once

#include <gmock/gmock.h>

#include <cstring>
#include <span>
#include <string>
#include <vector>

#include "base/arithmetic.h"
#include "sim/simulator.h"

namespace ptxrun::test {

// A module whose kernel `k` runs `body`, which starts on line 2. %r0 holds %tid.x, %d0 the address of a buffer, and
// %d1 that of the thread's own 64-bit element of it.
std::string kernel_text(std::string_view body, std::string_view declarations = {});

// A fresh simulator with a current context. A call that it makes and that fails, fails the test.
class Rig {
 public:
  explicit Rig(const sim::Options& options = {});

  CUmodule load(const std::string& text) const;
  CUfunction function(const std::string& text, const char* name = "k") const;
  CUstream stream() const;
  CUevent event() const;
  CUdeviceptr upload(std::span<const std::byte> bytes) const;

  template <typename T>
  CUdeviceptr buffer(const std::vector<T>& values) const {
    return upload(std::as_bytes(std::span(values)));
  }
  template <typename T>
  std::vector<T> download(CUdeviceptr address, size_t count) const {
    std::vector<T> values(count);
    EXPECT_EQ(cu.MemcpyDtoHAsync(values.data(), address, count * sizeof(T), nullptr), CUDA_SUCCESS) << failure();
    return values;
  }

  // Each argument is the low bytes of a word.
  CUresult launch(CUfunction kernel, Dim3 grid, Dim3 block, std::vector<uint64_t> arguments, unsigned shared = 0) const;
  // Runs `kernel_text` on one block, with a zeroed buffer named "out", and returns it.
  std::vector<uint64_t> run(std::string_view body, unsigned threads = 1, std::string_view declarations = {}) const;
  // Likewise for a kernel that faults: the code's name, then `failure`.
  std::string fault_of(std::string_view body, unsigned threads = 1, std::string_view declarations = {}) const;
  // A line for each diagnostic of the last failure: "file:line: message".
  std::string failure() const;

  const cuda::Driver& cu = sim::driver();

 private:
  CUdeviceptr start(std::string_view body, unsigned threads, std::string_view declarations) const;
};

}  // namespace ptxrun::test
