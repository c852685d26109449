// The simulator in the place of libcuda, so that a command takes the paths that it takes on a GPU. The call that
// FAILING_CALL counts to fails. The file CALL_TALLY always holds the calls so far, the live handles, and the name of
// the call that failed, however the process ends.
#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <cstdlib>
#include <string_view>

#include "sim/simulator.h"

namespace ptxrun {
namespace {

using cuda::Driver;

uint64_t failing_call() { return std::strtoull(std::getenv("FAILING_CALL"), nullptr, 10); }

template <auto kEntry>
const char* entry_name = nullptr;

template <auto kEntry, typename... Arguments>
CUresult tallied(Arguments... arguments) {
  const CUresult result = (sim::driver().*kEntry)(arguments...);
  static const int tally = open(std::getenv("CALL_TALLY"), O_WRONLY | O_CREAT | O_CLOEXEC, 0666);
  const auto put = [](off_t at, const auto& value) {
    if (pwrite(tally, fmt::format("{:<63}\n", value).data(), 64, at * 64) != 64) std::abort();
  };
  put(0, sim::call_count());
  put(1, sim::live_handles());
  if (result == CUDA_ERROR_UNKNOWN) put(2, entry_name<kEntry>);
  return result;
}

template <auto kEntry, typename... Arguments>
void* address_of(const char* name, CUresult (*entry)(Arguments...)) {
  entry_name<kEntry> = name;
  return entry != nullptr ? reinterpret_cast<void*>(tallied<kEntry, Arguments...>) : nullptr;
}

void* function_named(std::string_view wanted) {
#define PTXRUN_OFFER(name, version) \
  if (wanted == "cu" #name) return address_of<&Driver::name>("cu" #name, sim::driver().name);
  PTXRUN_REQUIRED_DRIVER_FUNCTIONS(PTXRUN_OFFER)
  PTXRUN_OPTIONAL_DRIVER_FUNCTIONS(PTXRUN_OFFER)
  PTXRUN_GPU_DRIVER_FUNCTIONS(PTXRUN_OFFER)
#undef PTXRUN_OFFER
  return nullptr;
}

}  // namespace
}  // namespace ptxrun

CUresult cuInit(unsigned flags) {
  ptxrun::sim::reset({.failing_call = ptxrun::failing_call()});
  return reinterpret_cast<PFN_cuInit_v2000>(ptxrun::function_named("cuInit"))(flags);
}

CUresult cuGetProcAddress_v2(const char* symbol, void** pfn, int /*version*/, cuuint64_t /*flags*/,
                             CUdriverProcAddressQueryResult* /*status*/) {
  *pfn = ptxrun::function_named(symbol);
  return CUDA_SUCCESS;
}
