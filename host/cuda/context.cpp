#include "cuda/context.h"

#include <algorithm>

#include "base/text.h"

namespace ptxrun::cuda {

Context::Context(const Device& device) : device_(device) {
  check(driver().DevicePrimaryCtxRetain(&handle_, device.handle()), "creating a context on GPU {}", device.ordinal());
  retained_ = PrimaryContext(driver(), device.handle());
  make_current();
}

void Context::refuse_lacking(std::string_view feature) const {
  if (device_.is_simulator()) refuse({}, fmt::format("the simulator lacks {}", feature), "run this spec on a GPU");
  throw Error(Status::error, fmt::format("this CUDA driver lacks {}", feature));
}

void Context::make_current() const { check(driver().CtxSetCurrent(handle_), "making the context current"); }

void Context::synchronize(CUstream stream) const { check(driver().StreamSynchronize(stream), "waiting for a stream"); }

void Context::record(const Event& event, CUstream stream) const {
  check(driver().EventRecord(event.get(), stream), "recording an event");
}

uint64_t Context::free_memory() const {
  size_t free = 0;
  size_t total = 0;
  check(driver().MemGetInfo(&free, &total), "asking for the device's free memory");
  return free;
}

DeviceMemory Context::allocate(uint64_t bytes, std::string_view purpose) const {
  CUdeviceptr address = 0;
  // The driver refuses a size of 0, yet an empty buffer needs an address too.
  const CUresult result = driver().MemAlloc(&address, std::max<uint64_t>(bytes, 1));
  if (result == CUDA_ERROR_OUT_OF_MEMORY) {
    throw Error(Status::error,
                fmt::format("out of device memory: {} needs {}, and {} of {} are free", purpose, format_bytes(bytes),
                            format_bytes(free_memory()), format_bytes(device_.memory_bytes())));
  }
  check(result, "allocating device memory for {}", purpose);
  return {driver(), address};
}

PinnedMemory Context::allocate_pinned(uint64_t bytes, std::string_view purpose, unsigned flags) const {
  void* address = nullptr;
  check(driver().MemHostAlloc(&address, std::max<uint64_t>(bytes, 1), flags),
        "allocating {} of pinned host memory for {}", format_bytes(bytes), purpose);
  return {driver(), address};
}

Pinning Context::pin(std::span<std::byte> memory, std::string_view purpose) const {
  const CUresult result = driver().MemHostRegister(memory.data(), memory.size(), 0);
  if (result == CUDA_ERROR_NOT_SUPPORTED || result == CUDA_ERROR_OPERATING_SYSTEM) return {};
  check(result, "pinning {} of host memory for {}", format_bytes(memory.size()), purpose);
  return {driver(), memory.data()};
}

Stream Context::create_stream(int priority) const {
  CUstream stream = nullptr;
  check(driver().StreamCreateWithPriority(&stream, CU_STREAM_NON_BLOCKING, priority), "creating a stream");
  return {driver(), stream};
}

Event Context::create_event(unsigned flags) const {
  CUevent event = nullptr;
  check(driver().EventCreate(&event, flags), "creating an event");
  return {driver(), event};
}

}  // namespace ptxrun::cuda
