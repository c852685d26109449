#include "data/bulk.h"

#include "data/element.h"

namespace ptxrun::data {
namespace {

template <typename Value, typename Convert>
void store_each(std::span<const Value> values, std::byte* out, Convert convert) {
  vectorised([=] {
    for (size_t k = 0; k < values.size(); ++k) store_element(out, k, convert(values[k]));
  });
}

template <typename T, typename Value>
void load_each(const std::byte* elements, std::span<Value> out) {
  vectorised([=] {
    for (size_t k = 0; k < out.size(); ++k) out[k] = static_cast<Value>(load_element<T>(elements, k));
  });
}

// The index of the first value that does not fit. Counting vectorises, where searching does not.
template <typename Value, typename Fits>
size_t first_misfit(std::span<const Value> values, Fits fits) {
  const size_t fitting = vectorised([=] {
    size_t count = 0;
    for (const Value value : values) count += fits(value);
    return count;
  });
  if (fitting == values.size()) return fitting;
  return static_cast<size_t>(std::find_if_not(values.begin(), values.end(), fits) - values.begin());
}

// Turns the first `count` components at `elements` into complex elements, in place.
template <typename T>
void spread_to_complex(std::byte* elements, size_t count) {
  for (size_t k = count; k-- > 0;) {
    store_element(elements, 2 * k, load_element<T>(elements, k));
    store_element(elements, 2 * k + 1, T{});
  }
}

}  // namespace

size_t encode_all(Type type, std::span<const double> values, Rounding rounding, std::byte* out) {
  return with_component(type, [&]<typename T>(T) {
    if constexpr (std::is_integral_v<T>) {
      const auto least = static_cast<double>(range_of(type).least);
      const auto beyond = static_cast<double>(range_of(type).most + 1);
      const double slack = rounding == Rounding::to_nearest ? 1 : 0;
      const size_t count = first_misfit(values, [=](double value) -> bool {
        const double whole = std::nearbyint(value);
        return (whole >= least) & (whole < beyond) & (std::fabs(whole - value) <= slack);
      });
      store_each(values.first(count), out, [](double value) { return static_cast<T>(std::nearbyint(value)); });
      return count;
    } else {
      store_each(values, out, [](double value) { return static_cast<T>(value); });
      if (is_complex(type)) spread_to_complex<T>(out, values.size());
      return values.size();
    }
  });
}

size_t encode_all(Type type, std::span<const int64_t> values, std::byte* out) {
  if (!is_floating(type)) {
    const auto least = static_cast<int64_t>(range_of(type).least);
    const auto most = static_cast<int64_t>(std::min<Int128>(range_of(type).most, INT64_MAX));
    store_low_bits(type, {reinterpret_cast<const uint64_t*>(values.data()), values.size()}, out);
    return first_misfit(values, [=](int64_t value) -> bool { return (value >= least) & (value <= most); });
  }
  with_component(type, [&]<typename T>(T) {
    if constexpr (!std::is_integral_v<T>) {
      if (first_misfit(values, [](int64_t value) { return value == static_cast<int32_t>(value); }) == values.size()) {
        // Only this conversion has a vector instruction.
        store_each(values, out,
                   [](int64_t value) { return static_cast<T>(static_cast<double>(static_cast<int32_t>(value))); });
      } else {
        for (size_t k = 0; k < values.size(); ++k) {
          const auto bits = static_cast<uint64_t>(values[k]);
          store_element(out, k, float_from_integer<T>(values[k] < 0, values[k] < 0 ? -bits : bits));
        }
      }
      if (is_complex(type)) spread_to_complex<T>(out, values.size());
    }
  });
  return values.size();
}

void decode_all(Type type, const std::byte* elements, std::span<double> out) {
  with_component(type, [&]<typename T>(T) {
    if (!is_complex(type)) return load_each<T>(elements, out);
    for (size_t k = 0; k < out.size(); ++k) out[k] = static_cast<double>(load_element<T>(elements, 2 * k));
  });
}

void decode_all(Type type, const std::byte* elements, std::span<int64_t> out) {
  with_component(type, [&]<typename T>(T) {
    if constexpr (std::is_integral_v<T>) load_each<T>(elements, out);
  });
}

void store_low_bits(Type type, std::span<const uint64_t> values, std::byte* out) {
  with_component(type, [&]<typename T>(T) {
    if constexpr (std::is_integral_v<T>) {
      store_each(values, out, [](uint64_t value) { return static_cast<std::make_unsigned_t<T>>(value); });
    }
  });
}

}  // namespace ptxrun::data
