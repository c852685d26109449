#pragma once

#include "app/options.h"
#include "app/supervisor.h"
#include "cuda/device.h"
#include "plan/plan.h"
#include "record/record.h"
#include "spec/spec.h"

// The first steps of every command that takes a spec. Each notes what it learns in the record.
namespace ptxrun::app {

// Reads the spec with its overrides.
spec::Spec load_spec(const Options& options, record::Record& record);

// Without a device, an H100 is assumed.
plan::Plan plan_for(const spec::Spec& spec, const std::optional<cuda::Device>& device, const Options& options,
                    record::Record& record);

// Also readies the driver's environment for it.
spec::Spec load_spec_for_device(const Options& options, record::Record& record);

// Notes the plan in the record, and leaves the supervisor what to say after a crash.
void begin_plan(const plan::Plan& plan, const Options& options, const Supervisor& supervisor, record::Record& record);

}  // namespace ptxrun::app
