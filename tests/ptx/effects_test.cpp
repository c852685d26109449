#include <gmock/gmock.h>

#include "ptx/effects_sample.h"
#include "ptx/sample.h"

namespace ptxrun::ptx {
namespace {

using testing::UnorderedElementsAre;

const std::string kScratch = ".reg .b64 %d<9>; .reg .b32 %r<9>; .reg .pred %p; .reg .f64 %f; .local .b8 frame[64];\n";

// A kernel with its three parameters loaded into %a, %b and %c.
std::string kernel_with(const std::string& body) {
  return ".entry k(.param .u64 a, .param .u64 b, .param .u64 c) { .reg .b64 %a, %b, %c; " + kScratch +
         "ld.param.u64 %a, [a]; ld.param.u64 %b, [b]; ld.param.u64 %c, [c];\n" + body + "}\n";
}

Analysed analyse(const std::string& body, const std::string& before = "") {
  return Analysed({module_of(before + kernel_with(body))});
}

Analysed analyse_struct(const std::string& body) {
  return Analysed({module_of(".entry k(.param .align 64 .b8 s[256]) { " + kScratch + body + "}")});
}

void expect_uses(std::initializer_list<std::pair<const char*, const char*>> rows, const std::string& before = "") {
  for (const auto& [body, expected] : rows) {
    const Analysed kernel = analyse(body, before);
    EXPECT_TRUE(kernel->is_known) << body;
    EXPECT_EQ(kernel.parameters(true), expected) << body;
  }
}

TEST(Effects, FollowArithmetic) {
  expect_uses({
      {"ld.global.u64 %d0, [%a]; st.global.u64 [%b+8], %d0; setp.eq.u64 %p, %c, 0;", "r w! -"},
      {"shl.b64 %d0, %c, 2; add.s64 %d1, %a, %d0; ld.u32 %r0, [%d1]; mad.lo.s64 %d2, %c, 4, %b; st.u32 [%d2], 1;",
       "r w! -"},
      {"ld.u64 %d0, [%a]; shl.b64 %d1, %d0, 2; add.s64 %d2, %b, %d1; st.u32 [%d2], 1;", "r w! -"},
      {"add.s64 %d0, %a, %c; st.u8 [%d0], 1;", "w - w"},
      {"selp.b64 %d0, %a, %b, %p; st.u32 [%d0], 1;", "w w -"},
      {"L: st.u32 [%a], 1; mov.b64 %d0, %a; mov.b64 %a, %b; mov.b64 %b, %d0; @%p bra L;", "w w -"},
      {"shr.u64 %d0, %a, 4; shl.b64 %d1, %d0, 4; add.s64 %d2, %d1, %c; st.u32 [%d2], 1;", "w - w"},
      {"shl.b64 %d0, %a, 8; shr.u64 %d1, %d0, 8; st.u32 [%d1], 1;", "w - -"},
      {"sub.s64 %d0, %a, %b; add.s64 %d1, %b, %d0; st.u32 [%d1], 1;", "w w -"},
      {"mov.b64 {%r0, %r1}, %a; shfl.sync.idx.b32 %r2|%p, %r0, 0, 31, -1; mov.b64 %d0, {%r2, %r1}; st.u32 [%d0], 1;",
       "w - -"},
      {"add.f64 %d0, %a, %a; st.f64 [%b], %d0; cvt.rn.f64.u64 %f, %c;", "- w! rw"},
  });
}

TEST(Effects, ProveAPointerOnlyByItsOwnValue) {
  expect_uses({
      {"cvta.to.global.u64 %d0, %a; add.s64 %d1, %b, %c; cvta.to.global.u64 %d2, %d1;", "-* - -"},
      {"add.s64 %d0, %a, 8; cvta.to.global.u64 %d1, %d0; mov.u64 %b, 0; cvta.to.global.u64 %d2, %b;", "- - -"},
      {"selp.b64 %d0, %a, 0x7f0000000000, %p; st.u32 [%d0], 1;", "w - -"},
  });
  const Analysed kernel({module_of(".entry k(.param .u64 .ptr .global .align 4 x, .param .u32 n, .param .f64 s) {" +
                                   kScratch + "ld.param.u32 %r0, [n]; ld.param.f64 %f, [s]; ld.param.u64 %d0, [x];" +
                                   "st.u32 [%d0], %r0; st.f64 [%d0], %f; }")});
  EXPECT_EQ(kernel.parameters(true), "w!* - -");
  EXPECT_EQ(kernel->parameters[0].whole.stored_at.text(), "st.u32 [%d0], %r0;");
}

TEST(Effects, KnowWhichWayEachInstructionMovesData) {
  expect_uses({
      {"atom.global.add.u32 %r0, [%a], 1; red.global.add.u32 [%b], 1; prefetch.global.L2 [%c];", "rw! rw! r"},
      {"atom.cas.b64 %d0, [%a], %b, %c;", "rw! - rw"},
      {"cp.async.ca.shared.global [%r0], [%a], 16; cp.async.wait_all;", "r - -"},
      {"cp.async.bulk.global.shared::cta.bulk_group [%a], [%r0], 16; cp.async.bulk.prefetch.L2.global [%b], 16;"
       "cp.reduce.async.bulk.global.shared::cta.bulk_group.add.u32 [%c], [%r0], 16;",
       "w! r rw!"},
      {"multimem.ld_reduce.add.u32 %r0, [%a]; multimem.st.u32 [%b], %r0; multimem.red.add.u32 [%c], %r0;", "r w! rw!"},
      {"wmma.load.a.sync.aligned.row.m8n8k4.f64 {%f}, [%a], 8; wmma.store.d.sync.aligned.row.m8n8k4.f64 [%b], {%f,%f};",
       "r w! -"},
      {"tex.1d.v4.s32.s32 {%r0,%r1,%r2,%r3}, [%a, {%r4}]; suld.b.1d.b32.trap {%r5}, [%b, {%r4}];"
       "sust.b.1d.b32.trap [%c, {%r4}], {%r5};",
       "r r w!"},
      {"future.op %d0, [%a], %b;", "rw rw -"},
      {"st.global.u64 [%a], %b; st.shared.u64 [%r0], %c;", "w! rw rw"},
  });
}

TEST(Effects, FollowLocalMemoryUntilItsAddressEscapes) {
  expect_uses({
      {"cvta.local.u64 %d0, frame; st.u64 [%d0], %a; st.u64 [%d0+8], %b; add.u64 %d1, %d0, 8; ld.u64 %d2, [%d1];"
       "st.u32 [%d2], 1;",
       "- w! -"},
      {"st.local.v2.u64 [frame], {%a, %b}; mul.wide.u32 %d0, %r0, 8; add.u64 %d1, frame, %d0;"
       "ld.local.u64 %d2, [%d1]; st.u32 [%d2], 1;",
       "w w -"},
      {"st.local.u64 [frame], %a; cvta.local.u64 %d0, frame; st.global.u64 [%b], %d0;", "rw w! -"},
      {"cvta.local.u64 %d0, frame; selp.b64 %d1, %d0, %b, %p; st.u64 [%d1], %a;", "rw w -"},
      {"ld.param.u64 %d0, [a+8]; st.u32 [%d0], 1;", "rw rw rw"},
  });
}

TEST(Effects, TellFieldsApart) {
  const Analysed fields = analyse_struct(
      "ld.param.v2.u64 {%d0, %d1}, [s]; ld.u32 %r0, [%d0]; st.u32 [%d1], %r0;"
      "mov.u64 %d2, s; ld.param.u64 %d3, [%d2+16]; red.add.u32 [%d3], 1;");
  const ParameterUse& use = fields->parameters[0];
  EXPECT_EQ(letters_of(use.at(0), true), "r");
  EXPECT_EQ(letters_of(use.at(8), true), "w!");
  EXPECT_EQ(letters_of(use.at(16), true), "rw!");
  EXPECT_EQ(letters_of(use.at(24), true), "-");
  EXPECT_EQ(letters_of(use.at(4), true), "rw");

  const Analysed indexed =
      analyse_struct("mov.u64 %d0, s; mad.wide.u32 %d1, %r0, 8, %d0; ld.param.u64 %d2, [%d1]; st.u32 [%d2], 1;");
  EXPECT_EQ(letters_of(indexed->parameters[0].at(40), true), "w");
}

TEST(Effects, ChargeATensorToItsMap) {
  const Analysed kernel = analyse_struct(
      "cvta.param.u64 %d0, s; add.u64 %d1, %d0, 128; prefetch.tensormap [%d1];"
      "cp.async.bulk.tensor.1d.shared::cluster.global.mbarrier::complete_tx::bytes [%r0], [%d0, {%r1}], [%r2];"
      "cp.async.bulk.tensor.1d.global.shared::cta.bulk_group [%d1, {%r1}], [%r0];");
  EXPECT_EQ(letters_of(kernel->parameters[0].at(0)), "r");
  EXPECT_EQ(letters_of(kernel->parameters[0].at(128)), "w");
}

const std::string kFunctions = R"(
.func (.param .b64 out) same(.param .b64 in) { .reg .b64 %v; ld.param.b64 %v, [in]; st.param.b64 [out], %v; }
.func clear(.reg .b64 %v) { st.u32 [%v], 0; }
.func turn(.reg .b64 %u, .reg .b64 %v) { .reg .pred %p; st.u32 [%u], 0; @%p call turn, (%v, %u); }
.extern .func missing(.reg .b64 %v);
.extern .func (.param .b32 n) vprintf(.param .b64 format, .param .b64 values);
)";

TEST(Effects, FollowCalls) {
  expect_uses(
      {
          {"{ .param .b64 i, o; st.param.b64 [i], %a; call (o), same, (i); ld.param.b64 %d0, [o]; }"
           "{ .param .b64 i, o; st.param.b64 [i], %b; call (o), same, (i); ld.param.b64 %d1, [o]; }"
           "ld.u32 %r0, [%d0]; st.u32 [%d1], %r0;",
           "r w! -"},
          {"call clear, (%a); call clear, (%c);", "w! - w!"},
          {"call turn, (%a, %b);", "w w -"},
          {"call missing, (%a);", "rw - -"},
          {"P: .callprototype _ (.reg .b64 _); mov.u64 %d0, clear; call %d0, (%b), P;", "- rw -"},
          {"st.local.u64 [frame], %c; cvta.local.u64 %d0, frame; call (%r0), vprintf, (%a, %d0);", "r - rw"},
      },
      kFunctions);
}

TEST(Effects, ShareCalleesWhenCopiesWouldMultiply) {
  std::string functions = ".func f0(.reg .b64 %v) { st.u32 [%v], 0; }\n";
  for (int level = 1; level <= 100; ++level) {
    const std::string call = "call f" + std::to_string(level - 1) + ", (%v);";
    functions += ".func f" + std::to_string(level) + "(.reg .b64 %v) {" + call + call + "}\n";
  }
  EXPECT_EQ(analyse("call f100, (%b);", functions).parameters(), "- w -");
}

TEST(Effects, ChargeUnknownAddressesToVariablesThatHaveOne) {
  const std::string variables =
      ".global .u32 plain, taken, listed; .const .u32 fixed; .global .u64 list = generic(listed);"
      ".func other() { .reg .b64 %v; mov.u64 %v, taken; }";
  const auto used_by = [&](const std::string& body) { return analyse(body, variables).variables(); };
  EXPECT_THAT(used_by("ld.const.u32 %r0, [fixed]; st.global.u32 [plain], %r0;"),
              UnorderedElementsAre("fixed", "plain:w"));
  EXPECT_THAT(used_by("ld.u64 %d0, [%a]; st.u64 [%b], %d0;"), testing::IsEmpty());
  EXPECT_THAT(used_by("ld.u64 %d0, [%a]; ld.u32 %r0, [%d0];"), UnorderedElementsAre("taken", "listed"));
  EXPECT_THAT(used_by("ld.global.u64 %d0, [list]; st.u32 [%d0], 1;"),
              UnorderedElementsAre("list", "taken:w", "listed:w"));
  EXPECT_THAT(used_by("mov.u64 %d0, plain; st.u64 [%a], %d0;"), UnorderedElementsAre("plain:w"));
  EXPECT_THAT(used_by("cvt.u64.u32 %d0, %r0; cp.async.bulk.global.shared::cta.bulk_group [%d0], [%r1], 16;"),
              UnorderedElementsAre("taken:w", "listed:w"));
}

TEST(Effects, ReachFunctionsThroughTables) {
  const Analysed kernel = analyse("P: .callprototype _ (); ld.global.u64 %d0, [table]; call %d0, P;",
                                  ".global .u32 hits; .func hit() { st.global.u32 [hits], 1; }"
                                  ".global .u64 table[1] = {hit};");
  EXPECT_THAT(kernel.variables(), UnorderedElementsAre("table", "hits:w"));
}

TEST(Effects, CrossModules) {
  const Module user = module_of(".extern .func get(.reg .b64 %v); .extern .global .u32 total;" +
                                kernel_with("call get, (%a); ld.global.u32 %r0, [total];"));
  Module library = module_of(
      ".visible .global .u32 total; .const .u32 spare;"
      ".visible .func get(.reg .b64 %v) { .reg .b32 %r; ld.u32 %r, [%v]; st.global.u32 [total], %r; }");
  const Analysed linked({user, library});
  EXPECT_EQ(linked.parameters(), "r - -");
  EXPECT_THAT(linked.variables(), UnorderedElementsAre("total:w"));
  EXPECT_THAT(linked->undefined, testing::IsEmpty());

  const Analysed alone({user});
  ASSERT_EQ(alone->undefined.size(), 1);
  EXPECT_EQ(alone->undefined[0]->name, "get");

  library.is_machine_code = true;
  const Analysed opaque({user, library});
  EXPECT_FALSE(opaque->is_known);
  EXPECT_EQ(opaque.parameters(), "rw rw rw");
  EXPECT_THAT(opaque.variables(), UnorderedElementsAre("total:w", "spare"));
}

TEST(Effects, KnowNothingOfABodyThatDoesNotParse) {
  const Analysed kernel = analyse("ld.u32 %r0 [[;");
  EXPECT_FALSE(kernel->is_known);
  EXPECT_EQ(letters_of(kernel->parameters[2].at(0)), "rw");
}

TEST(Effects, NoteWhatALaunchNeeds) {
  const std::string shared = kFunctions + ".shared .b8 used[48], unused[16]; .extern .shared .b8 rest[];";
  const Analysed busy = analyse(
      ".shared .u32 own; st.shared.u32 [own], 1; mov.u32 %r0, used; mov.u32 %r1, used; mov.u32 %r2, rest;"
      "griddepcontrol.wait; mov.u32 %r3, %envreg2; call (%r4), vprintf, (%a, 0);",
      shared);
  EXPECT_EQ(busy->static_shared_bytes, 52);
  EXPECT_EQ(busy->dynamic_shared.text(), "rest");
  EXPECT_EQ(busy->grid_sync.text(), "mov.u32 %r3, %envreg2;");
  EXPECT_TRUE(busy->may_print && busy->waits_for_previous_grid);
  EXPECT_THAT(busy->undefined, testing::IsEmpty());

  const Analysed idle = analyse("griddepcontrol.launch_dependents;", shared);
  EXPECT_EQ(idle->static_shared_bytes, 0);
  EXPECT_FALSE(idle->may_print || idle->waits_for_previous_grid || idle->grid_sync.file || idle->dynamic_shared.file);
}

}  // namespace
}  // namespace ptxrun::ptx
