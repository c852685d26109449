#include <bit>

#include "base/diagnostic.h"
#include "ptx/constant.h"
#include "ptx/lexer.h"
#include "ptx/module.h"

namespace ptxrun::ptx {
namespace {

uint64_t stored_bits(const Constant& value, const Type& type) {
  const bool is_real = !value.is_integer() || type.name == "f32" || type.name == "f64";
  if (is_real && type.size == 4 && value.kind != Constant::Kind::f32) {
    return std::bit_cast<uint32_t>(static_cast<float>(value.real()));
  }
  if (is_real && type.size == 8) return std::bit_cast<uint64_t>(value.real());
  return type.size >= 8 ? value.bits : value.bits & ((uint64_t{1} << (8 * type.size)) - 1);
}

class InitializerReader {
 public:
  explicit InitializerReader(const Variable& variable)
      : variable_(variable), lexer_(variable.initializer), lengths_(variable.dimensions) {
    if (variable.vector > 1) lengths_.push_back(variable.vector);
  }

  std::vector<InitialValue> read() {
    read_part(0, 0, variable_.size);
    if (!lexer_.at(Token::Kind::end)) lexer_.fail("';'");
    return std::move(values_);
  }

 private:
  // Fills `size` bytes at `offset`. A short list leaves the rest zero.
  void read_part(size_t level, uint64_t offset, uint64_t size) {
    if (level == lengths_.size()) {
      values_.push_back(read_element());
      values_.back().offset = offset;
      return;
    }
    lexer_.expect("{");
    for (uint64_t index = 0; !lexer_.accept("}"); ++index) {
      if (index > 0 && !lexer_.accept(",")) lexer_.fail("',' or '}'");
      if (index == lengths_[level]) {
        refuse(lexer_.peek().span, in_quotes(variable_.name) + " has more initial values than elements");
      }
      const uint64_t stride = size / lengths_[level];
      read_part(level + 1, offset + index * stride, stride);
    }
  }

  InitialValue read_element() {
    if (is_symbol(lexer_.peek())) return read_address();
    if (lexer_.at(Token::Kind::number) && lexer_.peek_second().text == "(") return read_masked();
    const Span first = lexer_.peek().span;
    const Constant constant = read_constant(lexer_);
    if (!constant.is_integer() && variable_.type.size != 4 && variable_.type.size != 8) {
      refuse(lexer_.since(first), "a floating-point value needs a type of 32 or 64 bits", "write its bits in hex");
    }
    InitialValue value;
    value.bits = stored_bits(constant, variable_.type);
    return value;
  }

  InitialValue read_address() {
    InitialValue value;
    value.symbol = lexer_.take().text;
    value.generic = value.symbol == "generic" && lexer_.accept("(");
    if (value.generic) {
      value.symbol = lexer_.expect(Token::Kind::name, "a variable's name").text;
      lexer_.expect(")");
    }
    value.bits = read_offset(lexer_);
    return value;
  }

  InitialValue read_masked() {
    const Span place = lexer_.peek().span;
    const uint64_t mask = read_integer(lexer_);
    const int shift = std::countr_zero(mask);
    if (mask == 0 || shift % 8 != 0 || mask >> shift != 0xFF) {
      refuse(place, "a mask must select one whole byte", "write 0xFF, 0xFF00 and so on");
    }
    lexer_.expect("(");
    InitialValue value;
    if (is_symbol(lexer_.peek())) {
      value = read_address();
      value.byte = static_cast<uint8_t>(shift / 8);
    } else {
      value.bits = (read_integer(lexer_) & mask) >> shift;
    }
    lexer_.expect(")");
    return value;
  }

  const Variable& variable_;
  Lexer lexer_;
  std::vector<uint64_t> lengths_;  // One for each level of braces.
  std::vector<InitialValue> values_;
};

}  // namespace

std::vector<InitialValue> parse_initializer(const Variable& variable) {
  // The initializer of a texture or a sampler holds settings, not bytes.
  if (variable.initializer.file == nullptr || variable.type.kind == Type::Kind::opaque) return {};
  return InitializerReader(variable).read();
}

}  // namespace ptxrun::ptx
