#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "cuda/device.h"
#include "cuda/errors.h"
#include "cuda/handle.h"

namespace ptxrun::cuda {

// A device's primary context, current on the thread that made this. It must outlive what it creates.
class Context {
 public:
  explicit Context(const Device& device);

  const Device& device() const { return device_; }
  const Driver& driver() const { return device_.driver(); }
  const Driver* operator->() const { return &driver(); }

  template <typename... Arguments>
  void check(CUresult result, fmt::format_string<Arguments...> action, Arguments&&... arguments) const {
    cuda::check(driver(), result, action, std::forward<Arguments>(arguments)...);
  }

  // Refuses `feature` if the driver's entry for it is null.
  template <typename Function>
  void require(Function* entry, std::string_view feature) const {
    if (entry == nullptr) refuse_lacking(feature);
  }

  void make_current() const;
  void synchronize(CUstream stream) const;
  void record(const Event& event, CUstream stream) const;
  uint64_t free_memory() const;

  // `purpose` names the memory in an error: "the buffer 'x'".
  DeviceMemory allocate(uint64_t bytes, std::string_view purpose) const;
  PinnedMemory allocate_pinned(uint64_t bytes, std::string_view purpose, unsigned flags = 0) const;
  // Pins memory that the caller owns. Nothing if the system does not allow that.
  Pinning pin(std::span<std::byte> memory, std::string_view purpose) const;
  // Non-blocking. A lower `priority` is more urgent.
  Stream create_stream(int priority = 0) const;
  Event create_event(unsigned flags = CU_EVENT_DEFAULT) const;

 private:
  [[noreturn]] void refuse_lacking(std::string_view feature) const;

  Device device_;
  CUcontext handle_ = nullptr;
  PrimaryContext retained_;
};

// Gives the thread back the context that was current when this was made, or none.
class ContextKeeper {
 public:
  explicit ContextKeeper(const Driver& driver) : driver_(driver) { driver.CtxGetCurrent(&kept_); }
  ContextKeeper(const ContextKeeper&) = delete;
  ContextKeeper& operator=(const ContextKeeper&) = delete;
  ~ContextKeeper() { driver_.CtxSetCurrent(kept_); }

 private:
  const Driver& driver_;
  CUcontext kept_ = nullptr;
};

}  // namespace ptxrun::cuda
