#pragma once

#include <string>
#include <vector>

#include "plan/plan.h"
#include "plan/scopes.h"

// Finds kernels and variables by their PTX or C++ names.
namespace ptxrun::plan {

// One of `function` and `variable` is set.
struct Declaration {
  uint32_t module = 0;
  const ptx::Image* image = nullptr;
  const ptx::Function* function = nullptr;
  const ptx::Variable* variable = nullptr;

  std::string_view name() const { return function != nullptr ? function->name : variable->name; }
};

Declaration find_kernel(const std::string& name, Span place, const std::vector<uint32_t>& modules, SpecScope& scope);

// The variable that a buffer's "symbol" names.
Declaration find_variable(const spec::Buffer& buffer, SpecScope& scope);

// The last of `buffers` is the one written. Refuses data that the variable cannot hold, and a variable bound twice.
Symbol bind_symbol(const spec::Buffer& written, const std::vector<Buffer>& buffers, SpecScope& scope);

}  // namespace ptxrun::plan
