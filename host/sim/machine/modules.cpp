#include <fmt/core.h>

#include <algorithm>
#include <cstring>

#include "sim/exec/launch.h"
#include "sim/lower/linker.h"
#include "sim/machine/machine.h"

// Modules, their kernels, and launches.
namespace ptxrun::sim {
namespace {

constexpr uint32_t kNewestIsa = 90;
constexpr int kArchitecture = 90;

class JitOptions {
 public:
  JitOptions(unsigned count, const CUjit_option* options, void** values) {
    require(count == 0 || (options != nullptr && values != nullptr));
    for (unsigned index = 0; index < count; ++index) slots_[options[index]] = &values[index];
  }

  // The size's slot holds the buffer's capacity, and then the bytes used.
  void write_log(CUjit_option buffer, CUjit_option size, std::string_view text) const {
    if (!slots_.contains(buffer) || !slots_.contains(size)) return;
    auto* const out = static_cast<char*>(*slots_.at(buffer));
    const auto capacity = static_cast<uint32_t>(reinterpret_cast<uintptr_t>(*slots_.at(size)));
    if (out == nullptr || capacity == 0) return;
    const size_t used = text.copy(out, capacity - 1);
    out[used] = '\0';
    std::memcpy(static_cast<void*>(slots_.at(size)), &used, sizeof used);
  }

  void write_wall_time(float milliseconds) const {
    if (slots_.contains(CU_JIT_WALL_TIME))
      std::memcpy(static_cast<void*>(slots_.at(CU_JIT_WALL_TIME)), &milliseconds, sizeof milliseconds);
  }

 private:
  std::map<CUjit_option, void**> slots_;
};

// In ptxas's form.
std::string error_log(const Error& error) {
  const Diagnostic& cause = error.diagnostics().front();
  return fmt::format(
      "ptxas application ptx input, line {}; error   : {}\nptxas fatal   : Ptx assembly aborted due to errors",
      cause.line, cause.message);
}

std::shared_ptr<const LoadedModule> read_image(Machine& machine, std::string name, const char* image) {
  const std::string_view text = image;
  require(!text.starts_with("\177ELF") && !text.starts_with("\x50\xED\x55\xBA"), CUDA_ERROR_NO_BINARY_FOR_GPU);
  ptx::Module module = ptx::read_module(std::move(name), std::string(text));
  if (module.version > kNewestIsa) {
    throw KernelError(
        CUDA_ERROR_UNSUPPORTED_PTX_VERSION,
        input_error(module.version_span,
                    fmt::format("Unsupported .version {}.{}; current version is '{}.{}'", module.version / 10,
                                module.version % 10, kNewestIsa / 10, kNewestIsa % 10)));
  }
  return std::make_shared<LoadedModule>(std::move(module), machine.memory);
}

void load_module(Machine& machine, CUmodule* out, const void* image, unsigned count, CUjit_option* options,
                 void** values) {
  std::string name = std::exchange(caller().next_module_name, std::nullopt).value_or("module.ptx");
  require(out != nullptr && image != nullptr);
  const JitOptions jit(count, options, values);
  const auto start = std::chrono::steady_clock::now();
  jit.write_log(CU_JIT_INFO_LOG_BUFFER, CU_JIT_INFO_LOG_BUFFER_SIZE_BYTES, "");
  try {
    machine.modules.add(
        out, std::make_shared<Module>(Module{read_image(machine, std::move(name), static_cast<const char*>(image))}));
  } catch (const Error& error) {
    if (error.status() != Status::invalid) throw;
    jit.write_log(CU_JIT_ERROR_LOG_BUFFER, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES, error_log(error));
    const auto* coded = dynamic_cast<const KernelError*>(&error);
    throw Rejection{coded != nullptr ? coded->code() : CUDA_ERROR_INVALID_PTX};
  }
  jit.write_log(CU_JIT_ERROR_LOG_BUFFER, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES, "");
  jit.write_wall_time(std::chrono::duration<float, std::milli>(std::chrono::steady_clock::now() - start).count());
}

void unload_module(Machine& machine, CUmodule module) {
  machine.finish_quietly();
  for (const auto& [index, kernel] : machine.modules.at(module)->kernels) machine.kernels.remove(kernel);
  machine.modules.remove(module);
}

void get_function(Machine& machine, CUfunction* out, CUmodule handle, const char* name) {
  require(out != nullptr && name != nullptr);
  Module& module = *machine.modules.at(handle);
  const std::vector<ptx::Function>& functions = module.loaded->declarations().functions;
  const auto found = std::ranges::find(functions, std::string_view(name), &ptx::Function::name);
  require(found != functions.end() && found->is_kernel && found->is_defined(), CUDA_ERROR_NOT_FOUND);
  const auto index = static_cast<uint32_t>(found - functions.begin());
  if (!module.kernels.contains(index)) {
    auto kernel = std::make_shared<Kernel>(Kernel{module.loaded, link_kernel(*module.loaded, index)});
    kernel->dynamic_shared_limit = kSharedPerBlock - static_cast<int>(kernel->program->static_shared_bytes);
    machine.kernels.add(&module.kernels[index], std::move(kernel));
  }
  *out = module.kernels[index];
}

void get_global(Machine& machine, CUdeviceptr* address, size_t* size, CUmodule handle, const char* name) {
  require(name != nullptr && (address != nullptr || size != nullptr));
  const LoadedModule& module = *machine.modules.at(handle)->loaded;
  const std::vector<ptx::Variable>& variables = module.declarations().variables;
  const auto found = std::ranges::find(variables, std::string_view(name), &ptx::Variable::name);
  require(found != variables.end() && module.address_of(*found) != 0, CUDA_ERROR_NOT_FOUND);
  if (address != nullptr) *address = module.address_of(*found);
  if (size != nullptr) *size = found->size;
}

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
  const std::optional<uint64_t> tag = std::exchange(caller().next_launch_tag, std::nullopt);
  const std::shared_ptr<Kernel> kernel = machine.kernels.at(function);
  require(extra == nullptr, CUDA_ERROR_NOT_SUPPORTED);
  const Launch launch = {kernel->program.get(),       &machine.memory, {grid_x, grid_y, grid_z},
                         {block_x, block_y, block_z}, shared_bytes,    gather_parameters(*kernel->program, parameters)};
  check_shape(*kernel, launch);
  const auto run = [&machine, kernel, launch, tag] {
    machine.running_launch = tag;
    const uint64_t instructions = run_grid(launch);
    if (tag) machine.instruction_counts[*tag] = instructions;
  };
  machine.enqueue(stream, {Work::Kind::operation, run});
}

}  // namespace

void add_module_entries(cuda::Driver& driver) {
  driver.ModuleLoadDataEx = kEntry<load_module>;
  driver.ModuleUnload = kEntry<unload_module, Needs::release>;
  driver.ModuleGetFunction = kEntry<get_function>;
  driver.ModuleGetGlobal = kEntry<get_global>;
  driver.FuncGetAttribute = kEntry<get_function_attribute>;
  driver.FuncSetAttribute = kEntry<set_function_attribute>;
  driver.FuncLoad = kEntry<load_function>;
  driver.FuncGetParamInfo = kEntry<parameter_info>;
  driver.LaunchKernel = kEntry<launch_kernel>;
}

}  // namespace ptxrun::sim
