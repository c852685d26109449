#include "sim/lower/loaded_module.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>

#include "base/diagnostic.h"

namespace ptxrun::sim {

LoadedModule::LoadedModule(std::shared_ptr<const ModuleCode> code, AddressSpace& memory)
    : code_(std::move(code)), memory_(memory), heap_(Heap::of(memory)) {
  try {
    place_variables();
  } catch (...) {
    release_variables();
    throw;
  }
}

LoadedModule::~LoadedModule() { release_variables(); }

uint64_t LoadedModule::address_of(const ptx::Variable& variable) const {
  const auto found = addresses_.find(&variable);
  return found != addresses_.end() ? found->second : 0;
}

void LoadedModule::place_variables() {
  const auto place = [&](const ptx::Variable& variable) {
    const bool is_constant = variable.space == ptx::Space::constant;
    if (variable.is_extern || (!is_constant && variable.space != ptx::Space::global)) return;
    const uint64_t address =
        memory_.allocate(is_constant ? Allocation::Kind::constant : Allocation::Kind::variable, variable.size);
    memory_.name(address, std::string(variable.name), variable.type.size);
    addresses_[&variable] = address;
    if (is_constant) constant_bytes_ += variable.size;
  };
  std::ranges::for_each(declarations().variables, place);
  for (const ptx::Variable& variable : declarations().variables) initialise(variable, {});
  for (const ptx::Body& body : code_->bodies()) {
    Names own;
    for (const ptx::Variable& variable : body.variables) {
      place(variable);
      if (address_of(variable) != 0) own[variable.name] = address_of(variable);
      initialise(variable, own);
    }
  }
}

void LoadedModule::initialise(const ptx::Variable& variable, const Names& own) {
  const uint64_t address = address_of(variable);
  if (address == 0 || variable.initializer.file == nullptr) return;
  for (const ptx::InitialValue& value : ptx::parse_initializer(variable)) {
    uint64_t bits = value.bits + (value.symbol.empty() ? 0 : address_of_name(variable, value.symbol, own));
    if (value.byte) bits = (bits >> (8 * *value.byte)) & 0xFF;
    const size_t size = std::min<size_t>(variable.type.size, sizeof bits);
    std::byte* const out = memory_.host_pointer(address + value.offset, size);
    if (out == nullptr) refuse(variable.span, fmt::format("'{}' has more initial values than elements", variable.name));
    std::memcpy(out, &bits, size);
  }
}

uint64_t LoadedModule::address_of_name(const ptx::Variable& user, std::string_view name, const Names& own) {
  if (const auto found = own.find(name); found != own.end()) return found->second;
  const std::optional<ptx::Symbol> symbol = code_->find(user.initializer, name);
  if (symbol && symbol->kind == ptx::Symbol::Kind::function) {
    tabled_functions_.push_back(symbol->index);
    return kCodeWindow + symbol->index;
  }
  const uint64_t address = symbol ? address_of(declarations().variables[symbol->index]) : 0;
  if (address == 0) refuse(user.initializer, fmt::format("Unknown symbol '{}'", name));
  return address;
}

void LoadedModule::release_variables() {
  for (const auto& [variable, address] : addresses_) memory_.release(address);
}

}  // namespace ptxrun::sim
