#include "rig.h"

namespace ptxrun::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

constexpr std::string_view kCopyPlaces = ".global .align 16 .u32 from[4] = {1, 2, 3, 4}; .shared .align 16 .b8 to[32];";

TEST(AsyncCopy, LandsOnlyWhenItsGroupIsAwaited) {
  EXPECT_THAT(
      Rig().run("st.shared.v2.u32 [to], {7, 7}; cp.async.ca.shared.global [to], [from], 4; cp.async.commit_group;"
                "cp.async.ca.shared.global [to+4], [from+4], 4; cp.async.commit_group; cp.async.wait_group 1;"
                "ld.shared.u64 %d2, [to]; st.u64 [%d1], %d2;",
                1, kCopyPlaces),
      ElementsAre(0x7'00000001));
}

TEST(AsyncCopy, FillsWhatTheSourceLacksWithZeros) {
  const auto copied = [](const std::string& copy) {
    return Rig().run("setp.eq.u32 %p1, %r0, 0; mov.u64 %d3, 0; cp.async.cg.shared.global [to], " + copy +
                         "; cp.async.wait_all; ld.shared.u64 %d2, [to]; st.u64 [%d1], %d2;",
                     1, kCopyPlaces)[0];
  };
  EXPECT_EQ(copied("[from], 16"), 0x2'00000001);
  EXPECT_EQ(copied("[from], 16, !%p1"), 0x2'00000001);
  EXPECT_EQ(copied("[from], 16, 4"), 1);
  EXPECT_EQ(copied("[%d3], 16, 0"), 0);
  EXPECT_EQ(copied("[%d3], 16, %p1"), 0);
}

TEST(AsyncCopy, FaultsAtOnceOnABulkCopyThatNoSharedMemoryHolds) {
  EXPECT_THAT(Rig().fault_of(
                  "mbarrier.init.shared.b64 [to], 1; cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes"
                  " [to+16], [large], 1048576, [to];",
                  1, ".global .align 16 .b8 large[1048576]; .shared .align 16 .b8 to[32];"),
              HasSubstr("copies 1048576 bytes, more than shared memory holds"));
}

TEST(AsyncCopy, NamesItsOwnLineInAFault) {
  EXPECT_THAT(Rig().fault_of("cp.async.cg.shared.global [to+32], [from], 16;\ncp.async.wait_all;", 1, kCopyPlaces),
              HasSubstr("k.ptx:2: kernel k, block (0, 0, 0), thread (0, 0, 0): writes 16 bytes at byte 32 of shared"));
}

}  // namespace
}  // namespace ptxrun::test
