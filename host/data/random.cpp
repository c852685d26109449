#include "data/random.h"

#include <fmt/core.h>

#include <array>

#include "base/diagnostic.h"
#include "data/bulk.h"
#include "data/element.h"
#include "data/random_stream.h"

namespace ptxrun::data {
namespace {

// Both ends are included.
struct Interval {
  double least = 0;
  double most = 0;
};

// Component k of the array is made from word k of the stream.
class RandomSource : public Source {
 public:
  struct Recipe {
    Distribution::Kind kind;
    double offset = 0;  // The low end, or the mean.
    double scale = 0;   // Half of the width, or the deviation.
    Interval limits;    // Values of the type, so that rounding cannot leave them.
    Int128 least_integer = 0;
    Uint128 integers = 0;
  };

  RandomSource(Type type, const Recipe& recipe, uint64_t seed)
      : component_(component_of(type)), parts_(is_complex(type) ? 2 : 1), recipe_(recipe), seed_(seed) {}

  void read(uint64_t first, std::span<std::byte> out) const override {
    const size_t size = size_of(component_);
    for (uint64_t position = first * parts_; !out.empty();) {
      const size_t skip = position % kWordsPerBlock;
      const size_t count = std::min(kRandomBatch - skip, out.size() / size);
      make_batch(position / kWordsPerBlock, skip, count, out.data());
      position += count;
      out = out.subspan(count * size);
    }
  }

 private:
  void make_batch(uint64_t block, size_t skip, size_t count, std::byte* out) const {
    std::array<uint64_t, kRandomBatch> word_storage;
    const std::span words(word_storage.data(), round_up(skip + count, kWordsPerBlock));
    random_words(seed_, 0, block, words);
    if (recipe_.kind == Distribution::Kind::integers) {
      words_to_integers(block, words);
      if (!is_floating(component_)) return store_low_bits(component_, words.subspan(skip, count), out);
    }
    std::array<double, kRandomBatch> value_storage;
    words_to_reals(words, value_storage.data());
    const std::span values(&value_storage.at(skip), count);
    vectorised([values, limits = recipe_.limits] {
      for (double& value : values) {
        const double raised = value < limits.least ? limits.least : value;
        value = raised > limits.most ? limits.most : raised;
      }
    });
    // Every value within the limits fits.
    static_cast<void>(encode_all(component_, values, Rounding::to_nearest, out));
  }

  void words_to_integers(uint64_t block, std::span<uint64_t> words) const {
    const auto least = static_cast<uint64_t>(recipe_.least_integer);
    const Uint128 range = recipe_.integers;
    if (range <= Uint128{1} << 32) {
      const auto narrow = static_cast<uint64_t>(range);
      for (uint64_t& word : words) word = least + static_cast<uint64_t>(Uint128{word} * narrow >> 64);
      return;
    }
    // One word would favour some values of so wide a range, so a second extends the fraction to 128 bits.
    std::array<uint64_t, kRandomBatch> extra;
    random_words(seed_, 1, block, std::span(extra).first(words.size()));
    for (size_t k = 0; k < words.size(); ++k) {
      words[k] = least + static_cast<uint64_t>((words[k] * range + (extra[k] * range >> 64)) >> 64);
    }
  }

  void words_to_reals(std::span<const uint64_t> words, double* out) const {
    const double offset = recipe_.offset;
    const double scale = recipe_.scale;
    switch (recipe_.kind) {
      case Distribution::Kind::integers:
        return decode_all(Type::i64, std::as_bytes(words).data(), std::span(out, words.size()));
      case Distribution::Kind::normal:
        standard_normals(words, out);
        return vectorised([=] {
          for (size_t k = 0; k < words.size(); ++k) out[k] = offset + scale * out[k];
        });
      case Distribution::Kind::uniform:
        return vectorised([=] {
          for (size_t k = 0; k < words.size(); ++k) {
            const double half_step = unit_fraction(words[k]) * scale;
            out[k] = offset + half_step + half_step;
          }
        });
    }
  }

