#pragma once

#include <map>
#include <string>
#include <vector>

#include "plan/plan.h"
#include "plan/scopes.h"

namespace ptxrun::plan {

Module read_module(const spec::Module& declared, SpecScope& scope);

// Finds kernels by the names that steps give them, and adds each to the plan once.
class KernelFinder {
 public:
  struct Found {
    uint32_t index = 0;  // In the plan.
    const ptx::Function* function = nullptr;
  };

  explicit KernelFinder(Plan& plan) : plan_(plan) {}

  Found find(const spec::Launch& launch, spec::Scope& scope);

 private:
  Found search(const std::string& name, const std::string& module, const spec::Launch& launch);

  Plan& plan_;
  std::map<std::pair<std::string, std::string>, Found> by_name_;
  std::map<const ptx::Function*, uint32_t> indices_;
};

}  // namespace ptxrun::plan
