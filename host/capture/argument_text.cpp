#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <ranges>

#include "base/text.h"
#include "capture/spec_text.h"

namespace ptxrun::capture {
namespace {

using data::Type;
using Bytes = std::span<const uint8_t>;

constexpr uint64_t kAddressBytes = 8;
constexpr uint64_t kMapBytes = 128;

std::string element_text(Type type, Bytes bytes) { return format_element(type, std::as_bytes(bytes).data()); }

std::string typed_array(Bytes bytes, bool may_be_words) {
  const Type type = may_be_words && bytes.size() % 4 == 0 ? Type::i32 : Type::u8;
  std::vector<std::string> values;
  for (size_t at = 0; at < bytes.size(); at += size_of(type)) values.push_back(element_text(type, bytes.subspan(at)));
  return fmt::format(R"("{}": {})", name_of(type), values.size() == 1 ? values[0] : engine::starter::json_list(values));
}

Type integer_type(size_t bytes, bool is_signed) {
  constexpr std::array kTypes = {Type::u8, Type::i8, Type::u16, Type::i16, Type::u32, Type::i32, Type::u64, Type::i64};
  return kTypes.at(2 * std::countr_zero(bytes) + (is_signed ? 1 : 0));
}

std::string scalar_text(Bytes bytes, const ptx::Variable& parameter, const plan::ParameterWant& want,
                        const ptx::ParameterUse& use, bool is_typed_by_ptx) {
  std::optional<Type> type = want.source.is_number() ? want.source.type : want.evidence.value;
  if (!type && parameter.type.kind == ptx::Type::Kind::floating) type = bytes.size() == 4 ? Type::f32 : Type::f64;
  if (!type || size_of(*type) != bytes.size() || is_complex(*type)) type = integer_type(bytes.size(), true);
  if (is_floating(*type)) {
    const double value = decode(*type, std::as_bytes(bytes).data()).as_double();
    const std::string text = element_text(*type, bytes);
    if (std::isinf(value)) return fmt::format(R"({{"{}": "{}"}})", name_of(*type), text);
    if (std::isfinite(value) && !(value == 0 && std::signbit(value)))
      return fmt::format(R"({{"{}": {}}})", name_of(*type), text);
    type = integer_type(bytes.size(), false);
  } else {
    type = integer_type(bytes.size(), range_of(*type).least < 0);
    const bool is_pointer = bytes.size() == kAddressBytes &&
                            (use.whole.pointer_at.file != nullptr || want.source.indirections > 0 || want.scratch);
    if (is_pointer && std::ranges::count(bytes, 0) == kAddressBytes) return "null";
    if (!is_pointer && is_typed_by_ptx && !parameter.is_array && parameter.type.kind != ptx::Type::Kind::floating)
      return element_text(*type, bytes);
  }
  return fmt::format(R"({{"{}": {}}})", name_of(*type), element_text(*type, bytes));
}

// From the driver's order of axes to C's.
std::string reversed_list(const auto& values, uint64_t divisor = 1) {
  std::vector<std::string> items;
  for (const uint64_t value : std::views::reverse(values)) items.push_back(std::to_string(value / divisor));
  return engine::starter::json_list(items);
}

std::string tensor_map_keys(const calls::TensorMap& map, const std::string& slice, Type type) {
  std::string keys = fmt::format(R"("tensor_map": "{}", "shape": {}, "box": {})", slice, reversed_list(map.sizes),
                                 reversed_list(map.box));
  if (!map.strides.empty()) keys += R"(, "strides": )" + reversed_list(map.strides, size_of(type));
  if (std::ranges::count(map.element_strides, 1) != std::ssize(map.element_strides))
    keys += R"(, "element_strides": )" + reversed_list(map.element_strides);
  if (map.swizzle > 0) keys += fmt::format(R"(, "swizzle": {})", 16 << map.swizzle);
  if (map.interleave > 0) keys += fmt::format(R"(, "interleave": {})", 8 << map.interleave);
  if (map.l2_promotion > 0) keys += fmt::format(R"(, "l2_promotion": {})", 32 << map.l2_promotion);
  return keys + (map.fills_with_nan ? R"(, "out_of_bounds": "nan")" : "");
}

// Otherwise its bytes are passed as they are, with the address in them moved.
bool can_be_written(const calls::TensorMap& map, const Buffer& buffer, uint64_t offset) {
  if (type_of(map) != buffer.type || map.swizzle > 3 || map.sizes.size() != map.strides.size() + 1) return false;
  Uint128 end = offset + Uint128{map.sizes[0]} * size_of(buffer.type);
  for (size_t axis = 1; axis < map.sizes.size(); ++axis) end += Uint128{map.sizes[axis] - 1} * map.strides[axis - 1];
  return end <= buffer.bytes;
}

std::string_view word_for(spec::Access access) {
  if (access == spec::Access::atomic) return "atomic";
  return access == spec::Access::in ? "in" : "inout";
}

class ArgumentWriter {
 public:
  ArgumentWriter(const Model& model, const Step& step, const std::vector<Reach>& reaches, bool uses_ptx)
      : model_(model), step_(step), reaches_(reaches), is_ptx_(uses_ptx && step.kernel->effects->is_known) {}

