#pragma once

#include <optional>
#include <vector>

namespace ptxrun::record {

template <typename Value>
inline constexpr bool kIsList = false;
template <typename Item>
inline constexpr bool kIsList<std::vector<Item>> = true;

template <typename Value>
inline constexpr bool kIsOptional = false;
template <typename Item>
inline constexpr bool kIsOptional<std::optional<Item>> = true;

}  // namespace ptxrun::record
