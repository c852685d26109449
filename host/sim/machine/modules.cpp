#include <fmt/core.h>

#include <algorithm>
#include <cstring>

#include "sim/lower/linker.h"
#include "sim/machine/machine.h"

// Modules, and their kernels and variables.
namespace ptxrun::sim {
namespace {

constexpr uint32_t kNewestIsa = 90;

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

}  // namespace

void add_module_entries(cuda::Driver& driver) {
  driver.ModuleLoadDataEx = kEntry<load_module>;
  driver.ModuleUnload = kEntry<unload_module, Needs::release>;
  driver.ModuleGetFunction = kEntry<get_function>;
  driver.ModuleGetGlobal = kEntry<get_global>;
}

}  // namespace ptxrun::sim
