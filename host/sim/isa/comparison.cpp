#include <algorithm>

#include "sim/isa/float_modes.h"

// Comparison and selection. Every test is one of a few relations, with its operands swapped or its answer inverted.
namespace ptxrun::sim {
namespace comparison {
namespace {

constexpr std::string_view kTypes = "b16 b32 b64 u16 u32 u64 s16 s32 s64 f32 f64";

enum class Relation : uint8_t { equal, less, at_most, less_or_greater, ordered };

struct Test {
  std::string_view name;
  Relation relation;
  bool swaps = false;
  bool inverts = false;
};

constexpr std::array<Test, 10> kIntegerTests = {{{"eq", Relation::equal},
                                                 {"ne", Relation::equal, false, true},
                                                 {"lt", Relation::less},
                                                 {"gt", Relation::less, true},
                                                 {"ge", Relation::less, false, true},
                                                 {"le", Relation::less, true, true},
                                                 {"lo", Relation::less},
                                                 {"hi", Relation::less, true},
                                                 {"hs", Relation::less, false, true},
                                                 {"ls", Relation::less, true, true}}};

constexpr std::array<Test, 14> kFloatTests = {{{"eq", Relation::equal},
                                               {"neu", Relation::equal, false, true},
                                               {"lt", Relation::less},
                                               {"gt", Relation::less, true},
                                               {"geu", Relation::less, false, true},
                                               {"leu", Relation::less, true, true},
                                               {"le", Relation::at_most},
                                               {"ge", Relation::at_most, true},
                                               {"gtu", Relation::at_most, false, true},
                                               {"ltu", Relation::at_most, true, true},
                                               {"ne", Relation::less_or_greater},
                                               {"equ", Relation::less_or_greater, false, true},
                                               {"num", Relation::ordered},
                                               {"nan", Relation::ordered, false, true}}};

template <typename T, Relation kRelation>
bool holds(T a, T b) {
  if constexpr (kRelation == Relation::equal) return a == b;
  if constexpr (kRelation == Relation::less) return a < b;
  if constexpr (kRelation == Relation::at_most) return a <= b;
  if constexpr (kRelation == Relation::less_or_greater) return std::islessgreater(a, b);
  if constexpr (kRelation == Relation::ordered) return !std::isunordered(a, b);
}

// `op.mode` is XORed with the answers.
template <typename T, Relation kRelation>
void compare(Warp& warp, const Op& op, Mask lanes) {
  Lanewise<holds<T, kRelation>, true>::run(warp, op, lanes);
  *warp.result<Mask>(op.slots[0]) ^= op.mode & lanes;
}

Handler compare_handler(ptx::Type type, Relation relation) {
  if (!is_float(type)) {
    return for_integer(type, [&]<typename T>(T) {
      return relation == Relation::less ? tuned<compare<T, Relation::less>>()
                                        : tuned<compare<std::make_unsigned_t<T>, Relation::equal>>();
    });
  }
  return for_float(type, [&]<typename T>(T) {
    const std::array<Handler, 5> handlers = {tuned<compare<T, Relation::equal>>(), tuned<compare<T, Relation::less>>(),
                                             tuned<compare<T, Relation::at_most>>(),
                                             compare<T, Relation::less_or_greater>, compare<T, Relation::ordered>};
    return handlers[static_cast<size_t>(relation)];
  });
}

template <typename T>
void select(Warp& warp, const Op& op, Mask lanes) {
  const T* const a = warp.source<T>(op.slots[1]);
  const T* const b = warp.source<T>(op.slots[2]);
  const Mask takes_a = warp.predicate(op.slots[3]);
  write_row<T>(warp, op.slots[0], lanes, [=](unsigned lane) { return blend(takes_a, lane, a[lane], b[lane]); });
}

Handler select_handler(File file) {
  return for_file(file, []<typename T>(T) { return tuned<select<T>>(); });
}

// Compares operands 1 and 2.
void emit_test(Decoder& decoder, ptx::Type type, Value result) {
  const std::span<const Test> tests = is_float(type) ? std::span<const Test>(kFloatTests) : kIntegerTests;
  const auto test = std::ranges::find_if(tests, [&](const Test& each) { return decoder.take(each.name); });
  if (test == tests.end()) decoder.unsupported();
  const bool flushes = type.name == "f32" && decoder.take("ftz");
  std::vector<Value> sources = {float_source(decoder, 1, type, flushes), float_source(decoder, 2, type, flushes)};
  if (test->swaps) std::swap(sources[0], sources[1]);
  decoder.emit(compare_handler(type, test->relation), {result}, sources).op.mode = test->inverts ? kAllLanes : 0;
}

// What joins the comparison with operand 3; null if there is none.
Handler take_combination(Decoder& decoder) {
  for (const std::string_view operation : {"and", "or", "xor"}) {
    if (!decoder.take(operation)) continue;
    decoder.expect_operands(4);
    return logic_handler(operation, File::predicate);
  }
  decoder.expect_operands(3);
  return nullptr;
}

void decode_setp(Decoder& decoder) {
  const ptx::Type type = decoder.take_type(kTypes);
  const Handler combine = take_combination(decoder);
  const ptx::Operand& results = decoder.operand(0);
  const bool is_pair = results.kind == ptx::Operand::Kind::pair;
  if (combine == nullptr && !is_pair) return emit_test(decoder, type, decoder.result(0, kPredicate));

  std::vector<Value> answers = {decoder.temporary(File::predicate)};
  emit_test(decoder, type, answers[0]);
  if (is_pair) answers.push_back(decoder.compute(invert_predicate, File::predicate, {answers[0]}));
  for (Value& answer : answers) {
    if (combine != nullptr) answer = decoder.compute(combine, File::predicate, {answer, decoder.source(3, kPredicate)});
  }
  for (size_t index = 0; index < answers.size(); ++index) {
    decoder.emit(copy_handler(File::predicate), {decoder.result(is_pair ? results.parts[index] : results, kPredicate)},
                 {answers[index]});
  }
}

void decode_set(Decoder& decoder) {
  const ptx::Type result_type = decoder.take_type("u32 s32 f32");
  const ptx::Type type = decoder.take_type(kTypes);
  const Handler combine = take_combination(decoder);
  const Value answer = decoder.temporary(File::predicate);
  emit_test(decoder, type, answer);
  if (combine != nullptr) decoder.emit(combine, {answer}, {answer, decoder.source(3, kPredicate)});
  const Value yes = decoder.constant(File::narrow, is_float(result_type) ? to_lane(1.0F) : UINT32_MAX);
  decoder.emit(select_handler(File::narrow), {decoder.result(0, result_type)},
               {yes, decoder.constant(File::narrow, 0), answer});
}

void decode_selp(Decoder& decoder) {
  const ptx::Type type = decoder.take_type(kTypes);
  decoder.emit_simple(select_handler(file_of(type)), type, {type, type, kPredicate});
}

void decode_slct(Decoder& decoder) {
  const ptx::Type type = decoder.take_type(kTypes);
  const ptx::Type sign_type = decoder.take_type("s32 f32");
  decoder.expect_operands(4);
  const Value sign = float_source(decoder, 3, sign_type, is_float(sign_type) && decoder.take("ftz"));
  const Handler at_most =
      is_float(sign_type) ? compare_handler(sign_type, Relation::at_most) : compare<int32_t, Relation::at_most>;
  const Value takes_a = decoder.compute(at_most, File::predicate, {decoder.constant(File::narrow, 0), sign});
  decoder.emit(select_handler(file_of(type)), {decoder.result(0, type)},
               {decoder.source(1, type), decoder.source(2, type), takes_a});
}

}  // namespace
}  // namespace comparison

void add_comparison_opcodes(Opcodes& opcodes) {
  using namespace comparison;
  opcodes.insert({{"setp", decode_setp}, {"set", decode_set}, {"selp", decode_selp}, {"slct", decode_slct}});
}

}  // namespace ptxrun::sim
