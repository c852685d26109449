#pragma once

#include <cstdint>
#include <string_view>

#include "data/array.h"

namespace ptxrun::data {

struct Distribution {
  enum class Kind : uint8_t { uniform, normal, integers };

  Kind kind = Kind::uniform;
  Number first;   // The low end, or the mean.
  Number second;  // The high end (excluded), or the deviation.
};

// The same bytes on every machine and in every release. Bounds that are reversed, or that the type cannot hold, are
// bad input with no place.
Array random_array(Type type, Shape shape, const Distribution& distribution, uint64_t seed);

uint64_t seed_from_name(std::string_view name);

}  // namespace ptxrun::data
