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

  // For a process that is about to end, which does the same work anyway.
  void skip_teardown() { retained_.abandon(); }
  CUcontext handle() const { return handle_; }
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

// A context that serves spec after spec. The driver cuts small allocations from larger blocks, and frees a block with
// its last allocation; mapping a pinned one again takes over a millisecond. So this holds a byte of each kind.
class WarmContext : public Context {
 public:
  explicit WarmContext(const Device& device)
      : Context(device),
        on_device_(allocate(1, "small buffers")),
        pinned_(allocate_pinned(1, "small buffers")),
        mapped_(allocate_pinned(1, "the timing gate", CU_MEMHOSTALLOC_DEVICEMAP)) {}

 private:
  DeviceMemory on_device_;
  PinnedMemory pinned_;
  PinnedMemory mapped_;
};

// Gives the thread back the context that was current when this was made, or none.
class ContextKeeper {
 public:
  explicit ContextKeeper(const Driver& driver) : driver_(driver), kept_(current()) {}
  ContextKeeper(const ContextKeeper&) = delete;
  ContextKeeper& operator=(const ContextKeeper&) = delete;
  ~ContextKeeper() {
    if (current() != kept_) driver_.CtxSetCurrent(kept_);
  }

  CUcontext kept() const { return kept_; }

 private:
  CUcontext current() const {
    CUcontext context = nullptr;
    driver_.CtxGetCurrent(&context);
    return context;
  }

  const Driver& driver_;
  CUcontext kept_;
};

}  // namespace ptxrun::cuda
