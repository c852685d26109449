#include "data/type.h"

#include <fmt/core.h>

#include <array>

#include "base/diagnostic.h"
#include "base/text.h"
#include "data/element.h"

namespace ptxrun::data {
namespace {

struct TypeFacts {
  std::string_view name;
  size_t size;
  std::string_view aliases;
};

constexpr std::array<TypeFacts, 17> kTypeFacts = {{
    {"bool", 1, "bool_,boolean,_bool"},
    {"i8", 1, "s8,int8,int8_t,char,signed char,byte"},
    {"u8", 1, "uint8,uint8_t,uchar,unsigned char,ubyte"},
    {"i16", 2, "s16,int16,int16_t,short,short int"},
    {"u16", 2, "uint16,uint16_t,ushort,unsigned short"},
    {"i32", 4, "s32,int32,int32_t,int,intc"},
    {"u32", 4, "uint32,uint32_t,uint,unsigned,unsigned int,uintc"},
    {"i64", 8, "s64,int64,int64_t,long,long int,long long,longlong,intp,ptrdiff_t"},
    {"u64", 8, "uint64,uint64_t,ulong,unsigned long,unsigned long long,ulonglong,uintp,size_t"},
    {"f16", 2, "float16,fp16,half,__half"},
    {"bf16", 2, "bfloat16,nv_bfloat16,__nv_bfloat16"},
    {"f32", 4, "float32,fp32,float,single"},
    {"f64", 8, "float64,fp64,double"},
    {"f8e4m3", 1, "e4m3,float8_e4m3fn,__nv_fp8_e4m3"},
    {"f8e5m2", 1, "e5m2,float8_e5m2,__nv_fp8_e5m2"},
    {"c64", 8, "complex64,csingle,cufloatcomplex,cucomplex"},
    {"c128", 16, "complex128,cdouble,cudoublecomplex"},
}};

const TypeFacts& facts_of(Type type) { return kTypeFacts.at(static_cast<size_t>(type)); }

Int128 integer_for(Type type, Number value, Rounding rounding) {
  const Number rounded = value.is_integer() ? value : Number::real(std::nearbyint(value.as_double()));
  const std::optional<Int128> whole = rounded.whole();
  const auto [least, most] = range_of(type);
  if (whole && rounding == Rounding::whole_numbers_only && !value.whole()) {
    refuse({}, fmt::format("{} is not a whole number, as {} needs", to_string(value), name_of(type)));
  }
  if (!whole || *whole < least || *whole > most) {
    refuse({}, fmt::format("{} does not fit {}, which holds {} to {}", to_string(value), name_of(type), least, most));
  }
  return *whole;
}

// Text is read as a double and then rounded, so that is the trip that the digits must survive.
template <typename T>
bool reads_back_as(const std::string& text, T value) {
  const double read = parse_number(text).value_or(Number()).as_double();
  return ordinal_of(static_cast<T>(read)) == ordinal_of(value);
}

template <typename T>
std::string format_float(T value) {
  const auto exact = static_cast<double>(value);
  if (std::isnan(exact)) return "nan";
  if (exact == 0 && std::signbit(exact)) return "-0.0";
  const bool small_whole = std::fabs(exact) <= 0x1p24 && exact == std::trunc(exact);
  if (std::is_same_v<T, double> || std::isinf(exact) || small_whole) return fmt::format("{}", exact);
  if constexpr (std::is_same_v<T, float>) {
    if (std::string text = fmt::format("{}", value); reads_back_as(text, value)) return text;
  }
  for (int decimals = 0;; ++decimals) {
    const std::string text = fmt::format("{:.{}e}", exact, decimals);
    if (reads_back_as(text, value)) return fmt::format("{}", parse_number(text).value_or(Number()).as_double());
  }
}

}  // namespace

std::string_view name_of(Type type) { return facts_of(type).name; }

std::vector<std::string> type_names() {
  std::vector<std::string> names;
  names.reserve(kTypeFacts.size());
  for (const TypeFacts& facts : kTypeFacts) names.emplace_back(facts.name);
  return names;
}

std::optional<Type> parse_type(std::string_view name) {
  const std::string wanted = lower_case(trim(name));
  for (size_t index = 0; index < kTypeFacts.size(); ++index) {
    const TypeFacts& facts = kTypeFacts.at(index);
    const std::vector<std::string_view> aliases = split(facts.aliases, ',');
    if (wanted == facts.name || std::ranges::count(aliases, wanted) > 0) return static_cast<Type>(index);
  }
  return std::nullopt;
}

size_t size_of(Type type) { return facts_of(type).size; }

bool is_floating(Type type) { return type >= Type::f16; }

bool is_complex(Type type) { return type == Type::c64 || type == Type::c128; }

Type component_of(Type type) {
  if (!is_complex(type)) return type;
  return type == Type::c64 ? Type::f32 : Type::f64;
}

IntegerRange range_of(Type type) {
  if (type == Type::boolean) return {0, 1};
  const Int128 values = Int128{1} << (8 * size_of(type));
  const Int128 least = name_of(type).starts_with('i') ? -values / 2 : 0;
  return {least, least + values - 1};
}

void encode(Type type, Number value, Rounding rounding, std::byte* out) {
  with_component(type, [&]<typename T>(T zero) {
    if constexpr (std::is_integral_v<T>) {
      store_element(out, 0, static_cast<T>(integer_for(type, value, rounding)));
    } else if (value.is_integer()) {
      const Int128 whole = value.as_integer();
      store_element(out, 0, float_from_integer<T>(whole < 0, static_cast<uint64_t>(whole < 0 ? -whole : whole)));
    } else {
      store_element(out, 0, static_cast<T>(value.as_double()));
    }
    if (is_complex(type)) store_element(out, 1, zero);
  });
}

Number decode(Type type, const std::byte* element) {
  return with_component(type, [&]<typename T>(T) {
    if constexpr (std::is_integral_v<T>) {
      return Number::integer(load_element<T>(element));
    } else {
      return Number::real(static_cast<double>(load_element<T>(element)));
    }
  });
}

std::string format_element(Type type, const std::byte* element) {
  return with_component(type, [&]<typename T>(T) {
    if constexpr (std::is_integral_v<T>) {
      return std::to_string(load_element<T>(element));
    } else {
      std::string real = format_float(load_element<T>(element));
      if (!is_complex(type)) return real;
      const std::string imaginary = format_float(load_element<T>(element, 1));
      return fmt::format("{}{}{}j", real, imaginary.starts_with('-') ? "" : "+", imaginary);
    }
  });
}

}  // namespace ptxrun::data
