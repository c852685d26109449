#include <algorithm>
#include <atomic>

#include "sim/exec/access.h"
#include "sim/isa/float_modes.h"

// atom and red. Lanes take turns in order, and other workers' blocks may come between them.
namespace ptxrun::sim {
namespace atomics {
namespace {

enum class Operation : uint8_t { add, min, max, inc, dec, both, either, differ, exchange, compare_and_swap };

template <typename T>
T updated_integer(Operation operation, T old, T b, T c) {
  switch (operation) {
    case Operation::add:
      return static_cast<T>(to_lane(old) + to_lane(b));
    case Operation::min:
      return std::min(old, b);
    case Operation::max:
      return std::max(old, b);
    case Operation::inc:
      return old >= b ? T{0} : static_cast<T>(to_lane(old) + 1);
    case Operation::dec:
      return old == 0 || old > b ? b : static_cast<T>(to_lane(old) - 1);
    case Operation::both:
      return old & b;
    case Operation::either:
      return old | b;
    case Operation::differ:
      return old ^ b;
    case Operation::exchange:
      return b;
    case Operation::compare_and_swap:
      return old == b ? c : old;
  }
  return old;
}

// Slots: the old value, the address, b and c.
template <typename T, typename Pointer>
void update(Warp& warp, const Op& op, Mask lanes) {
  Access access;
  locate<Pointer>(warp, op, op.slots[1], lanes, Use::update, access);
  const Reader<Pointer> addresses(warp, op.slots[1]);
  const Reader<T> b(warp, op.slots[2]);
  const Reader<T> c(warp, op.slots[3]);
  const auto updated = [&](T old, unsigned lane) {
    if constexpr (std::is_integral_v<T>) {
      return updated_integer(static_cast<Operation>(op.mode), old, b[lane], c[lane]);
    } else {
      // Only f32 in global memory flushes subnormals.
      const ptx::Space space = op.space == ptx::Space::generic ? space_of(addresses[lane]) : op.space;
      const bool flushes = sizeof(T) == 4 && space == ptx::Space::global;
      return canonical(flushes ? flushed(flushed(old) + flushed(b[lane])) : old + b[lane]);
    }
  };
  for_each_lane(lanes, [&](unsigned lane) {
    const std::atomic_ref<T> cell(*reinterpret_cast<T*>(access[lane]));
    T old = cell.load(std::memory_order_relaxed);
    if (op.space == ptx::Space::shared) {
      cell.store(updated(old, lane), std::memory_order_relaxed);
    } else {
      while (!cell.compare_exchange_weak(old, updated(old, lane))) continue;
    }
    warp.result<LaneOf<T>>(op.slots[0])[lane] = to_lane(old);
  });
}

void decode_atomic(Decoder& decoder) {
  constexpr std::array<std::string_view, 10> kTypes = {"u32 s32 u64 f32 f64",
                                                       "u32 s32 u64 s64",
                                                       "u32 s32 u64 s64",
                                                       "u32",
                                                       "u32",
                                                       "b32 b64",
                                                       "b32 b64",
                                                       "b32 b64",
                                                       "b32 b64",
                                                       "b16 b32 b64"};
  const unsigned operation =
      decoder.require_one_of({"add", "min", "max", "inc", "dec", "and", "or", "xor", "exch", "cas"});
  const ptx::Type type = decoder.take_type(kTypes[operation]);
  decoder.ignore({"relaxed", "acquire", "release", "acq_rel", "cta", "cluster", "gpu", "sys"});
  if (decoder.take_one_of({"v2", "v4", "v8"})) decoder.unsupported();
  const size_t first = decoder.instruction().opcode == "atom" ? 1 : 0;
  const size_t last = first + (static_cast<Operation>(operation) == Operation::compare_and_swap ? 2 : 1);
  decoder.expect_operands(last + (decoder.take("L2::cache_hint") ? 2 : 1));

  const Address address = decoder.address(decoder.operand(first), decoder.take_space());
  const auto choose = [&]<typename T>(T) {
    return for_file(address.base.file, []<typename Pointer>(Pointer) -> Handler { return update<T, Pointer>; });
  };
  const Handler handler = is_float(type) ? for_float(type, choose) : for_integer(type, choose);
  const Value old = first == 1 ? decoder.result(0, type) : decoder.temporary(file_of(type));
  Step& step =
      decoder.emit(handler, {old}, {address.base, decoder.source(first + 1, type), decoder.source(last, type)});
  set_access(step, address, type.size);
  step.op.mode = operation;
  if (is_float(type) && address.space != ptx::Space::shared) decoder.linker().program().order_matters = true;
}

}  // namespace
}  // namespace atomics

void add_atomic_opcodes(Opcodes& opcodes) {
  opcodes.insert({{"atom", atomics::decode_atomic}, {"red", atomics::decode_atomic}});
}

}  // namespace ptxrun::sim
