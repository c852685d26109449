#include "sim/lower/loaded_module.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>

#include "base/diagnostic.h"
#include "sim/isa/families.h"

namespace ptxrun::sim {
namespace {

using SymbolVisitor = std::function<void(const ptx::Instruction&, const ptx::Operand&)>;

void visit_symbols(const ptx::Instruction& instruction, const ptx::Operand& operand, const SymbolVisitor& visit) {
  if (operand.kind == ptx::Operand::Kind::symbol) visit(instruction, operand);
  for (const ptx::Operand& part : operand.parts) visit_symbols(instruction, part, visit);
}

void check_declared(const ptx::Instruction& instruction, const ptx::Operand& operand) {
  if (operand.symbol.kind != ptx::Symbol::Kind::special || is_special_register(operand.name)) return;
  refuse(instruction.span, fmt::format("Unknown symbol '{}'", operand.name));
}

}  // namespace

void for_each_symbol(const ptx::Body& body, const SymbolVisitor& visit) {
  for (const ptx::Instruction& instruction : body.instructions) {
    if (instruction.guard) visit_symbols(instruction, *instruction.guard, visit);
    for (const ptx::Operand& operand : instruction.operands) visit_symbols(instruction, operand, visit);
  }
}

LoadedModule::LoadedModule(ptx::Module module, AddressSpace& memory) : module_(std::move(module)), memory_(memory) {
  for (const ptx::Function& function : module_.functions) {
    functions_by_name_[function.name] = static_cast<uint32_t>(bodies_.size());
    bodies_.push_back(function.is_defined() ? ptx::parse_body(module_, function) : ptx::Body{});
    for_each_symbol(bodies_.back(), check_declared);
  }
  try {
    place_variables();
  } catch (...) {
    release_variables();
    throw;
  }
}

LoadedModule::~LoadedModule() { release_variables(); }

uint32_t LoadedModule::definition_of(uint32_t function) const {
  const auto found = functions_by_name_.find(module_.functions[function].alias_of);
  return found != functions_by_name_.end() ? found->second : function;
}

uint64_t LoadedModule::address_of(const ptx::Variable& variable) const {
  const auto found = addresses_.find(&variable);
  return found != addresses_.end() ? found->second : 0;
}

void LoadedModule::place_variables() {
  std::vector<const ptx::Variable*> placed;
  const auto place = [&](const ptx::Variable& variable) {
    const bool is_constant = variable.space == ptx::Space::constant;
    if (variable.is_extern || (!is_constant && variable.space != ptx::Space::global)) return;
    const uint64_t address =
        memory_.allocate(is_constant ? Allocation::Kind::constant : Allocation::Kind::variable, variable.size);
    memory_.name(address, std::string(variable.name), variable.type.size);
    addresses_[&variable] = address;
    addresses_by_name_.emplace(variable.name, address);
    placed.push_back(&variable);
  };
  std::ranges::for_each(module_.variables, place);
  for (const ptx::Body& body : bodies_) std::ranges::for_each(body.variables, place);
  for (const ptx::Variable* variable : placed) initialise(*variable, address_of(*variable));
}

void LoadedModule::initialise(const ptx::Variable& variable, uint64_t address) {
  if (variable.initializer.file == nullptr) return;
  for (const ptx::InitialValue& value : ptx::parse_initializer(variable)) {
    uint64_t bits = value.bits + (value.symbol.empty() ? 0 : address_of_name(variable, value.symbol));
    if (value.byte) bits = (bits >> (8 * *value.byte)) & 0xFF;
    const size_t size = std::min<size_t>(variable.type.size, sizeof bits);
    std::byte* const out = memory_.host_pointer(address + value.offset, size);
    if (out == nullptr) refuse(variable.span, fmt::format("'{}' has more initial values than elements", variable.name));
    std::memcpy(out, &bits, size);
  }
}

uint64_t LoadedModule::address_of_name(const ptx::Variable& user, std::string_view name) {
  if (const auto variable = addresses_by_name_.find(name); variable != addresses_by_name_.end())
    return variable->second;
  const auto function = functions_by_name_.find(name);
  if (function == functions_by_name_.end()) refuse(user.initializer, fmt::format("Unknown symbol '{}'", name));
  tabled_functions_.push_back(definition_of(function->second));
  return kCodeWindow + tabled_functions_.back();
}

void LoadedModule::release_variables() {
  for (const auto& [variable, address] : addresses_) memory_.release(address);
}

}  // namespace ptxrun::sim
