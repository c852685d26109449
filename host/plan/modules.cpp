#include "plan/modules.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/hash.h"
#include "base/input_file.h"
#include "base/suggest.h"
#include "base/text.h"
#include "ptx/names.h"
#include "spec/limits.h"

namespace ptxrun::plan {
namespace {

struct Candidate {
  uint32_t module;
  const ptx::Function* function;
};

std::vector<Candidate> kernels_in(const Plan& plan, const std::string& module_name, Span place) {
  std::vector<Candidate> kernels;
  std::vector<std::string> known;
  for (uint32_t index = 0; index < plan.modules.size(); ++index) {
    const Module& module = plan.modules[index];
    known.push_back(module.name);
    if (!module_name.empty() && module.name != module_name) continue;
    for (const ptx::Function& function : module.ptx.functions) {
      if (function.is_kernel && function.is_defined()) kernels.push_back({index, &function});
    }
  }
  if (!module_name.empty() && std::ranges::count(known, module_name) == 0) {
    refuse(place, fmt::format("unknown module '{}'", module_name), suggest(module_name, known, "modules"));
  }
  return kernels;
}

[[noreturn]] void refuse_missing_kernel(const std::string& name, const std::vector<Candidate>& kernels, Span place) {
  constexpr size_t kMostListed = 12;
  std::vector<std::string> known;
  known.reserve(kernels.size());
  for (const Candidate& kernel : kernels) known.push_back(ptx::short_name(kernel.function->name));
  std::ranges::sort(known);
  known.erase(std::unique(known.begin(), known.end()), known.end());
  known = nearest_first(name, std::move(known));
  const size_t count = known.size();
  known.resize(std::min(count, kMostListed));
  std::string hint = "the kernels, nearest first: " + join(known, ", ");
  if (count > kMostListed) hint += fmt::format(", and {} more", count - kMostListed);
  refuse(place, fmt::format("there is no kernel '{}'", name),
         count == 0 ? "there is no .entry at all; in CUDA C++, a kernel is a __global__ function" : hint);
}

}  // namespace

Module read_module(const spec::Module& declared, SpecScope& scope) {
  const spec::Path& path = declared.files.front();
  if (declared.files.size() > 1) refuse(declared.files[1].text.span, "linking several files is not supported");
  Module module{.name = declared.name, .span = path.text.span, .files = {scope.input_file(path)}};
  located(path.text.span, [&] {
    std::string bytes = read_file(module.files[0], spec::limits::kModuleBytes);
    module.hash = content_hash(bytes);
    module.ptx = ptx::read_module(module.files[0], std::move(bytes));
  });
  return module;
}

KernelFinder::Found KernelFinder::find(const spec::Launch& launch, spec::Scope& scope) {
  const std::pair key(launch.kernel.expand(scope), launch.module ? launch.module->expand(scope) : "");
  const auto known = by_name_.find(key);
  return known != by_name_.end() ? known->second : by_name_[key] = search(key.first, key.second, launch);
}

KernelFinder::Found KernelFinder::search(const std::string& name, const std::string& module,
                                         const spec::Launch& launch) {
  const std::vector<Candidate> kernels = kernels_in(plan_, module, launch.module ? launch.module->span : Span{});
  std::vector<std::string_view> symbols;
  symbols.reserve(kernels.size());
  for (const Candidate& kernel : kernels) symbols.push_back(kernel.function->name);
  const std::vector<size_t> matches = ptx::match_name(name, symbols);
  if (matches.empty()) refuse_missing_kernel(name, kernels, launch.kernel.span);
  const Candidate& chosen = kernels[matches[0]];
  if (matches.size() > 1) {
    std::string listing;
    for (const size_t match : matches) {
      listing += fmt::format("{}: {}\n", plan_.modules[kernels[match].module].name, ptx::demangle(symbols[match]));
    }
    const bool in_one_module = chosen.module == kernels[matches.back()].module;
    throw input_error(launch.kernel.span, fmt::format("'{}' could be any of {} kernels", name, matches.size()),
                      in_one_module ? "write one of them in full" : "say which with \"module\"")
        .with_detail(listing);
  }
  const auto [entry, is_new] = indices_.emplace(chosen.function, plan_.kernels.size());
  if (is_new) plan_.kernels.push_back({chosen.module, std::string(chosen.function->name), chosen.function->span});
  return {entry->second, chosen.function};
}

}  // namespace ptxrun::plan
