#include <algorithm>
#include <cmath>

#include "sim/isa/float_modes.h"

// cvt, as a chain of simple stages, which spares a handler for each pair of types.
namespace ptxrun::sim {
namespace conversion {
namespace {

constexpr std::string_view kTypes = "u8 s8 u16 s16 u32 s32 u64 s64 f32 f64";

struct Stage {
  Handler handler;
  File file;
  std::vector<Value> more_sources = {};
  Rounding rounding = Rounding::nearest;
};
using Stages = std::vector<Stage>;

template <typename To, typename From>
To convert(From value) {
  return static_cast<To>(value);
}
template <typename To, typename From>
To convert_float(From value) {
  return canonical(static_cast<To>(value));
}
template <typename T>
T clamp(T value, T least, T most) {
  return std::clamp(value, least, most);
}

// Some compilers' sequences for unsigned integers turn 0 into -0 when rounding down.
template <typename To, typename From>
To to_float(From value) {
  return std::is_signed_v<From> ? static_cast<To>(value) : std::abs(static_cast<To>(value));
}

template <typename T, Rounding kRounding>
T to_whole(T value) {
  if constexpr (kRounding == Rounding::nearest) return canonical(std::nearbyint(value));
  if constexpr (kRounding == Rounding::toward_zero) return canonical(std::trunc(value));
  if constexpr (kRounding == Rounding::down) return canonical(std::floor(value));
  if constexpr (kRounding == Rounding::up) return canonical(std::ceil(value));
}

// Truncates and saturates.
template <typename To, typename From>
To to_integer(From value) {
  using Limits = std::numeric_limits<To>;
  if (std::isnan(value))
    return sizeof(From) == 8 || sizeof(To) == 8 ? static_cast<To>(uint64_t{1} << (8 * sizeof(To) - 1)) : To{0};
  if (value <= static_cast<From>(Limits::min())) return Limits::min();
  return value >= static_cast<From>(Limits::max()) ? Limits::max() : static_cast<To>(value);
}

// Fills the spare bits of a lane that holds 8 or 16.
void add_extension(Stages& stages, ptx::Type type) {
  if (type.size >= 4) return;
  const Handler handler = for_integer_or_byte(type, []<typename T>(T) -> Handler {
    if constexpr (sizeof(T) < 4) return vectorised<convert<T, T>>();
    return nullptr;
  });
  stages.push_back({handler, File::narrow});
}

void add_integer_to_integer(Decoder& decoder, Stages& stages, ptx::Type to, ptx::Type from) {
  File file = file_of(from);
  if (decoder.take("sat")) {
    if (std::exchange(file, File::wide) != File::wide) stages.push_back({resize_handler(file, is_signed(from)), file});
    const uint64_t most = UINT64_MAX >> (64 - 8 * to.size + (is_signed(to) ? 1 : 0));
    const Value least = decoder.constant(file, is_signed(to) && is_signed(from) ? ~most : 0);
    const Value limit = decoder.constant(file, is_signed(from) ? std::min<uint64_t>(most, INT64_MAX) : most);
    stages.push_back(
        {is_signed(from) ? per_lane<clamp<int64_t>>() : per_lane<clamp<uint64_t>>(), file, {least, limit}});
  }
  if (file != file_of(to)) stages.push_back({resize_handler(file_of(to), is_signed(from)), file_of(to)});
  add_extension(stages, to);
}

void add_integer_to_float(Decoder& decoder, Stages& stages, ptx::Type to, ptx::Type from) {
  const std::optional<Rounding> rounding = take_rounding(decoder);
  if (!rounding) decoder.unsupported();
  const Handler handler = for_float(to, [&]<typename To>(To) {
    return for_word(from, []<typename From>(From) { return vectorised<to_float<To, From>>(); });
  });
  stages.push_back({handler, file_of(to), {}, *rounding});
}

Stage whole_number_stage(ptx::Type type, unsigned rounding) {
  const Handler handler = for_float(type, [&]<typename T>(T) {
    const std::array handlers = {vectorised<to_whole<T, Rounding::nearest>>(),
                                 vectorised<to_whole<T, Rounding::toward_zero>>(),
                                 vectorised<to_whole<T, Rounding::down>>(), vectorised<to_whole<T, Rounding::up>>()};
    return handlers[rounding];
  });
  return {handler, file_of(type)};
}

void add_float_to_integer(Decoder& decoder, Stages& stages, ptx::Type to, ptx::Type from) {
  const unsigned rounding = decoder.require_one_of({"rni", "rzi", "rmi", "rpi"});
  if (static_cast<Rounding>(rounding) != Rounding::toward_zero) stages.push_back(whole_number_stage(from, rounding));
  decoder.take("sat");  // It saturates anyway.
  const Handler handler = for_float(from, [&]<typename From>(From) {
    return for_integer_or_byte(to, []<typename To>(To) { return per_lane<to_integer<To, From>>(); });
  });
  stages.push_back({handler, file_of(to)});
}

void add_float_to_float(Decoder& decoder, Stages& stages, ptx::Type to, ptx::Type from) {
  if (to.size > from.size) {
    stages.push_back({vectorised<convert_float<double, float>>(), File::wide});
  } else if (to.size < from.size) {
    const std::optional<Rounding> rounding = take_rounding(decoder);
    if (!rounding) decoder.unsupported();
    stages.push_back({vectorised<convert<float, double>>(), File::narrow, {}, *rounding});
  } else if (const auto rounding = decoder.take_one_of({"rni", "rzi", "rmi", "rpi"})) {
    stages.push_back(whole_number_stage(from, *rounding));
  }
}

Stages plan_stages(Decoder& decoder, ptx::Type to, ptx::Type from) {
  Stages stages;
  const bool flushes = (to.name == "f32" || from.name == "f32") && decoder.take("ftz");
  if (flushes && from.name == "f32") stages.push_back({flush_handler(from), File::narrow});
  if (is_float(from)) {
    is_float(to) ? add_float_to_float(decoder, stages, to, from) : add_float_to_integer(decoder, stages, to, from);
  } else {
    add_extension(stages, from);
    is_float(to) ? add_integer_to_float(decoder, stages, to, from) : add_integer_to_integer(decoder, stages, to, from);
  }
  if (flushes && from.name == "f64") stages.push_back({flush_handler(to), File::narrow});
  if (is_float(to) && decoder.take("sat")) stages.push_back({saturate_handler(to), file_of(to)});
  if (stages.empty()) stages.push_back({copy_handler(file_of(to)), file_of(to)});
  return stages;
}

void decode_cvt(Decoder& decoder) {
  if (decoder.instruction().has("pack")) decoder.unsupported();
  const ptx::Type to = decoder.take_type(kTypes);
  const ptx::Type from = decoder.take_type(kTypes);
  const Stages stages = plan_stages(decoder, to, from);
  decoder.expect_operands(2);
  Value value = decoder.source(1, from);
  for (const Stage& stage : stages) {
    std::vector<Value> sources = stage.more_sources;
    sources.insert(sources.begin(), value);
    value = &stage == &stages.back() ? decoder.result(0, to) : decoder.temporary(stage.file);
    set_rounding(decoder.emit(stage.handler, {value}, std::move(sources)), stage.rounding);
  }
}

}  // namespace
}  // namespace conversion

Handler resize_handler(File to, bool is_signed) {
  using conversion::convert;
  if (to == File::narrow) return vectorised<convert<uint32_t, uint64_t>>();
  return is_signed ? vectorised<convert<int64_t, int32_t>>() : vectorised<convert<uint64_t, uint32_t>>();
}

void add_conversion_opcodes(Opcodes& opcodes) { opcodes["cvt"] = conversion::decode_cvt; }

}  // namespace ptxrun::sim
