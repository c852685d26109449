#include <fmt/core.h>

#include <array>
#include <numeric>

#include "conformance/fixture.h"

namespace ptxrun::test {
namespace {

template <typename Element>
void expect_fills(const cuda::Context& context, std::string_view type, std::string_view value,
                  const std::vector<Element>& parts) {
  const size_t width = parts.size() * sizeof(Element);
  // Wide elements are filled for 1 MiB and then doubled by copies, of which the last is partial.
  const size_t large = (5 << 19) / width + 3;
  for (const auto& [count, begin, end] :
       {std::array<size_t, 3>{1, 0, 1}, {77, 0, 77}, {77, 3, 70}, {large, 0, large}, {large, 1, large - 2}}) {
    SpecRun run(context, fmt::format(R"("buffers": {{"x": {{"type": "{}", "shape": {}, "fill": 0}}}},
                                        "steps": [{{"fill": "x[{}:{}]", "value": {}}}])",
                                     type, count, begin, end, value));
    std::vector<Element> want(count * parts.size());
    for (size_t i = begin * parts.size(); i < end * parts.size(); ++i) want[i] = parts[i % parts.size()];
    EXPECT_TRUE(run.values<Element>("x") == want) << type << " x[" << begin << ":" << end << "] = " << value;
  }
}

TEST_F(Conformance, FillsElementsOfEveryWidth) {
  expect_fills<uint8_t>(context(), "u8", "171", {171});
  expect_fills<uint16_t>(context(), "f16", "1.5", {0x3E00});
  expect_fills<uint32_t>(context(), "u32", R"("0x01020304")", {0x01020304});
  expect_fills<uint64_t>(context(), "u64", R"("0x0102030405060708")", {0x0102030405060708});
  expect_fills<double>(context(), "c128", "0.1", {0.1, 0});
}

TEST_F(Conformance, FillsElementsThatRepeatAShorterPattern) {
  expect_fills<uint64_t>(context(), "i64", "-1", {UINT64_MAX});
  expect_fills<uint64_t>(context(), "u64", R"("0x0102010201020102")", {0x0102010201020102});
  expect_fills<uint64_t>(context(), "u64", R"("0x0102030401020304")", {0x0102030401020304});
}

TEST_F(Conformance, CopiesLandWhereToSays) {
  SpecRun run(context(), R"(
    "buffers": {"source": {"type": "u32", "values": [1, 2, 3, 4, 5]}, "a": {"type": "u32", "shape": 4},
                "b": {"type": "u32", "shape": 4, "fill": 0}, "result": {"type": "u32", "shape": 5, "fill": 9}},
    "steps": [{"upload": "source[2:]", "to": "a[1:]"}, {"copy": "a[1:3]", "to": "b[2:]"},
              {"download": "b[1:]", "to": "result[:3]"}])");
  EXPECT_EQ(run.values("source"), (Words{1, 2, 3, 4, 5}));
  EXPECT_EQ(run.values("a"), (Words{kUnwrittenWord, 3, 4, 5}));
  EXPECT_EQ(run.values("b"), (Words{0, 0, 3, 4}));
  EXPECT_EQ(run.values("result"), (Words{0, 3, 4, 9, 9}));
}

TEST_F(Conformance, PageableCopiesAreOrderedAndOpenTheGate) {
  SpecRun run(context(), R"(
    "buffers": {"x": {"type": "u32", "shape": 100000, "formula": "i", "host": "pageable"},
                "y": {"type": "u32", "shape": 100000, "host": "pageable"}},
    "streams": ["up", "work", "down"],
    "steps": [{"fill": "y", "value": 1}, {"upload": "x", "stream": "up"},
              {"launch": "mix", "threads": 100000, "block": 256, "args": ["x", "y", 4, 100000], "stream": "work"},
              {"download": "y", "stream": "down"}])");
  Words want(100000);
  std::iota(want.begin(), want.end(), 7);
  EXPECT_TRUE(run.values("y") == want);
  EXPECT_FALSE(run.timing().operations[1].gated);
}

TEST_F(Conformance, UnwrittenMemoryHoldsAllOnes) {
  SpecRun run(context(), R"(
    "buffers": {"unused": {"type": "u32", "shape": 2}, "filled": {"type": "u32", "shape": 2},
                "uploaded": {"type": "u32", "values": [1, 2]}, "downloaded": {"type": "u32", "shape": 2}},
    "steps": [{"fill": "filled[:1]", "value": 1}, {"upload": "uploaded[:1]"},
              {"download": "filled[:1]", "to": "downloaded[:1]"}])");
  EXPECT_EQ(run.values("unused"), Words(2, kUnwrittenWord));
  for (const char* name : {"filled", "uploaded", "downloaded"}) {
    EXPECT_EQ(run.values(name), (Words{1, kUnwrittenWord})) << name;
  }
}

TEST_F(Conformance, LargeInitialDataArrivesWhole) {
  SpecRun run(context(), R"("buffers": {"x": {"type": "u32", "shape": 800001, "formula": "i"}},
                            "steps": [{"fill": "x[:1]", "value": 0}])");
  Words want(800001);
  std::iota(want.begin(), want.end(), 0);
  EXPECT_TRUE(run.values("x") == want);
}

TEST_F(Conformance, EmptyBuffersGoThroughEveryStep) {
  SpecRun run(context(), R"(
    "buffers": {"a": {"type": "u32", "shape": 0}, "b": {"type": "u32", "shape": [3, 0], "fill": 1},
                "x": {"type": "u32", "values": [5]}},
    "steps": [{"upload": "a"}, {"fill": "b", "value": 2}, {"copy": "a", "to": "b"}, {"fill": "x[1:]", "value": 0},
              {"launch": "mix", "grid": 1, "block": 1, "args": ["a", "b", 0, 0]},
              {"launch": "mix", "threads": 0, "block": 1, "args": ["x", "x", 1, 1]}, {"download": "b"}])");
  EXPECT_EQ(run.values("a"), Words());
  EXPECT_EQ(run.values("b"), Words());
  EXPECT_EQ(run.values("x"), Words{5});
}

// The second run saves the initial data on the device, and the third restores it from there.
TEST_F(Conformance, EachRepetitionStartsFromTheInitialData) {
  SpecRun run(context(), R"(
    "buffers": {"x": {"type": "u32", "values": [1, 2]}, "y": {"type": "u32", "values": [10, 20]},
                "round_trip": {"type": "u32", "values": [100, 200]}, "blank": {"type": "u32", "shape": 2}},
    "steps": [{"upload": "round_trip"},
              {"launch": "mix", "grid": 1, "block": 2, "args": [{"in": "x"}, "y", 0, 2]},
              {"launch": "mix", "grid": 1, "block": 2, "args": [{"in": "x"}, "round_trip", 0, 2]},
              {"launch": "mix", "grid": 1, "block": 2, "args": [{"in": "x"}, "blank", 5, 2]},
              {"download": "round_trip"}])");
  for (int repetition = 0; repetition < 4; ++repetition) {
    if (repetition > 0) run.run_again();
    EXPECT_EQ(run.values("y"), (Words{31, 62})) << repetition;
    EXPECT_EQ(run.values("round_trip"), (Words{301, 602})) << repetition;
    EXPECT_EQ(run.values("blank"), (Words{3, 4})) << repetition;
  }
}

TEST_F(Conformance, EachRepetitionStartsFromTheModulesInitialValues) {
  SpecRun run(context(), R"("buffers": {"seen": {"type": "u32", "shape": 2}},
                            "steps": [{"for": "t", "count": 2, "steps": [
                              {"launch": "count", "grid": 1, "block": 1, "args": ["seen[t:t+1]"]}]}])",
              R"(
    .global .u32 counter = 40;
    .global .u32 never_used[4];
    .entry count(.param .u64 out) {
      .reg .b32 %r; .reg .b64 %a;
      atom.global.add.u32 %r, [counter], 1;
      ld.param.u64 %a, [out];
      st.global.u32 [%a], %r;
      ret;
    })");
  for (int repetition = 0; repetition < 3; ++repetition) {
    if (repetition > 0) run.run_again();
    EXPECT_EQ(run.values("seen"), (Words{40, 41})) << repetition;
  }
}

}  // namespace
}  // namespace ptxrun::test
