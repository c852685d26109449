#include "run/progress.h"

#include "base/text.h"

namespace ptxrun::run {

ProgressWatch::ProgressWatch(const cuda::Context& context, const plan::Plan& plan, const Announce& announce)
    : simulator_(context->simulator) {
  if (simulator_ == nullptr) return;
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
