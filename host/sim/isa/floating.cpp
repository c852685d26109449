#include <cmath>

#include "sim/isa/float_modes.h"

// f32 and f64 arithmetic.
namespace ptxrun::sim {
namespace floating {
namespace {

template <typename T>
T add(T a, T b) {
  return canonical(a + b);
}
template <typename T>
T subtract(T a, T b) {
  return canonical(a - b);
}
template <typename T>
T multiply(T a, T b) {
  return canonical(a * b);
}
template <typename T>
T divide(T a, T b) {
  return canonical(a / b);
}
template <typename T>
T reciprocal(T a) {
  return canonical(T{1} / a);
}
template <typename T>
T root(T a) {
  return canonical(std::sqrt(a));
}
template <typename T>
T magnitude(T a) {
  return std::abs(a);
}
template <typename T>
T negate(T a) {
  return -a;
}
template <typename T>
T with_sign_of(T sign, T value) {
  return std::copysign(value, sign);
}

template <typename T, bool kNegateProduct = false, bool kNegateAddend = false>
T fused(T a, T b, T c) {
  return canonical(std::fma(kNegateProduct ? -a : a, b, kNegateAddend ? -c : c));
}

// A number beats a NaN unless `kSpreadsNan`, and -0 is less than +0.
template <typename T, bool kMost, bool kSpreadsNan>
T extreme(T a, T b) {
  const T if_equal = from_lane<T>(kMost ? to_lane(a) & to_lane(b) : to_lane(a) | to_lane(b));
  const bool takes_b = (kMost ? a < b : b < a) | (kSpreadsNan ? b != b : a != a);
  const T if_unequal = takes_b ? b : a;
  return canonical(a == b ? if_equal : if_unequal);
}

// Approximate instructions are computed in double, which is well within their stated error.
template <typename T>
T reciprocal_root(T a) {
  return canonical(static_cast<T>(1 / std::sqrt(static_cast<double>(a))));
}
float sine(float a) { return canonical(static_cast<float>(std::sin(static_cast<double>(a)))); }
float cosine(float a) { return canonical(static_cast<float>(std::cos(static_cast<double>(a)))); }
float logarithm(float a) { return canonical(static_cast<float>(std::log2(static_cast<double>(a)))); }
float power_of_two(float a) { return canonical(static_cast<float>(std::exp2(static_cast<double>(a)))); }
float hyperbolic_tangent(float a) { return canonical(static_cast<float>(std::tanh(static_cast<double>(a)))); }

// It multiplies by a reciprocal, which is zero for a huge divisor.
float divide_roughly(float a, float b) {
  return canonical(std::abs(b) > 0x1p126F ? a * std::copysign(0.0F, b) : a / b);
}

// The .approx.ftz.f64 forms read and write only the high 32 bits.
template <double (*kFunction)(double)>
double on_high_half(double a) {
  constexpr uint64_t kHigh = 0xFFFFFFFF00000000;
  const double result = std::isnan(a) ? a : kFunction(from_lane<double>(to_lane(a) & kHigh));
  return from_lane<double>((std::isnan(result) ? INT64_MAX : to_lane(result)) & kHigh);
}

// `classes` has a bit for each of: NaN, infinite, subnormal, and the rest. PTX counts zero as normal.
template <typename T>
bool is_in_classes(T a, uint32_t classes) {
  const int found = std::fpclassify(a);
  const unsigned finite = found == FP_SUBNORMAL ? 4 : 8;
  const unsigned number = found == FP_INFINITE ? 2 : finite;
  return (classes & (found == FP_NAN ? 1 : number)) != 0;
}

struct Form {
  Handler handler = nullptr;
  size_t sources = 1;
  std::optional<Rounding> rounding;
  Fusable fusable = Fusable::no;  // If it has no modifier.
  bool may_saturate = false;
};

void emit_form(Decoder& decoder, ptx::Type type, const Form& form) {
  const bool flushes = (type.size == 4 || decoder.instruction().has("approx")) && decoder.take("ftz");
  const bool saturates = form.may_saturate && type.size == 4 && decoder.take("sat");
  decoder.expect_operands(form.sources + 1);
  std::vector<Value> sources;
  for (size_t index = 1; index <= form.sources; ++index) sources.push_back(float_source(decoder, index, type, flushes));
  const Value result = decoder.result(0, type);
  Step& step = decoder.emit(form.handler, {result}, std::move(sources));
  if (form.rounding) set_rounding(step, *form.rounding);
  if (!form.rounding && !flushes && !saturates) step.fusable = form.fusable;
  if (flushes) decoder.emit(flush_handler(type), {result}, {result});
  if (saturates) decoder.emit(saturate_handler(type), {result}, {result});
}

template <typename T>
Form basic_form(Decoder& decoder, std::string_view opcode) {
  const std::optional<Rounding> rounding = take_rounding(decoder);
  if (opcode == "add") return {vectorised<add<T>>(), 2, rounding, Fusable::sum, true};
  if (opcode == "sub") return {vectorised<subtract<T>>(), 2, rounding, Fusable::difference, true};
  if (opcode == "mul") return {vectorised<multiply<T>>(), 2, rounding, Fusable::product, true};
  if (!rounding) decoder.unsupported();
  if (opcode == "div") return {vectorised<divide<T>>(), 2, rounding};
  if (opcode == "rcp") return {vectorised<reciprocal<T>>(), 1, rounding};
  if (opcode == "sqrt") return {per_lane<root<T>>(), 1, rounding};
  if (opcode != "fma" && opcode != "mad") decoder.unsupported();
  return {vectorised<fused<T>>(), 3, rounding, Fusable::no, true};
}

template <typename T>
Form exact_form(Decoder& decoder, std::string_view opcode) {
  if (opcode == "abs") return {vectorised<magnitude<T>>()};
  if (opcode == "neg") return {vectorised<negate<T>>()};
  if (opcode == "copysign") return {vectorised<with_sign_of<T>>(), 2};
  if (opcode != "min" && opcode != "max") return basic_form<T>(decoder, opcode);
  if (decoder.instruction().operands.size() > 3) decoder.unsupported();
  if (sizeof(T) == 4 && decoder.take("NaN")) {
    return {opcode == "max" ? per_lane<extreme<float, true, true>>() : per_lane<extreme<float, false, true>>(), 2};
  }
  return {opcode == "max" ? vectorised<extreme<T, true, false>>() : vectorised<extreme<T, false, false>>(), 2};
}

Form approximate_f32_form(Decoder& decoder, std::string_view opcode) {
  if (opcode == "div") return {per_lane<divide_roughly>(), 2};
  if (opcode == "rcp") return {vectorised<reciprocal<float>>()};
  if (opcode == "sqrt") return {per_lane<root<float>>()};
  if (opcode == "rsqrt") return {per_lane<reciprocal_root<float>>()};
  if (opcode == "sin") return {per_lane<sine>()};
  if (opcode == "cos") return {per_lane<cosine>()};
  if (opcode == "lg2") return {per_lane<logarithm>()};
  if (opcode == "ex2") return {per_lane<power_of_two>()};
  if (opcode != "tanh") decoder.unsupported();
  return {per_lane<hyperbolic_tangent>()};
}

Form approximate_f64_form(Decoder& decoder, std::string_view opcode) {
  const bool flushes = decoder.instruction().has("ftz");
  if (opcode == "rcp" && flushes) return {per_lane<on_high_half<reciprocal<double>>>()};
  if (opcode != "rsqrt") decoder.unsupported();
  return {flushes ? per_lane<on_high_half<reciprocal_root<double>>>() : per_lane<reciprocal_root<double>>()};
}

Form take_form(Decoder& decoder, ptx::Type type) {
  const std::string_view opcode = decoder.instruction().opcode;
  if (type.size == 8)
    return decoder.take("approx") ? approximate_f64_form(decoder, opcode) : exact_form<double>(decoder, opcode);
  if (opcode == "div" && decoder.take("full")) return {vectorised<divide<float>>(), 2};
  return decoder.take("approx") ? approximate_f32_form(decoder, opcode) : exact_form<float>(decoder, opcode);
}

void decode_testp(Decoder& decoder) {
  constexpr std::array kClasses = {1, 2, 4, 8, 4 | 8, 2 | 4 | 8};
  const unsigned test = decoder.require_one_of({"notanumber", "infinite", "subnormal", "normal", "finite", "number"});
  const ptx::Type type = decoder.take_type("f32 f64");
  const Handler handler = for_float(type, []<typename T>(T) { return per_lane<is_in_classes<T>>(); });
  decoder.emit_simple(handler, kPredicate, {type}).sources.push_back(decoder.constant(File::narrow, kClasses[test]));
}

}  // namespace
}  // namespace floating

void decode_float_arithmetic(Decoder& decoder) {
  const ptx::Type type = decoder.take_type("f32 f64");
  floating::emit_form(decoder, type, floating::take_form(decoder, type));
}

Handler fused_handler(File file, bool negate_product, bool negate_addend) {
  const auto choose = [&]<typename T>(T) {
    if (negate_product) return vectorised<floating::fused<T, true, false>>();
    return negate_addend ? vectorised<floating::fused<T, false, true>>() : vectorised<floating::fused<T>>();
  };
  return file == File::wide ? choose(double{}) : choose(float{});
}

void add_float_opcodes(Opcodes& opcodes) {
  for (const char* opcode : {"fma", "rcp", "sqrt", "rsqrt", "sin", "cos", "lg2", "ex2", "tanh", "copysign"}) {
    opcodes[opcode] = decode_float_arithmetic;
  }
  opcodes["testp"] = floating::decode_testp;
}

}  // namespace ptxrun::sim
