#include <algorithm>

#include "sim/exec/launch.h"
#include "sim/machine/machine.h"
#include "sim/machine/monitoring.h"

// Kernels' attributes, and launches.
namespace ptxrun::sim {
namespace {

uint64_t most_threads(const ptx::Function& function) {
  const Dim3 bound = function.required_block.value_or(function.max_block.value_or(kLargestBlock));
  return std::min<uint64_t>(volume(bound), kThreadsPerBlock);
}

uint64_t constant_bytes(const ptx::Module& module) {
  uint64_t total = 0;
  for (const ptx::Variable& variable : module.variables)
    total += variable.space == ptx::Space::constant ? variable.size : 0;
  return total;
}

int64_t function_attribute(const Kernel& kernel, CUfunction_attribute attribute) {
  const Program& program = *kernel.program;
  const Dim3 cluster = program.function().required_cluster.value_or(Dim3{});
  switch (attribute) {
    case CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK:
      return static_cast<int64_t>(most_threads(program.function()));
    case CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES:
      return program.static_shared_bytes;
    case CU_FUNC_ATTRIBUTE_CONST_SIZE_BYTES:
      return static_cast<int64_t>(constant_bytes(*program.module));
    case CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES:
      return program.routines[program.kernel].frame_size;
    case CU_FUNC_ATTRIBUTE_PTX_VERSION:
    case CU_FUNC_ATTRIBUTE_BINARY_VERSION:
      return kArchitecture;
    case CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES:
      return kernel.dynamic_shared_limit;
    case CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT:
      return kernel.carveout;
    case CU_FUNC_ATTRIBUTE_CLUSTER_SIZE_MUST_BE_SET:
      return program.function().explicit_cluster ? 1 : 0;
    case CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_WIDTH:
      return cluster[0];
    case CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_HEIGHT:
      return cluster[1];
    case CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_DEPTH:
      return cluster[2];
    default:  // Among them the count of registers, which only NVIDIA's compiler knows.
      require(attribute >= 0 && attribute < CU_FUNC_ATTRIBUTE_MAX);
      return 0;
  }
}

void get_function_attribute(Machine& machine, int* value, CUfunction_attribute attribute, CUfunction function) {
  answer(value, function_attribute(*machine.kernels.at(function), attribute));
}

void set_function_attribute(Machine& machine, CUfunction function, CUfunction_attribute attribute, int value) {
  Kernel& kernel = *machine.kernels.at(function);
  if (attribute == CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES) {
    require(value >= 0 && value <= kSharedPerBlockOptIn - static_cast<int>(kernel.program->static_shared_bytes));
    kernel.dynamic_shared_limit = value;
  } else {
    require(attribute == CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT && value >= -1 && value <= 100);
    kernel.carveout = value;
  }
}

// ModuleGetFunction has done all the loading.
void load_function(Machine& machine, CUfunction function) { machine.kernels.at(function); }

void parameter_info(Machine& machine, CUfunction function, size_t index, size_t* offset, size_t* size) {
  const Program& program = *machine.kernels.at(function)->program;
  require(index < program.parameter_offsets.size());
  answer(offset, program.parameter_offsets[index]);
  if (size != nullptr) *size = program.function().parameters[index].size;
}

void check_shape(const Kernel& kernel, const Launch& launch) {
  const ptx::Function& function = kernel.program->function();
  for (size_t axis = 0; axis < 3; ++axis) {
    require(launch.grid[axis] > 0 && launch.grid[axis] <= kLargestGrid[axis]);
    require(launch.block[axis] > 0 && launch.block[axis] <= kLargestBlock[axis]);
    const uint32_t cluster = function.required_cluster ? (*function.required_cluster)[axis] : 1;
    require(cluster > 0 && launch.grid[axis] % cluster == 0, CUDA_ERROR_INVALID_CLUSTER_SIZE);
  }
  require(volume(launch.block) <= most_threads(function) &&
          function.required_block.value_or(launch.block) == launch.block);
  require(launch.dynamic_shared_bytes <= static_cast<uint32_t>(kernel.dynamic_shared_limit));
}

std::vector<std::byte> gather_parameters(const Program& program, void** parameters) {
  std::vector<std::byte> bytes(program.parameter_bytes);
  for (size_t index = 0; index < program.parameter_offsets.size(); ++index) {
    require(parameters != nullptr && parameters[index] != nullptr);
    std::copy_n(static_cast<const std::byte*>(parameters[index]), program.function().parameters[index].size,
                bytes.begin() + program.parameter_offsets[index]);
  }
  return bytes;
}

void launch_kernel(Machine& machine, CUfunction function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                   unsigned block_x, unsigned block_y, unsigned block_z, unsigned shared_bytes, CUstream stream,
                   void** parameters, void** extra) {
  const std::shared_ptr<Kernel> kernel = machine.kernels.at(function);
  require(extra == nullptr, CUDA_ERROR_NOT_SUPPORTED);
  const Launch launch = {kernel->program.get(),       &machine.memory, {grid_x, grid_y, grid_z},
                         {block_x, block_y, block_z}, shared_bytes,    gather_parameters(*kernel->program, parameters)};
  check_shape(*kernel, launch);
  machine.enqueue(stream, {Work::Kind::operation, monitored_run(machine, kernel, launch)});
}

}  // namespace

void add_launch_entries(cuda::Driver& driver) {
  driver.FuncGetAttribute = kEntry<get_function_attribute>;
  driver.FuncSetAttribute = kEntry<set_function_attribute>;
  driver.FuncLoad = kEntry<load_function>;
  driver.FuncGetParamInfo = kEntry<parameter_info>;
  driver.LaunchKernel = kEntry<launch_kernel>;
}

}  // namespace ptxrun::sim
