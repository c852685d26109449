#pragma once

#include "cuda/context.h"

namespace ptxrun::cuda {

// Device memory with unmapped addresses on both sides, so that any access just outside it faults.
class FencedMemory {
 public:
  // `bytes` is a multiple of the granule.
  FencedMemory(const Context& context, uint64_t bytes);
  FencedMemory(const FencedMemory&) = delete;
  FencedMemory& operator=(const FencedMemory&) = delete;
  ~FencedMemory() { release(); }

  // The unit in which memory is mapped.
  static uint64_t granule(const Context& context);

  CUdeviceptr begin() const { return reserved_ + fence_bytes_; }
  CUdeviceptr end() const { return begin() + bytes_; }

 private:
  void map();
  void release() const;

  const Context& context_;
  uint64_t bytes_;
  uint64_t fence_bytes_;
  CUdeviceptr reserved_ = 0;
  bool is_mapped_ = false;
};

}  // namespace ptxrun::cuda
