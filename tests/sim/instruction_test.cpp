#include "rig.h"

namespace ptxrun::test {
namespace {

struct Example {
  std::string_view code;  // Leaves its answer in %r1, %d2 or %p1.
  uint64_t answer;
};

void check_examples(std::initializer_list<Example> examples) {
  for (const bool wide_vectors : {false, true}) {
    for (const auto& [code, answer] : examples) {
      std::string body(code);
      if (body.find("%p1") != std::string::npos) body += " selp.u32 %r1, 1, 0, %p1;";
      body += body.find("%d2") != std::string::npos ? " st.u64 [%d1], %d2;" : " st.u32 [%d1], %r1;";
      // One full warp and one partial.
      EXPECT_THAT(Rig({.wide_vectors = wide_vectors}).run(body, 35), testing::Each(answer)) << code;
    }
  }
}

TEST(Instructions, Integers) {
  check_examples({{"mul.hi.s32 %r1, -2, 3;", 0xFFFFFFFF},
                  {"mul.hi.u64 %d2, -1, 16;", 15},
                  {"mul.wide.s16 %r1, -2, 300;", 0xFFFFFDA8},
                  {"mad.wide.s32 %d2, -2, 3, 10;", 4},
                  {"mul24.lo.s32 %r1, 0xFFFFFF, 2;", 0xFFFFFFFE},
                  {"add.sat.s32 %r1, 0x7FFFFFFF, 1;", 0x7FFFFFFF},
                  {"div.s32 %r1, 0x80000000, -1;", 0x80000000},
                  {"div.u32 %r1, 7, 0;", 0xFFFFFFFF},
                  {"rem.s32 %r1, -7, 3;", 0xFFFFFFFF},
                  {"add.cc.u32 %r2, -1, 1; addc.u32 %r1, 5, 0;", 6},
                  {"sub.cc.u32 %r2, 0, 1; subc.u32 %r1, 5, 0;", 4},
                  {"min.s32 %r1, -1, 1;", 0xFFFFFFFF},
                  {"min.u32 %r1, -1, 1;", 1},
                  {"abs.s64 %d2, -9;", 9},
                  {"sad.s32 %r1, -2, 3, 1;", 6},
                  {"add.u16 %h1, 0xFFFF, 2; cvt.u32.u16 %r1, %h1;", 1}});
}

TEST(Instructions, LogicAndBits) {
  check_examples({{"shl.b32 %r1, 1, 32;", 0},
                  {"shr.s32 %r1, -8, 99;", 0xFFFFFFFF},
                  {"shr.u64 %d2, -1, 60;", 15},
                  {"shf.l.wrap.b32 %r1, 0x80000000, 1, 33;", 3},
                  {"lop3.b32 %r1, 0xF0, 0xCC, 0xAA, 0x1A;", 0x1A},
                  {"clz.b64 %r1, 1;", 63},
                  {"popc.b32 %r1, 0xF1;", 5},
                  {"brev.b32 %r1, 1;", 0x80000000},
                  {"bfind.s32 %r1, -5;", 2},
                  {"bfe.s32 %r1, 0xA0, 4, 4;", 0xFFFFFFFA},
                  {"bfi.b32 %r1, 0xFF, 0, 4, 4;", 0xF0},
                  {"prmt.b32 %r1, 0x03020180, 0x07060504, 0x8741;", 0xFF070401},
                  {"prmt.b32.b4e %r1, 0x03020100, 0x07060504, 1;", 0x06070001},
                  {"mov.b64 %d2, {1, 2};", 0x200000001},
                  {"mov.b64 {_, %r1}, 0x500000007;", 5}});
}

TEST(Instructions, Floats) {
  check_examples({{"add.rp.f32 %r1, 1.0, 1e-20;", 0x3F800001},
                  {"add.rn.f32 %r1, 1.0, 1e-20;", 0x3F800000},
                  {"fma.rm.f32 %r1, 1.0, 1.0, -1e-20;", 0x3F7FFFFF},
                  {"div.rz.f32 %r1, 1.0, 3.0;", 0x3EAAAAAA},
                  {"div.rp.f64 %d2, 1.0, 3.0;", 0x3FD5555555555556},
                  {"sqrt.rn.f32 %r1, -1.0;", 0x7FFFFFFF},
                  {"mul.ftz.f32 %r1, 0f80000001, 1.0;", 0x80000000},
                  {"add.sat.f32 %r1, 1.0, 1.0;", 0x3F800000},
                  {"min.f32 %r1, 0f7FC00000, 2.0;", 0x40000000},
                  {"max.NaN.f32 %r1, 2.0, 0f7FC00000;", 0x7FFFFFFF},
                  {"min.f32 %r1, 0f00000000, 0f80000000;", 0x80000000},
                  {"ex2.approx.f32 %r1, 3.0;", 0x41000000},
                  {"copysign.f32 %r1, -1.0, 2.0;", 0xC0000000}});
}

TEST(Instructions, ConversionsAndComparisons) {
  check_examples({{"cvt.rni.s32.f32 %r1, 2.5;", 2},
                  {"cvt.rmi.s32.f32 %r1, -0.5;", 0xFFFFFFFF},
                  {"cvt.rzi.s32.f32 %r1, 1e20;", 0x7FFFFFFF},
                  {"cvt.rzi.u32.f32 %r1, 0f7FC00000;", 0},
                  {"cvt.sat.u8.s32 %r1, 300;", 255},
                  {"cvt.s64.s8 %d2, 0xFE;", 0xFFFFFFFFFFFFFFFE},
                  {"cvt.rz.f32.u32 %r1, 0xFFFFFFFF;", 0x4F7FFFFF},
                  {"cvt.rm.f64.u64 %d2, 0;", 0},
                  {"cvt.rz.f32.f64 %r1, 0.1;", 0x3DCCCCCC},
                  {"setp.ltu.f32 %p1, 0f7FC00000, 1.0;", 1},
                  {"setp.ne.f32 %p1, 0f7FC00000, 1.0;", 0},
                  {"setp.le.s32 %p1, -1, -1;", 1},
                  {"setp.hi.u32 %p1, -1, 1;", 1},
                  {"setp.eq.s32 %p3, 0, 1; setp.gt.and.s32 %p2|%p1, 1, 2, !%p3;", 1},
                  {"set.lt.f32.s32 %r1, 1, 2;", 0x3F800000},
                  {"slct.u32.s32 %r1, 4, 5, -1;", 5},
                  {"testp.subnormal.f32 %p1, 0f00000001;", 1}});
}

// (1 + 2^-12)^2 - 1 keeps its last term only if the product is not rounded.
TEST(Instructions, Contraction) {
  check_examples({{"mul.f32 %r2, 0f3F800800, 0f3F800800; sub.f32 %r1, %r2, 1.0;", 0x3A000400},
                  {"mul.f32 %r2, 0f3F800800, 0f3F800800; sub.f32 %r1, 1.0, %r2;", 0xBA000400},
                  {"mov.b32 %r1, 0f3F800800; mul.f32 %r1, %r1, %r1; add.f32 %r1, %r1, -1.0;", 0x3A000400},
                  {"mul.rn.f32 %r2, 0f3F800800, 0f3F800800; sub.f32 %r1, %r2, 1.0;", 0x3A000000},
                  {"mul.f32 %r2, 0f3F800800, 0f3F800800; sub.f32 %r1, %r2, 1.0; st.u32 [%d1], %r2;", 0x3A000000},
                  {"mul.f32 %r2, 0f3F800800, 0f3F800800; mul.f32 %r3, 0f3F800800, 0f3F800800; sub.f32 %r1, %r2, %r3;",
                   0x33800000}});
}

TEST(Instructions, StateSpaces) {
  check_examples(
      {{".local .align 8 .b8 a[8]; st.local.v2.u32 [a], {%r0, 0x80}; ld.local.s8 %d2, [a+4];", 0xFFFFFFFFFFFFFF80},
       {".shared .u32 s; st.shared.u32 [s], 7; cvta.shared.u64 %d3, s; ld.u32 %r1, [%d3];", 7},
       {".local .u32 a; cvta.local.u64 %d3, a; st.u32 [%d3], %r0; ld.local.u32 %r2, [a]; sub.u32 %r1, %r2, %r0;", 0},
       {".shared .u32 s; cvta.shared.u64 %d3, s; isspacep.shared %p1, %d3;", 1},
       {".reg .v2 .u32 v; mov.v2.u32 v, {3, 4}; st.v2.u32 [%d1], v; ld.u64 %d2, [%d1];", 0x400000003}});
}

TEST(Instructions, VariablesStartWithTheirInitialisers) {
  EXPECT_THAT(Rig().run("ld.global.u64 %d2, [p]; ld.u32 %r1, [%d2+8]; st.u32 [%d1], %r1;", 1,
                        ".const .u32 t[4] = {5, 6, 7}; .global .u64 p = generic(t);"),
              testing::ElementsAre(7));
}

}  // namespace
}  // namespace ptxrun::test