  ArgumentLines write() {
    ArgumentLines lines;
    const Kernel& kernel = *step_.kernel;
    for (uint32_t index = 0; index < step_.operation.launch.parameters.size(); ++index) {
      const calls::Parameter& parameter = step_.operation.launch.parameters[index];
      const plan::ParameterWant& want = kernel.interface.parameters[index];
      const Bytes bytes = parameter.bytes;
      const bool is_scalar =
          parameter.addresses.empty() && bytes.size() <= kAddressBytes && std::has_single_bit(bytes.size());
      lines.arguments.push_back({is_scalar ? scalar_text(bytes, kernel.function->parameters[index], want,
                                                         kernel.effects->parameters[index], is_ptx_)
                                           : compound_text(parameter),
                                 want.scratch ? want.name : want.source.name});
    }
    lines.touches = touches();
    return lines;
  }

 private:
  struct Field {
    uint64_t at = 0;
    uint64_t bytes = 0;
    std::string keys;
    std::string alone;  // If it differs from the keys in braces.
  };

  // From the pointer to the end of the range that it lies in.
  Range own_slice(size_t use) const {
    const auto [buffer, offset] = step_.uses[use].address.target;
    if (reaches_[use].ranges.empty()) return {offset, model_.buffers[buffer].bytes};
    for (const Range& range : reaches_[use].ranges) {
      if (range.holds({offset, offset + 1})) return {offset, range.end};
    }
    return {offset, offset};
  }

  Field pointer_field(const calls::Parameter& parameter) {
    const size_t use = next_use_++;
    const auto [at, target] = step_.uses[use].address;
    const Buffer& buffer = model_.buffers[target.block];
    const auto map = std::ranges::find(parameter.tensor_maps, at, &calls::TensorMap::at);
    if (map != parameter.tensor_maps.end() && can_be_written(*map, buffer, target.offset))
      return {at, kMapBytes, tensor_map_keys(*map, slice_of(buffer, {target.offset, buffer.bytes}), buffer.type)};
    const std::string slice = fmt::format(R"("{}")", slice_of(buffer, own_slice(use)));
    const Reach& reach = reaches_[use];
    const bool is_declared = reach.is_declared || (!is_ptx_ && reach.access != spec::Access::inout);
    // A declaration would make more of a pointer that the PTX shows to be only written, or not used.
    return {at, kAddressBytes, fmt::format(R"("{}": {})", word_for(reach.access), slice), is_declared ? "" : slice};
  }

  std::string compound_text(const calls::Parameter& parameter) {
    constexpr size_t kLeastSkipped = 16;
    const Bytes bytes = parameter.bytes;
    std::vector<std::string> fields;
    uint64_t end = 0;
    const auto add = [&](const Field& field) {
      std::string keys = field.keys + (field.at != end ? fmt::format(R"(, "offset": {})", field.at) : "");
      // The struct's size is rounded up to its fields' alignment.
      const bool is_packed =
          field.bytes >= kAddressBytes && bytes.size() % kAddressBytes != 0 && field.keys.ends_with('"');
      if (is_packed) keys += R"(, "align": 1)";
      fields.push_back(field.alone.empty() || keys != field.keys ? "{" + keys + "}" : field.alone);
      end = field.at + field.bytes;
    };
    // Long runs of zeros are left to padding, except for the last word, which gives the struct its size.
    const auto add_plain = [&](uint64_t until) {
      const auto is_gap = [&](uint64_t at) {
        return at + kLeastSkipped <= std::min(until, bytes.size() - 1) &&
               std::ranges::count(bytes.subspan(at, kLeastSkipped), 0) == kLeastSkipped;
      };
      for (uint64_t at = end; at < until;) {
        const uint64_t start = at;
        while (at < until && !is_gap(at)) at = std::min(until, at + kAddressBytes);
        if (at > start) add({start, at - start, typed_array(bytes.subspan(start, at - start), bytes.size() % 4 == 0)});
        while (is_gap(at)) at += kLeastSkipped;
      }
    };
    for (const calls::Address& address : parameter.addresses) {
      add_plain(address.at);
      const Field field = pointer_field(parameter);
      if (address.at >= end) add(field);
    }
    add_plain(bytes.size());
    return fields.size() == 1 && fields[0].find(R"("offset")") == std::string::npos
               ? fields[0]
               : fmt::format(R"({{"struct": {}}})", engine::starter::json_list(fields));
  }

  std::vector<std::string> touches() const {
    std::set<std::string> touches;
    for (size_t use = 0; use < reaches_.size(); ++use) {
      const uint32_t buffer = step_.uses[use].address.target.block;
      const spec::Access access = reaches_[use].access;
      std::vector<Range> ranges = reaches_[use].ranges;
      for (size_t other = 0; other < reaches_.size(); ++other) {
        const bool covers = !reaches_[other].ranges.empty() &&
                            (reaches_[other].access == access || reaches_[other].access == spec::Access::inout);
        if (step_.uses[other].address.target.block == buffer && covers) subtract(ranges, own_slice(other));
      }
      for (const Range& range : ranges)
        touches.insert(fmt::format(R"({{"{}": "{}"}})", word_for(access), slice_of(model_.buffers[buffer], range)));
    }
    // Planning follows a stored pointer through PTX, but cannot through machine code.
    for (const auto& [buffer, is_changed] : step_.indirect_uses) {
      if (!is_ptx_)
        touches.insert(fmt::format(R"({{"{}": "{}"}})", is_changed ? "inout" : "in", model_.buffers[buffer].name));
    }
    return {touches.begin(), touches.end()};
  }

  const Model& model_;
  const Step& step_;
  const std::vector<Reach>& reaches_;
  bool is_ptx_;
  size_t next_use_ = 0;
};

}  // namespace

ArgumentLines argument_lines(const Model& model, const Step& step, const std::vector<Reach>& reaches, bool uses_ptx) {
  return ArgumentWriter(model, step, reaches, uses_ptx).write();
}

}  // namespace ptxrun::capture
