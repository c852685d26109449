#pragma once

#include <optional>
#include <vector>

#include "sim/exec/program.h"
#include "sim/failure.h"

// A function between decoding and linking, while its registers are still virtual, and the passes over it.
namespace ptxrun::sim {

enum class File : uint8_t { predicate, narrow, wide };

constexpr File file_of(ptx::Type type) {
  if (type.kind == ptx::Type::Kind::predicate) return File::predicate;
  return type.size == 8 ? File::wide : File::narrow;
}

constexpr uint32_t row_bytes(File file) {
  if (file == File::predicate) return sizeof(Mask);
  return file == File::wide ? 8 * kLanes : 4 * kLanes;
}

struct Value {
  File file = File::narrow;
  bool is_virtual = false;
  uint32_t index = 0;  // A virtual register's number, or else a slot.

  bool operator==(const Value&) const = default;
};

struct VirtualRegister {
  File file = File::narrow;
  bool is_temporary = false;  // Read only under the guard that it was written under.
};

// Floating-point arithmetic without a rounding suffix, which ptxas may fuse.
enum class Fusable : uint8_t { no, product, sum, difference };

struct Step {
  Op op;
  std::vector<Value> results;
  std::vector<Value> sources;
  std::optional<Value> guard;  // Inverted by op.guard_inversion.
  Fusable fusable = Fusable::no;
};

// Of a call through a pointer.
inline constexpr uint32_t kAnyCallee = kNone;

struct CodeSegment {
  std::vector<Step> steps;
  Step exit;  // Its op's `next` is kNone if no lane goes on.
  uint32_t target = kNone;
  std::vector<uint32_t> table;
  uint32_t instructions = 0;
  std::vector<const ptx::Instruction*> written;
  std::optional<uint32_t> callee;      // Among the module's functions, or kAnyCallee.
  std::optional<KernelError> refusal;  // Thrown if the segment can be reached.

  std::vector<uint32_t> successors() const;
};

struct Code {
  std::vector<CodeSegment> segments;  // The entry first.
  std::vector<VirtualRegister> registers;
  uint32_t frame_size = 0;

  Value add_register(File file, bool is_temporary) {
    registers.push_back({file, is_temporary});
    return {file, true, static_cast<uint32_t>(registers.size() - 1)};
  }
};

// Drops segments that cannot be reached, and puts every join after its branches.
void order_segments(Code& code);

// Fuses multiplications into the additions that use them, as ptxas does.
void contract(Code& code);

// For each virtual register, the segments that may read a value from before their start.
std::vector<std::vector<uint32_t>> exposed_reads(const Code& code);

// A slot for each virtual register, from `first` on; those that are never live together share one. Sets the
// routine's bounds.
std::vector<Slot> allocate_registers(const Code& code, Slot first, Routine& routine);

}  // namespace ptxrun::sim