  Type component_;
  uint64_t parts_;
  Recipe recipe_;
  uint64_t seed_;
};

// The doubles that become finite values of the type without leaving its range.
Interval finite_range(Type type) {
  return with_component(type, [&]<typename T>(T) -> Interval {
    if constexpr (std::is_integral_v<T>) {
      const auto [least, most] = range_of(type);
      return {static_cast<double>(least), std::floor(std::nextafter(static_cast<double>(most + 1), 0))};
    } else {
      const auto most = static_cast<double>(from_ordinal<T>(ordinal_of(static_cast<T>(HUGE_VAL)) - 1));
      return {-most, most};
    }
  });
}

// The least and the greatest value of a float type in [low, high).
Interval values_between(Type type, double low, double high) {
  return with_component(type, [&]<typename T>(T) -> Interval {
    if constexpr (std::is_integral_v<T>) {
      return {};
    } else {
      const auto value_at = [](int64_t ordinal) { return static_cast<double>(from_ordinal<T>(ordinal)); };
      const auto first_from = [&](double bound) {
        const int64_t nearest = ordinal_of(static_cast<T>(bound));
        return nearest + (value_at(nearest) < bound ? 1 : 0);
      };
      return {value_at(first_from(low)), value_at(first_from(high) - 1)};
    }
  });
}

std::string describe_range(const Distribution& distribution) {
  return fmt::format("the range [{}, {})", to_string(distribution.first), to_string(distribution.second));
}

void require_finite_in(Type type, Number value) {
  const Interval range = finite_range(type);
  if (value.as_double() >= range.least && value.as_double() <= range.most) return;
  refuse({}, fmt::format("{} does not fit {}, which holds {} to {}", to_string(value), name_of(type), range.least,
                         range.most));
}

Interval float_limits(Type type, const Distribution& distribution) {
  require_finite_in(type, distribution.first);
  require_finite_in(type, distribution.second);
  const Interval limits = values_between(type, distribution.first.as_double(), distribution.second.as_double());
  if (limits.least > limits.most) {
    refuse({}, fmt::format("{} holds no value of {}", describe_range(distribution), name_of(type)),
           "give the low end first; the high end is excluded");
  }
  return limits;
}

// A double may say 2^64, the excluded end of u64, which no integer can.
Int128 integer_bound(Number bound, Distribution::Kind kind) {
  if (bound.is_integer()) return bound.as_integer();
  const double whole = std::ceil(bound.as_double());
  if (std::isnan(whole) || (whole != bound.as_double() && kind == Distribution::Kind::integers)) {
    refuse({}, fmt::format("the ends of \"integers\" are whole numbers, and {} is not", to_string(bound)));
  }
  return static_cast<Int128>(std::clamp(whole, -0x1p65, 0x1p65));
}

RandomSource::Recipe integers_recipe(Type type, const Distribution& distribution) {
  const Int128 low = integer_bound(distribution.first, distribution.kind);
  const Int128 high = integer_bound(distribution.second, distribution.kind);
  if (low >= high) {
    refuse({}, fmt::format("{} holds no integer", describe_range(distribution)),
           "give the low end first; the high end is excluded");
  }
  if (distribution.kind == Distribution::Kind::uniform && high - low == 1) {
    refuse({}, fmt::format("{} holds only one value of {}", describe_range(distribution), name_of(type)),
           R"(the high end is excluded: "integers": [0, 2] gives zeros and ones)");
  }
  constexpr Int128 kExactInDouble = Int128{1} << 53;
  const auto [least, most] = is_floating(type) ? IntegerRange{-kExactInDouble, kExactInDouble} : range_of(type);
  if (low < least || high - 1 > most) {
    refuse({}, fmt::format("{} does not fit {}, whose random integers run from {} to {}", describe_range(distribution),
                           name_of(type), least, most));
  }
  return {.kind = Distribution::Kind::integers,
          .limits = is_floating(type) ? float_limits(type, distribution) : Interval{},
          .least_integer = low,
          .integers = static_cast<Uint128>(high - low)};
}

RandomSource::Recipe recipe_for(Type type, const Distribution& distribution) {
  const double first = distribution.first.as_double();
  const double second = distribution.second.as_double();
  if (distribution.kind == Distribution::Kind::normal) {
    require_finite_in(type, distribution.first);
    if (!std::isfinite(second) || second < 0) {
      refuse({}, fmt::format("a deviation is finite and not negative, unlike {}", to_string(distribution.second)));
    }
    return {distribution.kind, first, second, finite_range(type)};
  }
  if (distribution.kind == Distribution::Kind::integers || !is_floating(type)) {
    return integers_recipe(type, distribution);
  }
  // Half of the width is finite even where the whole is not.
  return {distribution.kind, first, second / 2 - first / 2, float_limits(type, distribution)};
}

}  // namespace

Array random_array(Type type, Shape shape, const Distribution& distribution, uint64_t seed) {
  return {type, std::move(shape), std::make_shared<RandomSource>(type, recipe_for(type, distribution), seed)};
}

// FNV-1a.
uint64_t seed_from_name(std::string_view name) {
  uint64_t hash = 0xCBF29CE484222325;
  for (const char letter : name) hash = (hash ^ static_cast<uint8_t>(letter)) * 0x100000001B3;
  return hash;
}

}  // namespace ptxrun::data
