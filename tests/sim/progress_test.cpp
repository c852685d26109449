#include "rig.h"
#include "sim/exec/watchdog.h"

namespace ptxrun::test {
namespace {

using testing::AllOf;
using testing::Each;
using testing::HasSubstr;

constexpr std::string_view kOneMbarrier = ".shared .align 8 .b64 full; .shared .align 16 .b8 tile[16];";

TEST(Progress, ALoopThatRepeatsItselfIsAFault) {
  EXPECT_THAT(Rig().fault_of("setp.ne.u32 %p1, %r0, 37; @%p1 ret;\nspin: ld.volatile.u32 %r1, [%d0]; setp.eq.u32 %p1, "
                             "%r1, 0; @%p1 bra spin;",
                             64),
              HasSubstr("k.ptx:3: kernel k, block (0, 0, 0), thread (37, 0, 0): endless loop"));
  EXPECT_THAT(Rig().fault_of("spin: bar.sync 0; bra spin;", 64), HasSubstr("endless loop"));
  EXPECT_THAT(Rig().fault_of("t: .branchtargets spin; spin: brx.idx %r0, t;"), HasSubstr("endless loop"));
}

TEST(Progress, ALoopThatCountsInMemoryIsNoFault) {
  EXPECT_THAT(Rig().run("again: ld.u32 %r1, [%d0]; add.u32 %r1, %r1, 1; st.u32 [%d0], %r1; setp.lt.u32 %p1, %r1, 30000;"
                        "mov.u32 %r1, 0; @%p1 bra again;"),
              Each(30000));
}

TEST(Progress, ALoopThatNeverRepeatsItselfSpendsTheBudget) {
  sim::set_step_budget(1000);
  EXPECT_THAT(Rig().fault_of("spin: add.u32 %r0, %r0, 2; setp.ne.u32 %p1, %r0, 1;\n@%p1 bra spin;"),
              AllOf(HasSubstr("k.ptx:3:"), HasSubstr("over 1,000 instructions")));
  sim::set_step_budget(sim::kStepBudget);
}

TEST(Progress, AnMbarrierThatLacksBytesIsADeadlock) {
  EXPECT_THAT(
      Rig().fault_of("mbarrier.init.b64 [full], 1; mbarrier.arrive.expect_tx.b64 _, [full], 16;\n"
                     "spin: mbarrier.try_wait.parity.b64 %p1, [full], 0;\n@!%p1 bra spin;",
                     1, kOneMbarrier),
      HasSubstr("k.ptx:3: kernel k, block (0, 0, 0), thread (0, 0, 0): deadlock: it waits here for an mbarrier"));
}

TEST(Progress, AClusterBarrierThatNeverCompletesIsADeadlock) {
  EXPECT_THAT(Rig().fault_of("barrier.cluster.wait;"), HasSubstr("deadlock"));
}

// The first block's long loop spreads the grid over the cores before any block waits.
TEST(Progress, BlocksOnSeveralWorkersMayWaitForLaterOnes) {
  const Rig rig;
  const CUdeviceptr out = rig.buffer(std::vector<uint32_t>(1));
  CUfunction kernel = rig.function(kernel_text(
      "mov.u32 %r1, %ctaid.x; setp.ne.u32 %p1, %r1, 0; @%p1 bra meet;"
      "work: add.u32 %r1, %r1, 1; setp.lt.u32 %p1, %r1, 12000; @%p1 bra work; ret;"
      "meet: red.add.u32 [%d0], 1; spin: ld.volatile.u32 %r1, [%d0]; setp.lt.u32 %p1, %r1, 96; @%p1 bra spin;"));
  ASSERT_EQ(rig.launch(kernel, {4, 1, 1}, {32, 1, 1}, {out}), CUDA_SUCCESS);
  EXPECT_THAT(rig.download<uint32_t>(out, 1), Each(96));
}

TEST(Mbarrier, MisuseIsAFault) {
  const auto fault_of = [](std::string_view body) { return Rig().fault_of(body, 2, kOneMbarrier); };
  EXPECT_THAT(fault_of("mbarrier.arrive.b64 _, [full];"), HasSubstr("not initialised"));
  EXPECT_THAT(fault_of("mbarrier.init.b64 [full], 0;"), HasSubstr("a count of 0"));
  EXPECT_THAT(fault_of("mbarrier.init.b64 [tile+4], 1;"), HasSubstr("misaligned"));
  EXPECT_THAT(fault_of("mbarrier.init.b64 [full+4096], 1;"), HasSubstr("outside"));
  EXPECT_THAT(fault_of("mbarrier.init.b64 [full], 1; mbarrier.arrive.expect_tx.b64 _, [full], 16;"),
              HasSubstr("has room for 0"));
}

TEST(Mbarrier, ABulkCopyLandsOnlyWhenItIsTested) {
  const std::string start =
      "st.shared.u32 [tile], 7; mbarrier.init.b64 [full], 1; mbarrier.arrive.expect_tx.b64 _, [full], 16;"
      "cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [tile], [from], 16, [full];";
  const std::string end = "ld.shared.u32 %r1, [tile]; st.u32 [%d1], %r1;";
  const std::string places = std::string(kOneMbarrier) + ".global .align 16 .u32 from[4] = {9};";
  EXPECT_THAT(Rig().run(start + end, 1, places), Each(7));
  EXPECT_THAT(Rig().run(start + "mbarrier.test_wait.parity.b64 %p1, [full], 0;" + end, 1, places), Each(9));
}

TEST(Occupancy, FollowsThreadsBlocksAndSharedMemory) {
  const Rig rig;
  CUfunction kernel = rig.function(kernel_text(""));
  const auto blocks = [&](int threads, size_t shared) {
    int count = -1;
    EXPECT_EQ(rig.cu.OccupancyMaxActiveBlocksPerMultiprocessor(&count, kernel, threads, shared), CUDA_SUCCESS);
    return count;
  };
  EXPECT_EQ(blocks(32, 0), 32);
  EXPECT_EQ(blocks(257, 0), 7);
  EXPECT_EQ(blocks(32, 49152), 4);
  EXPECT_EQ(blocks(32, 49153), 0);
}

}  // namespace
}  // namespace ptxrun::test
