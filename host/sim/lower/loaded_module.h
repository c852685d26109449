#pragma once

#include <functional>
#include <map>
#include <vector>

#include "ptx/body.h"
#include "sim/exec/address_space.h"

namespace ptxrun::sim {

// A parsed module whose variables are in memory.
class LoadedModule {
 public:
  // A mistake in the text is bad input, at its place.
  LoadedModule(ptx::Module module, AddressSpace& memory);
  LoadedModule(const LoadedModule&) = delete;
  LoadedModule& operator=(const LoadedModule&) = delete;
  ~LoadedModule();

  const ptx::Module& declarations() const { return module_; }
  const ptx::Body& body(uint32_t function) const { return bodies_[function]; }
  // The function that an alias stands for; any other stands for itself.
  uint32_t definition_of(uint32_t function) const;
  // Of a .global or .const variable, in the module or in a body; 0 for any other.
  uint64_t address_of(const ptx::Variable& variable) const;
  // The functions whose addresses are in initialisers.
  const std::vector<uint32_t>& tabled_functions() const { return tabled_functions_; }

 private:
  void place_variables();
  void initialise(const ptx::Variable& variable, uint64_t address);
  uint64_t address_of_name(const ptx::Variable& user, std::string_view name);
  void release_variables();

  ptx::Module module_;
  AddressSpace& memory_;
  std::vector<ptx::Body> bodies_;
  std::map<std::string_view, uint32_t> functions_by_name_;
  std::map<std::string_view, uint64_t> addresses_by_name_;
  std::map<const ptx::Variable*, uint64_t> addresses_;
  std::vector<uint32_t> tabled_functions_;
};

// Calls `visit` for each operand of the body that is a name, at any depth.
void for_each_symbol(const ptx::Body& body,
                     const std::function<void(const ptx::Instruction&, const ptx::Operand&)>& visit);

}  // namespace ptxrun::sim
