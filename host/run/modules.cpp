#include "run/modules.h"

#include <algorithm>
#include <array>
#include <chrono>

#include "base/log.h"
#include "base/text.h"
#include "run/compiler_log.h"
#include "run/launch_fit.h"

namespace ptxrun::run {
namespace {

constexpr size_t kLogBytes = 64 << 10;

// Scalars travel inside the pointers of the driver's option list.
void* as_option(uintptr_t value) { return reinterpret_cast<void*>(value); }  // NOLINT(performance-no-int-to-ptr)

[[noreturn]] void refuse_module(const cuda::Context& context, CUresult result, const plan::Module& module,
                                const std::string& log) {
  Error error = cuda::driver_error(context.driver(), result, fmt::format("compiling '{}'", module.files[0]));
  std::vector<Diagnostic> diagnostics = diagnostics_in_log(log, *module.ptx.source);
  const bool blames_a_line = std::ranges::count(diagnostics, Severity::error, &Diagnostic::severity) > 0;
  error.locate(module.span);
  diagnostics.push_back(error.diagnostics().front());
  diagnostics.back().detail = log;
  if (blames_a_line) diagnostics.back().severity = Severity::note;
  throw Error(blames_a_line ? Status::invalid : error.status(), std::move(diagnostics));
}

LoadedModule load_module(const cuda::Context& context, const plan::Module& module) {
  std::string errors(kLogBytes, '\0');
  std::string information(kLogBytes, '\0');
  std::array options = {CU_JIT_ERROR_LOG_BUFFER, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES, CU_JIT_INFO_LOG_BUFFER,
                        CU_JIT_INFO_LOG_BUFFER_SIZE_BYTES};
  std::array<void*, options.size()> values = {errors.data(), as_option(kLogBytes - 1), information.data(),
                                              as_option(kLogBytes - 1)};
  if (context->simulator != nullptr) context->simulator->name_next_module(module.files[0]);
  CUmodule handle = nullptr;
  const auto start = std::chrono::steady_clock::now();
  const CUresult result = context->ModuleLoadDataEx(&handle, module.ptx.source->text().c_str(), options.size(),
                                                    options.data(), values.data());
  const std::chrono::duration<double, std::milli> taken = std::chrono::steady_clock::now() - start;
  const std::string both = fmt::format("{}\n{}", errors.c_str(), information.c_str());
  std::string log = name_file_in_log(std::string(trim(both)), module.files[0]);
  if (result != CUDA_SUCCESS) refuse_module(context, result, module, log);
  log_detail(fmt::format("loaded {} in {:.1f} ms\n{}", module.files[0], taken.count(), log));
  return {cuda::Module(context.driver(), handle), taken.count(), std::move(log)};
}

}  // namespace

Modules::Modules(const cuda::Context& context, const plan::Plan& plan, const Announce& announce) {
  for (const plan::Module& module : plan.modules) {
    announce({Activity::Kind::compiling, "compiling " + join(module.files, ", ")});
    loaded_.push_back(load_module(context, module));
  }
  announce({Activity::Kind::preparing, "loading the kernels"});
  for (const plan::Kernel& kernel : plan.kernels) {
    CUfunction& function = functions_.emplace_back();
    context.check(context->ModuleGetFunction(&function, loaded_[kernel.module].handle.get(), kernel.symbol.c_str()),
                  "finding the kernel '{}'", kernel.symbol);
    if (context->FuncLoad != nullptr)
      context.check(context->FuncLoad(function), "loading the kernel '{}'", kernel.symbol);
  }
  fit_launches(context, plan, functions_);
}

}  // namespace ptxrun::run
