#pragma once

#include <fmt/core.h>

#include <algorithm>
#include <string>
#include <string_view>
#include <vector>

#include "base/diagnostic.h"
#include "base/suggest.h"

namespace ptxrun::spec {

// The spec's param, module, variant or buffer of that name. Refuses any other, with a suggestion.
template <typename Item>
Item& find_named(std::vector<Item>& items, std::string_view name, Span place, std::string_view noun) {
  const auto found = std::ranges::find(items, name, &Item::name);
  if (found != items.end()) return *found;
  std::vector<std::string> known;
  known.reserve(items.size());
  for (const Item& item : items) known.push_back(item.name);
  refuse(place, fmt::format("the spec has no {} '{}'", noun, name), suggest(name, known, fmt::format("{}s", noun)));
}

}  // namespace ptxrun::spec
