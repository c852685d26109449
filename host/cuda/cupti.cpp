#include "cuda/cupti.h"

#include <cupti_activity.h>
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cstddef>
#include <map>
#include <memory>
#include <mutex>
#include <utility>

#include "base/diagnostic.h"
#include "base/files/installations.h"
#include "base/os/system.h"
#include "cuda/cupti_search.h"

namespace ptxrun::cuda {
namespace {

std::vector<CUpti_ActivityKind> kinds_of(Tracing tracing) {
  if (tracing == Tracing::off) return {};
  return {tracing == Tracing::serial ? CUPTI_ACTIVITY_KIND_KERNEL : CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL,
          CUPTI_ACTIVITY_KIND_MEMCPY, CUPTI_ACTIVITY_KIND_MEMSET};
}

// Where MSVC and GCC put them. MinGW reads the header's packing only with help, and no test there meets CUPTI.
template <typename Record>
constexpr bool lies_at(size_t correlation, size_t node) {
  return offsetof(Record, start) == 16 && offsetof(Record, end) == 24 &&
         offsetof(Record, correlationId) == correlation && offsetof(Record, graphNodeId) == node;
}
static_assert(lies_at<CUpti_ActivityKernel9>(92, 144) && offsetof(CUpti_ActivityKernel9, name) == 104 &&
              lies_at<CUpti_ActivityMemcpy5>(44, 64) && lies_at<CUpti_ActivityMemset4>(44, 64));

class CuptiLibrary {
 public:
  explicit CuptiLibrary(int driver_version) : library_(open_cupti(driver_version)) {
    check(register_callbacks(provide_buffer, receive_buffer), "starting");
  }

  // The first call loads it, and is the one that needs the version.
  static CuptiLibrary& instance(int driver_version = 0) {
    // Never destroyed, since CUPTI delivers records while the process exits.
    static auto* library = new CuptiLibrary(driver_version);
    return *library;
  }

  void check(CUptiResult result, std::string_view action) const {
    if (result == CUPTI_SUCCESS) return;
    const char* name = "an unknown error";
    result_string(result, &name);
    throw Error(Status::error, fmt::format("CUPTI failed while {}: {}", action, name),
                "it must be no newer than the driver, and no profiler may be attached");
  }

  // A driver call has one correlation id. A graph's commands share theirs, and their nodes are numbered in order.
  using Command = std::pair<uint32_t, uint64_t>;

  std::map<Command, DeviceInterval> take(bool may_be_busy) {
    check(flush_all(may_be_busy ? 0 : CUPTI_ACTIVITY_FLAG_FLUSH_FORCED), "collecting its records");
    const std::scoped_lock lock(mutex_);
    return std::exchange(commands_, {});
  }

 private:
  template <typename Function>
  Function* bind(const char* name) const {
    void* address = library_.symbol(name);
    if (address == nullptr) throw Error(Status::error, fmt::format("the CUPTI library lacks {}", name));
    return reinterpret_cast<Function*>(address);
  }

  static void provide_buffer(uint8_t** buffer, size_t* size, size_t* most_records) {
    constexpr size_t kWords = 32 << 10;
    *buffer = reinterpret_cast<uint8_t*>(new uint64_t[kWords]);
    *size = kWords * sizeof(uint64_t);
    *most_records = 0;
  }

  // The fields in use lie at the same offsets in every version of these records since CUDA 12.0.
  static void receive_buffer(CUcontext /*context*/, uint32_t /*stream*/, uint8_t* buffer, size_t /*size*/,
                             size_t used) {
    const std::unique_ptr<uint64_t[]> owned(reinterpret_cast<uint64_t*>(buffer));
    CuptiLibrary& self = instance();
    for (CUpti_Activity* record = nullptr; self.next_record(buffer, used, &record) == CUPTI_SUCCESS;) {
      if (record->kind == CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL || record->kind == CUPTI_ACTIVITY_KIND_KERNEL)
        self.add(*reinterpret_cast<CUpti_ActivityKernel9*>(record));
      if (record->kind == CUPTI_ACTIVITY_KIND_MEMCPY) self.add(*reinterpret_cast<CUpti_ActivityMemcpy5*>(record));
      if (record->kind == CUPTI_ACTIVITY_KIND_MEMSET) self.add(*reinterpret_cast<CUpti_ActivityMemset4*>(record));
    }
  }

