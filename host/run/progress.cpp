#include "run/progress.h"

#include <condition_variable>
#include <mutex>

#include "base/text.h"

namespace ptxrun::run {

ProgressWatch::ProgressWatch(const cuda::Context& context, const plan::Plan& plan, const Announce& announce,
                             std::function<std::optional<uint32_t>()> first_unfinished)
    : simulator_(context->simulator) {
  if (simulator_ == nullptr) {
    spotter_ = std::jthread([&plan, &announce, ask = std::move(first_unfinished)](const std::stop_token& stop) {
      constexpr std::chrono::milliseconds kInterval(200);
      std::mutex mutex;
      std::unique_lock lock(mutex);
      std::condition_variable_any never_notified;
      while (!never_notified.wait_for(lock, stop, kInterval, [&] { return stop.stop_requested(); })) {
        if (const auto index = ask())
          announce({Activity::Kind::still_executing, fmt::format("running '{}'", label_of(plan.operations[*index]))});
      }
    });
    return;
  }
  simulator_->set_progress([&plan, &announce](uint64_t operation, uint64_t done, uint64_t blocks) {
    announce({Activity::Kind::still_executing,
              fmt::format("running '{}', with {} of {} done", label_of(plan.operations.at(operation)),
                          with_commas(done), counted(blocks, "block"))});
  });
}

ProgressWatch::~ProgressWatch() {
  if (simulator_ != nullptr) simulator_->set_progress({});
}

}  // namespace ptxrun::run
