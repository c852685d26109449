#include "ptx/producer.h"

namespace ptxrun::ptx {

// Triton signs nothing, but it alone among LLVM's users always fixes the block and ends with a scratch pointer.
bool is_from_triton(const Module& module, const Function& kernel) {
  const std::string_view header = std::string_view(module.source->text()).substr(0, module.version_span.begin);
  return header.find("LLVM NVPTX") != std::string_view::npos && kernel.required_block && !kernel.parameters.empty() &&
         kernel.parameters.back().pointee == Space::global;
}

// Numba mangles its array type as Array<element, rank, layout, ...>.
bool is_from_numba(const Function& kernel) { return kernel.name.find("5ArrayI") != std::string_view::npos; }

}  // namespace ptxrun::ptx
