#include "app/commands.h"

#include <fmt/core.h>

#include "app/device_choice.h"
#include "app/init.h"
#include "app/inspect.h"
#include "app/planning.h"
#include "app/ptxas.h"
#include "app/publisher.h"
#include "app/run_job.h"
#include "app/task.h"
#include "run/describe.h"

namespace ptxrun::app {
namespace {

int supervise_and_publish(const std::string& command, const Options& options, const Job& job) {
  return perform({command, job}, options);
}

}  // namespace

int run_command(const Options& options) {
  return perform({"run", run_job(options), [&](record::Record& record) { name_culprit(record, options); }}, options);
}

int check_command(const Options& options) {
  return supervise_and_publish("check", options, [&](record::Record& record, const Supervisor& supervisor) {
    const spec::Spec spec = load_spec_for_device(options, record);
    std::optional<cuda::Device> device;
    try_gpu(options.device, record, [&] { device = find_device(options.device); });
    const plan::Plan plan = plan_for(spec, device, options, record);
    begin_plan(plan, options, supervisor, record);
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
