#include "app/commands.h"

#include <fmt/core.h>

#include "app/device_choice.h"
#include "app/planning.h"
#include "app/publisher.h"
#include "app/supervisor.h"
#include "run/describe.h"
#include "run/run_plan.h"

namespace ptxrun::app {
namespace {

int supervise_and_publish(const std::string& command, const Options& options, const Job& job) {
  Publisher publisher(options);
  Outcome outcome = supervise({.command = command, .spec = options.spec}, options, job);
  const int exit_code = publisher.publish(std::move(outcome.record));
  if (outcome.interrupted_by != 0) die_of(outcome.interrupted_by);
  return exit_code;
}

cuda::Device device_or_simulator(const DeviceChoice& choice, record::Record& record) {
  if (const auto device = find_device(choice)) return *device;
  record.diagnostics.push_back(make_diagnostic(
      Severity::note, {}, fmt::format("this machine has {}, so the CPU simulator is used", machine_driver().absence)));
  return simulated_device();
}

}  // namespace

int run_command(const Options& options) {
  return supervise_and_publish("run", options, [&](record::Record& record, const Supervisor& supervisor) {
    const spec::Spec spec = load_spec(options, record);
    const cuda::Device device = device_or_simulator(options.device, record);
    const plan::Plan plan = plan_for(spec, device, options, record);
    run::record_inputs(plan, record);
    supervisor.checkpoint(record);
    run::record_operations(plan, record);
    run::run_plan(cuda::Context(device), plan, options.repeat, supervisor.announcer(), record);
  });
}

int check_command(const Options& options) {
  return supervise_and_publish("check", options, [&](record::Record& record, const Supervisor& supervisor) {
    const spec::Spec spec = load_spec(options, record);
    const std::optional<cuda::Device> device = find_device(options.device);
    const plan::Plan plan = plan_for(spec, device, options, record);
    run::record_inputs(plan, record);
    supervisor.checkpoint(record);
    run::record_operations(plan, record);
    plan::compute_initial_data(plan);
    if (device) run::record_loading(run::Modules(cuda::Context(*device), plan, supervisor.announcer()), record);
  });
}

int devices_command(const Options& options) {
  return supervise_and_publish("devices", options, [&](record::Record& record, const Supervisor& /*supervisor*/) {
    record.devices.push_back(run::describe_device(simulated_device()));
    const cuda::LoadedDriver& loaded = machine_driver();
    if (!loaded.driver)
      record.diagnostics.push_back(make_diagnostic(Severity::note, {}, "this machine has " + loaded.absence));
    for (int ordinal = 0; loaded.driver && ordinal < cuda::device_count(*loaded.driver); ++ordinal) {
      record.devices.insert(record.devices.end() - 1, run::describe_device(cuda::Device(*loaded.driver, ordinal)));
    }
    record.device = record.devices.front();
  });
}

}  // namespace ptxrun::app