  // A copy of pageable memory may come in several pieces.
  template <typename Record>
  void add(const Record& record) {
    if (record.end == 0) return;
    const std::scoped_lock lock(mutex_);
    DeviceInterval& whole =
        commands_.try_emplace({record.correlationId, record.graphNodeId}, DeviceInterval{record.start, record.end})
            .first->second;
    whole = {std::min(whole.start_ns, record.start), std::max(whole.end_ns, record.end)};
    if constexpr (requires { record.name; }) whole.kernel = record.name != nullptr ? record.name : "";
  }

  SharedLibrary library_;
  std::mutex mutex_;
  std::map<Command, DeviceInterval> commands_;

 public:
// NOLINTNEXTLINE(bugprone-macro-parentheses): `member` is being declared.
#define PTXRUN_CUPTI_FUNCTION(member, name) decltype(&(name)) member = bind<decltype(name)>(#name)
  PTXRUN_CUPTI_FUNCTION(result_string, cuptiGetResultString);
  PTXRUN_CUPTI_FUNCTION(register_callbacks, cuptiActivityRegisterCallbacks);
  PTXRUN_CUPTI_FUNCTION(enable, cuptiActivityEnable);
  PTXRUN_CUPTI_FUNCTION(disable, cuptiActivityDisable);
  PTXRUN_CUPTI_FUNCTION(flush_all, cuptiActivityFlushAll);
  PTXRUN_CUPTI_FUNCTION(next_record, cuptiActivityGetNextRecord);
#undef PTXRUN_CUPTI_FUNCTION
};

}  // namespace

SharedLibrary open_cupti(int driver_version) {
  if (const auto chosen = environment_variable("PTXRUN_CUPTI")) {
    SharedLibrary library(*chosen);
    if (!library) throw Error(Status::error, "cannot load the library that PTXRUN_CUPTI names: " + library.error());
    return library;
  }
  for (const std::string& name : cupti_candidates(installation_roots(), driver_version)) {
    if (SharedLibrary library(name); library) return library;
  }
  throw Error(Status::error, "libcupti was not found",
              "install the CUDA toolkit, or `pip install nvidia-cuda-cupti`; PTXRUN_CUPTI can name the file");
}

std::shared_ptr<ActivityTrace> ActivityTrace::share(int driver_version) {
  static std::weak_ptr<ActivityTrace> current;
  std::shared_ptr<ActivityTrace> trace = current.lock();
  if (!trace) current = trace = std::shared_ptr<ActivityTrace>(new ActivityTrace(driver_version));
  return trace;
}

ActivityTrace::ActivityTrace(int driver_version) {
  CuptiLibrary::instance(driver_version);
  set(Tracing::concurrent);
}

void ActivityTrace::set(Tracing tracing) {
  const Tracing before = std::exchange(tracing_, tracing);
  if (before == tracing) return;
  const CuptiLibrary& library = CuptiLibrary::instance();
  for (const CUpti_ActivityKind kind : kinds_of(before)) library.check(library.disable(kind), "switching");
  for (const CUpti_ActivityKind kind : kinds_of(tracing)) library.check(library.enable(kind), "starting");
}

ActivityTrace::~ActivityTrace() {
  for (const CUpti_ActivityKind kind : kinds_of(tracing_)) CuptiLibrary::instance().disable(kind);
}

std::vector<DeviceInterval> ActivityTrace::take(bool may_be_busy) {
  std::vector<DeviceInterval> intervals;
  for (const auto& [command, interval] : CuptiLibrary::instance().take(may_be_busy)) intervals.push_back(interval);
  return intervals;
}

}  // namespace ptxrun::cuda
