#pragma once

#include <functional>
#include <optional>
#include <string>

#include "app/options.h"
#include "cuda/device.h"
#include "cuda/loader.h"
#include "record/record.h"

namespace ptxrun::app {

// The machine's driver, loaded when first asked for. Only a worker may ask: a process cannot fork after cuInit.
const cuda::LoadedDriver& machine_driver();

cuda::Device simulated_device();

// Nothing if the choice is automatic and the machine has no GPU.
std::optional<cuda::Device> find_device(const DeviceChoice& choice);

// For a command that can do without a GPU: under the automatic choice, the machine's failure in `action` is only a
// warning. Returns whether it got through.
bool try_gpu(const DeviceChoice& choice, record::Record& record, const std::function<void()>& action);

void configure_simulator(const Options& options);

// Sets the driver's environment for a spec with this many streams. It has no effect once the driver is loaded.
void configure_driver(uint64_t stream_count);

// Says why the automatic choice took the simulator.
Diagnostic fallback_note();

// Notes in the record when the automatic choice falls back to the simulator.
cuda::Device device_or_simulator(const DeviceChoice& choice, record::Record& record);

}  // namespace ptxrun::app
