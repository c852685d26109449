#pragma once

#include <map>
#include <vector>

#include "calls/trace.h"
#include "recorder/address_space.h"
#include "recorder/module_store.h"

namespace ptxrun::recorder {

// Saves the memory that operations reach, as it is before and after them. The GPU must be idle at each call.
class Snapshots {
 public:
  Snapshots(const cuda::Driver& driver, AddressSpace& addresses, ModuleStore& modules, calls::TraceWriter& trace,
            uint64_t most_bytes)
      : driver_(driver), addresses_(addresses), modules_(modules), trace_(trace), most_bytes_(most_bytes) {}

  // Before the work: any number of these three, and then `seal`.
  calls::Place reach(const Extent& extent, uint64_t address);
  std::vector<calls::Address> reach_addresses(std::string_view bytes, AddressSpace::Source source);
  // Returns their offset in the trace's data.
  uint64_t store_once(std::string_view bytes);
  // Also reaches what the addresses in reached memory lead to, and returns those further blocks. `operation` is the
  // index of the work's first.
  std::vector<uint32_t> seal(uint32_t operation);
  // After the work.
  void save_changes(uint32_t operation);
  void abandon();

  // The offsets of the aligned words that are addresses.
  std::vector<uint64_t> find_addresses(std::string_view bytes, AddressSpace::Source source);

 private:
  struct Shadow {
    Extent extent;
    uint32_t block = 0;
    std::string bytes;
    std::vector<uint64_t> address_offsets;
    std::optional<uint64_t> final_data;
    std::optional<calls::Block> unannounced;
    bool is_reached = false;
  };

  void make_room(uint64_t bytes) const;
  std::string_view read(const Extent& extent);
  std::vector<calls::Address> reach_at(std::string_view bytes, const std::vector<uint64_t>& offsets,
                                       AddressSpace::Source source);
  void save_change(Shadow& shadow, uint32_t operation);

  const cuda::Driver& driver_;
  AddressSpace& addresses_;
  ModuleStore& modules_;
  calls::TraceWriter& trace_;
  uint64_t most_bytes_;
  std::map<uint64_t, Shadow> shadows_;  // By the extent's serial.
  std::vector<Shadow*> reached_;
  size_t next_pruning_ = 0;                                      // Of the shadows of freed memory.
  std::map<std::pair<std::string, uint64_t>, uint64_t> stored_;  // By hash and size.
  uint32_t block_count_ = 0;
  std::string reading_;
};

}  // namespace ptxrun::recorder
