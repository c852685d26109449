#include "run/device_printf.h"

#include <algorithm>

#include "base/text.h"

namespace ptxrun::run {
namespace {

constexpr size_t kPrintfBufferBytes = 256 << 20;

}  // namespace

void enlarge_printf_buffer(const cuda::Context& context) {
  if (context->CtxSetLimit == nullptr) return;
  size_t bytes = 0;
  context.check(context->CtxGetLimit(&bytes, CU_LIMIT_PRINTF_FIFO_SIZE), "reading the size of the printf buffer");
  if (bytes >= kPrintfBufferBytes) return;
  const CUresult result = context->CtxSetLimit(CU_LIMIT_PRINTF_FIFO_SIZE, kPrintfBufferBytes);
  if (result != CUDA_ERROR_INVALID_VALUE) context.check(result, "enlarging the printf buffer");
}

void warn_of_lost_printf(std::string_view printed, record::Record& record) {
  constexpr size_t kSafeCalls = 200'000;
  const auto lines = static_cast<size_t>(std::ranges::count(printed, '\n'));
  if (lines <= kSafeCalls) return;
  record.diagnostics.push_back(
      make_diagnostic(Severity::warning, {},
                      fmt::format("device printf gave {}; the driver's buffer may have filled, and some were then lost",
                                  counted(lines, "line")),
                      "print from fewer threads"));
}

}  // namespace ptxrun::run
