#include "app/commands.h"

#include <fmt/core.h>

#include "app/device_choice.h"
#include "app/init.h"
#include "app/inspect.h"
#include "app/planning.h"
#include "app/ptxas.h"
#include "app/publisher.h"
#include "app/task.h"
#include "run/describe.h"
#include "run/device_printf.h"
#include "run/run_plan.h"

namespace ptxrun::app {
namespace {

int supervise_and_publish(const std::string& command, const Options& options, const Job& job) {
  return perform({command, job}, options);
}

spec::Spec load_spec_for_device(const Options& options, record::Record& record) {
  spec::Spec spec = load_spec(options, record);
  configure_driver(plan::estimate_stream_count(spec));
  return spec;
}

cuda::Device device_or_simulator(const DeviceChoice& choice, record::Record& record) {
  if (const auto device = find_device(choice)) return *device;
  record.diagnostics.push_back(make_diagnostic(
      Severity::note, {}, fmt::format("this machine has {}, so the CPU simulator is used", machine_driver().absence)));
  return simulated_device();
}

cuda::Device gpu_to_compare(const DeviceChoice& choice) {
  if (choice.kind == DeviceChoice::Kind::cpu) {
    refuse({}, "--against cpu compares a GPU with the simulator, so --device cannot be cpu", "leave one of them out");
  }
  return *find_device({DeviceChoice::Kind::gpu, choice.ordinal});
}

// Notes the plan in the record, and leaves the supervisor what to say after a crash.
void begin(const plan::Plan& plan, const Options& options, const Supervisor& supervisor, record::Record& record) {
  // Sending more would make every large run pay for its record twice.
  constexpr size_t kMostCheckpointedOperations = 10'000;
  run::record_inputs(plan, record);
  for (const plan::Output& output : plan.outputs) {
    if (output.path != "-") record.destinations.push_back(output.path);
  }
  refuse_clashing_reports(options, record);
  const bool is_large = plan.operations.size() > kMostCheckpointedOperations;
  if (is_large) supervisor.checkpoint(record);
  run::record_operations(plan, record);
  if (!is_large) supervisor.checkpoint(record);
}

}  // namespace

int run_command(const Options& options) {
  return supervise_and_publish("run", options, [&](record::Record& record, const Supervisor& supervisor) {
    const spec::Spec spec = load_spec_for_device(options, record);
    const cuda::Device device =
        options.against_simulator ? gpu_to_compare(options.device) : device_or_simulator(options.device, record);
    const plan::Plan plan = plan_for(spec, device, options, record);
    begin(plan, options, supervisor, record);
    std::optional<cuda::Context> simulator;
    if (options.against_simulator) simulator.emplace(simulated_device());
    run::run_plan(cuda::Context(device), plan,
                  {options.method(run::Timer::events), options.repeat.value_or(1), simulator ? &*simulator : nullptr},
                  supervisor.announcer(), record);
    supervisor.collect_printed(record);
    if (!device.is_simulator()) run::warn_of_lost_printf(record.printed, record);
  });
}

int check_command(const Options& options) {
  return supervise_and_publish("check", options, [&](record::Record& record, const Supervisor& supervisor) {
    const spec::Spec spec = load_spec_for_device(options, record);
    std::optional<cuda::Device> device;
    try_gpu(options.device, record, [&] { device = find_device(options.device); });
    const plan::Plan plan = plan_for(spec, device, options, record);
    begin(plan, options, supervisor, record);
    plan::compute_initial_data(plan);
    const auto load = [&] {
      run::record_loading(run::Modules(cuda::Context(*device), plan, supervisor.announcer()), record);
    };
    if (device && try_gpu(options.device, record, load)) return;
    for (const plan::Module& module : plan.modules) compile_with_ptxas(module, supervisor.announcer(), record);
  });
}

int inspect_command(const Options& options) {
  return supervise_and_publish("inspect", options, [&](record::Record& record, const Supervisor& supervisor) {
    inspect(options, supervisor, record);
  });
}

int init_command(const Options& options) {
  return supervise_and_publish("init", options, [&](record::Record& record, const Supervisor& /*supervisor*/) {
    make_starter(options, record);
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
