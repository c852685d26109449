#include "sim/exec/lanes.h"

#include <atomic>

namespace ptxrun::sim {
namespace {

std::atomic<bool> wide_vectors_allowed = true;

}  // namespace

bool wide_vectors() {
#if defined(__x86_64__)
  return wide_vectors_allowed && __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma");
#else
  return false;
#endif
}

void allow_wide_vectors(bool allowed) { wide_vectors_allowed = allowed; }

}  // namespace ptxrun::sim
