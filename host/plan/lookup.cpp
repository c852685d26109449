#include "plan/lookup.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "base/suggest.h"
#include "base/text.h"
#include "ptx/names.h"

namespace ptxrun::plan {
namespace {

enum class Wanted : uint8_t { kernel, variable };

std::vector<Declaration> declarations_in(const std::vector<uint32_t>& modules, Wanted wanted, SpecScope& scope) {
  std::vector<Declaration> found;
  for (const uint32_t module : modules) {
    // Linked files may each have a weak copy of the same template.
    std::set<std::string_view> seen;
    for (const ptx::Image& image : scope.module(module).images) {
      for (const ptx::Function& function : image.declarations.functions) {
        if (wanted != Wanted::kernel || !function.is_kernel || !function.is_defined()) continue;
        if (seen.insert(function.name).second) found.push_back({module, &image, &function, nullptr});
      }
      for (const ptx::Variable& variable : image.declarations.variables) {
        const bool is_in_memory = variable.space == ptx::Space::global || variable.space == ptx::Space::constant;
        if (wanted != Wanted::variable || !is_in_memory || variable.is_extern) continue;
        if (seen.insert(variable.name).second) found.push_back({module, &image, nullptr, &variable});
      }
    }
  }
  return found;
}

std::string list_nearest(const std::string& name, const std::vector<Declaration>& declarations, Wanted wanted) {
  constexpr size_t kMostListed = 12;
  if (declarations.empty()) {
    return wanted == Wanted::kernel ? "there is no .entry at all; in CUDA C++, a kernel is a __global__ function"
                                    : "there is no __constant__ or __device__ variable at all";
  }
  std::set<std::string> distinct;
  for (const Declaration& declaration : declarations) distinct.insert(ptx::short_name(declaration.name()));
  std::vector<std::string> known = nearest_first(name, {distinct.begin(), distinct.end()});
  known.resize(std::min(known.size(), kMostListed));
  return fmt::format("the {}, nearest first: {}{}", wanted == Wanted::kernel ? "kernels" : "variables",
                     join(known, ", "),
                     distinct.size() > kMostListed ? fmt::format(", and {} more", distinct.size() - kMostListed) : "");
}

Declaration find_declaration(const std::string& name, Span place, const std::vector<uint32_t>& modules, Wanted wanted,
                             SpecScope& scope) {
  const std::string_view noun = wanted == Wanted::kernel ? "kernel" : "variable";
  const std::vector<Declaration> declarations = declarations_in(modules, wanted, scope);
  std::vector<std::string_view> symbols;
  symbols.reserve(declarations.size());
  for (const Declaration& declaration : declarations) symbols.push_back(declaration.name());
  const std::vector<size_t> matches = ptx::match_name(name, symbols);
  if (matches.empty())
    refuse(place, fmt::format("there is no {} '{}'", noun, name), list_nearest(name, declarations, wanted));
  if (matches.size() == 1) return declarations[matches[0]];

  std::string listing;
  for (const size_t match : matches) {
    listing += fmt::format("{}: {}\n", scope.module(declarations[match].module).name, ptx::demangle(symbols[match]));
  }
  const bool in_one_module = declarations[matches.front()].module == declarations[matches.back()].module;
  throw input_error(place, fmt::format("'{}' could be any of {}", name, counted(matches.size(), noun)),
                    in_one_module ? "write one of them in full" : "say which with \"module\"")
      .with_detail(listing);
}

}  // namespace

Declaration find_kernel(const std::string& name, Span place, const std::vector<uint32_t>& modules, SpecScope& scope) {
  return find_declaration(name, place, modules, Wanted::kernel, scope);
}

Declaration find_variable(const spec::Buffer& buffer, SpecScope& scope) {
  return find_declaration(buffer.symbol->expand(scope), buffer.symbol->span, scope.modules_named(buffer.module, scope),
                          Wanted::variable, scope);
}

Symbol bind_symbol(const spec::Buffer& written, const std::vector<Buffer>& buffers, SpecScope& scope) {
  const Declaration found = find_variable(written, scope);
  const std::string title = ptx::demangle(found.name());
  if (const uint64_t bytes = buffers.back().initial.bytes(); bytes > found.variable->size) {
    throw input_error(written.symbol->span,
                      fmt::format("the buffer '{}' has {}, but the variable '{}' holds {}", written.name,
                                  counted(bytes, "byte"), title, with_commas(found.variable->size)))
        .with_note(found.variable->span, "the variable is declared here");
  }
  for (const Buffer& other : buffers) {
    if (!other.symbol || other.symbol->module != found.module || other.symbol->name != found.name()) continue;
    refuse(written.symbol->span, fmt::format("the variable '{}' is already the buffer '{}'", title, other.name),
           "use slices of that one");
  }
  return {found.module, std::string(found.name())};
}

}  // namespace ptxrun::plan
