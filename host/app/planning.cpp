#include "app/planning.h"

#include "plan/planner.h"
#include "run/describe.h"
#include "spec/read_spec.h"

namespace ptxrun::app {

spec::Spec load_spec(const Options& options, record::Record& record) {
  spec::Spec spec = spec::read_spec(options.spec);
  apply_overrides(spec, options.overrides);
  record.description = spec.description;

  return spec;
}

plan::Plan plan_for(const spec::Spec& spec, const std::optional<cuda::Device>& device, const Options& options,
                    record::Record& record) {
  if (device) record.device = run::describe_device(*device);
  if (device && !device->is_simulator()) record.environment = run::describe_environment();
  record.mode = kModeNames.at(static_cast<size_t>(options.mode));
  plan::Options planning = options.planning;
  planning.serial = options.mode == Mode::serial;
  plan::Findings findings;
  try {
    plan::Plan plan = make_plan(spec, device ? run::limits_of(*device) : plan::DeviceLimits(), planning, findings);
    record.inputs = std::move(findings.input_files);
    record.diagnostics.insert(record.diagnostics.end(), findings.warnings.all().begin(), findings.warnings.all().end());
    return plan;
  } catch (const Error&) {
    record.inputs = std::move(findings.input_files);
    throw;
  }
}

}  // namespace ptxrun::app
