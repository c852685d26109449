#include <gmock/gmock.h>

#include "ptx/module.h"
#include "ptx/sample.h"
#include "support/refusal.h"

namespace ptxrun::ptx {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

std::vector<uint64_t> initial_bits(const std::string& declaration) {
  const Module module = module_of(".global " + declaration + ";");
  std::vector<uint64_t> bits;
  for (const InitialValue& value : parse_initializer(module.variables.at(0))) {
    EXPECT_EQ(value.offset, bits.size() * module.variables[0].type.size);
    bits.push_back(value.bits);
  }
  return bits;
}

std::string initializer_refusal(const std::string& declaration) {
  return test::refusal_of([&] { initial_bits(declaration); });
}

TEST(Initializer, EvaluatesConstantsAsPtxasDoes) {
  const std::vector<std::pair<std::string, int64_t>> constants = {{"0x1F + 017 + 0b11 + 2U", 51},
                                                                  {"1 + 2 * 3 << 1 | 1", 15},
                                                                  {"10 - 3 - 2", 5},
                                                                  {"0x1e+1", 31},
                                                                  {"-7 / 2", -3},
                                                                  {"-7 % 3", 0},
                                                                  {"(-7 % 3) - 5 < 0", 0},
                                                                  {"(1 | 2) - 5 < 0", 1},
                                                                  {"~0 < 0", 0},
                                                                  {"-8 >> 1", -4},
                                                                  {"(.u64)-8 >> 60", 15},
                                                                  {"1 << 65", 2},
                                                                  {"(1 ? -1 : 0U) < 0", 1},
                                                                  {"0 ? 1 : 0 ? 2 : 3", 3},
                                                                  {"-1 < 1U", 0},
                                                                  {"!0 && (0 || 6 & 3 ^ 1)", 1},
                                                                  {"1.5 >= .5", 1},
                                                                  {"WARP_SZ * 2", 64},
                                                                  {"(.s64)0x8000000000000000 / -1", INT64_MIN}};
  for (const auto& [text, value] : constants) {
    EXPECT_THAT(initial_bits(".s64 a = " + text), ElementsAre(static_cast<uint64_t>(value))) << text;
  }
}

TEST(Initializer, StoresWhatPtxasStores) {
  EXPECT_THAT(initial_bits(".f32 a[] = {1.0, 0f7FA00001, -2.5e-1 * 2.0, 1.e0}"),
              ElementsAre(0x3F800000, 0x7FA00001, 0xBF000000, 0x3F800000));
  EXPECT_THAT(initial_bits(".f64 a[] = {1e0, 0f3F800000}"), ElementsAre(0x3FF0000000000000, 0x3F800000));
  EXPECT_THAT(initial_bits(".s8 a[4] = {-1, 0xFF00(0x1234)}"), ElementsAre(0xFF, 0x12));
  EXPECT_THAT(initial_bits(".s32 a[3][2] = {{1}, {3}}"), ElementsAre(1, 3));
  EXPECT_THAT(initial_bits(".v2 .u16 a[2] = {{1, 2}, {3, 4}}"), ElementsAre(1, 2, 3, 4));
  EXPECT_THAT(initial_bits(".u32 a[2] = {}"), ElementsAre());
  EXPECT_THAT(initial_bits(".u32 a"), ElementsAre());
}

TEST(Initializer, ReadsAddresses) {
  const Module module = module_of(".global .u64 a[] = {t, generic(t)+8}; .global .u8 b[] = {0xFF0000(generic(t)+4)};");
  const auto whole = parse_initializer(module.variables.at(0));
  ASSERT_EQ(whole.size(), 2);
  EXPECT_EQ(whole[0].symbol, "t");
  EXPECT_FALSE(whole[0].generic || whole[0].byte);
  EXPECT_TRUE(whole[1].generic);
  EXPECT_EQ(whole[1].bits, 8);
  const InitialValue masked = parse_initializer(module.variables.at(1)).at(0);
  EXPECT_EQ(masked.symbol, "t");
  EXPECT_EQ(masked.byte, 2);
  EXPECT_EQ(masked.bits, 4);
}

TEST(Initializer, RefusesMistakes) {
  EXPECT_THAT(initializer_refusal(".u32 a[1] = {1, 2}"), HasSubstr("4:25: 'a' has more initial values"));
  EXPECT_THAT(initializer_refusal(".u32 a = 1 / 0"), HasSubstr("divides by zero"));
  EXPECT_THAT(initializer_refusal(".u32 a = 09"), HasSubstr("'09' is not a number"));
  EXPECT_THAT(initializer_refusal(".u64 a = 99999999999999999999"), HasSubstr("does not fit"));
  EXPECT_THAT(initializer_refusal(".f32 a = 0f3F80"), HasSubstr("exactly 8 hex digits"));
  EXPECT_THAT(initializer_refusal(".f32 a = 1"), HasSubstr("does not suit the type .f32"));
  EXPECT_THAT(initializer_refusal(".u32 a = 1.5"), HasSubstr("does not suit the type .u32"));
  EXPECT_THAT(initializer_refusal(".f32 a = 1.0 << 2"), HasSubstr("needs integers"));
  EXPECT_THAT(initializer_refusal(".u8 a = 0xF0(t)"), HasSubstr("one whole byte"));
  EXPECT_THAT(initializer_refusal(".u32 a = " + std::string(100000, '(')), HasSubstr("nested too deeply"));
}

}  // namespace
}  // namespace ptxrun::ptx
