#include "run/launch_fit.h"

#include "base/text.h"

namespace ptxrun::run {
namespace {

class KernelFit {
 public:
  KernelFit(const cuda::Context& context, CUfunction function)
      : context_(context),
        function_(function),
        most_threads_(attribute(CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK)),
        static_shared_(attribute(CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES)),
        dynamic_shared_allowed_(attribute(CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES)) {}

  void fit(const plan::Launch& launch) {
    if (volume(launch.block) > most_threads_) {
      refuse({},
             fmt::format("a block of {} threads is too large for this kernel, which uses {} registers a thread",
                         volume(launch.block), attribute(CU_FUNC_ATTRIBUTE_NUM_REGS)),
             fmt::format("the largest block that fits has {} threads", most_threads_));
    }
    // The allowance belongs to the function, so it only ever grows.
    if (launch.shared_bytes > dynamic_shared_allowed_) allow_shared(launch.shared_bytes);
  }

 private:
  uint32_t attribute(CUfunction_attribute which) const {
    int value = 0;
    context_.check(context_->FuncGetAttribute(&value, which, function_), "reading a kernel's attributes");
    return static_cast<uint32_t>(value);
  }

  void allow_shared(uint32_t bytes) {
    const uint32_t limit = context_.device().attribute(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN);
    if (bytes + static_shared_ > limit) {
      refuse(
          {},
          fmt::format("{} bytes of dynamic shared memory and the kernel's own {} are over the limit of {} for a block",
                      with_commas(bytes), with_commas(static_shared_), with_commas(limit)),
          fmt::format("\"shared\" can be at most {}", limit - static_shared_));
    }
    context_.check(
        context_->FuncSetAttribute(function_, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, static_cast<int>(bytes)),
        "allowing {} bytes of dynamic shared memory", bytes);
    dynamic_shared_allowed_ = bytes;
  }

  const cuda::Context& context_;
  CUfunction function_;
  uint32_t most_threads_;
  uint32_t static_shared_;
  uint32_t dynamic_shared_allowed_;
};

}  // namespace

void fit_launches(const cuda::Context& context, const plan::Plan& plan, const std::vector<CUfunction>& functions) {
  std::vector<KernelFit> kernels;
  kernels.reserve(functions.size());
  for (CUfunction function : functions) kernels.emplace_back(context, function);
  Diagnostics diagnostics;
  for (const plan::Operation& operation : plan.operations) {
    const auto* launch = std::get_if<plan::Launch>(&operation.action);
    if (launch == nullptr) continue;
    diagnostics.attempt([&] { located(operation.span, [&] { kernels[launch->kernel].fit(*launch); }); });
  }
  diagnostics.throw_if_errors();
}

}  // namespace ptxrun::run
