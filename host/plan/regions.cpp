#include "plan/regions.h"

#include <fmt/core.h>

#include "base/text.h"
#include "spec/operators.h"

namespace ptxrun::plan {

Region resolve_slice(const spec::Slice& slice, NameScope& scope) {
  const std::string name = slice.buffer.expand(scope);
  const data::Array& layout = scope.layout(name, slice.buffer.span);
  const uint64_t count = layout.count();
  const auto bound = [&](const std::optional<spec::Expression>& written, uint64_t otherwise) {
    if (!written) return otherwise;
    const Int128 value = spec::whole_number(evaluate(*written, scope), written->span);
    if (value < 0 || value > count) {
      refuse(written->span,
             fmt::format("the bound {} is outside '{}', which has {}", to_string(data::Number::integer(value)), name,
                         counted(count, "element")),
             fmt::format("bounds are not clamped, and do not count from the end; use min(..., len({}))", name));
    }
    return static_cast<uint64_t>(value);
  };
  const uint64_t begin = bound(slice.bounds.begin, 0);
  const uint64_t end = bound(slice.bounds.end, count);
  if (begin > end) {
    refuse(slice.span, fmt::format("the slice {}[{}:{}] ends before it begins", name, begin, end),
           "a slice is [begin:end], not [begin:length]");
  }
  const size_t size = size_of(layout.type);
  return {scope.root().buffer_index(name, slice.buffer.span), Side::device, begin * size, end * size};
}

}  // namespace ptxrun::plan
