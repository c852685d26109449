#include "run/runner.h"

#include <algorithm>

#include "base/text.h"
#include "run/streams.h"

namespace ptxrun::run {
namespace {

bool is_launch(const plan::Operation& operation) { return std::holds_alternative<plan::Launch>(operation.action); }

std::string name_launches(const plan::Plan& plan) {
  constexpr size_t kMostNamed = 4;
  std::vector<std::string> names;
  for (const plan::Operation& operation : plan.operations) {
    const std::string name = fmt::format("'{}'", operation.name);
    if (!is_launch(operation) || std::ranges::count(names, name) > 0) continue;
    if (names.size() == kMostNamed) return join(names, ", ") + " and others";
    names.push_back(name);
  }
  return names.empty() ? "the steps" : join(names, ", ");
}

}  // namespace

Runner::Runner(const cuda::Context& context, const plan::Plan& plan, Announce announce)
    : context_(context),
      plan_(plan),
      announce_(std::move(announce)),
      launched_names_(name_launches(plan)),
      modules_(context, plan, announce_),
      streams_(create_streams(context, plan)),
      buffers_(context, plan, modules_, streams_[0].get()),
      commands_(context, plan, modules_, buffers_),
      executor_(context, plan, streams_, commands_) {
  warm_up_streams(context, plan, streams_);
}

Timing Runner::run() {
  announce_({Activity::Kind::preparing, "setting up the buffers"});
  buffers_.reset();
  if (!std::exchange(has_run_, true)) {
    commands_.arguments().refresh_all_textures(streams_[0].get());
    context_.synchronize(streams_[0].get());
  }
  announce_({Activity::Kind::executing, "running " + launched_names_});
  try {
    Timing timing = executor_.execute();
    announce_({Activity::Kind::preparing, "reading the results"});
    return timing;
  } catch (const Error& error) {
    if (error.status() != Status::fault) throw;
    throw blame_launch(error);
  }
}

Error Runner::blame_launch(Error fault) const {
  const auto& operations = plan_.operations;
  const auto failure = context_->simulator != nullptr ? context_->simulator->last_failure() : std::nullopt;
  if (failure && failure->launch) {
    const plan::Operation& culprit = operations.at(*failure->launch);
    return std::move(fault).with_note(culprit.span, fmt::format("in the launch '{}'", label_of(culprit)));
  }
  if (std::ranges::count_if(operations, is_launch) == 1)
    fault.locate(std::ranges::find_if(operations, is_launch)->span);
  return fault;
}

}  // namespace ptxrun::run
