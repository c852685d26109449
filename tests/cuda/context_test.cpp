#include "cuda/context.h"

#include <gmock/gmock.h>

#include "sim/simulator.h"
#include "support/refusal.h"

namespace ptxrun::cuda {
namespace {

using testing::HasSubstr;

const Driver& started_simulator() {
  sim::reset();
  check(sim::driver(), sim::driver().Init(0), "starting the simulator");
  return sim::driver();
}

TEST(Handle, ReleasesOnceHoweverItMoves) {
  const Context context(Device(started_simulator(), 0));
  const uint64_t before = sim::live_handles();
  DeviceMemory first = context.allocate(0, "nothing");
  DeviceMemory second = context.allocate(8, "a word");
  EXPECT_EQ(sim::live_handles(), before + 2);
  first = std::move(second);
  EXPECT_EQ(sim::live_handles(), before + 1);
  first = {};
  EXPECT_EQ(sim::live_handles(), before);
}

TEST(Context, NamesWhatDidNotFit) {
  const Context context(Device(started_simulator(), 0));
  EXPECT_THAT(test::refusal_of([&] { context.allocate(uint64_t{1} << 50, "the buffer 'x'"); }),
              HasSubstr("out of device memory: the buffer 'x' needs"));
}

TEST(Device, RefusesAnOrdinalPastTheLast) {
  EXPECT_THAT(test::refusal_of([] { Device(started_simulator(), 1); }), HasSubstr("there is no GPU 1"));
}

TEST(DriverError, BlamesTheKernelTheInputOrTheMachine) {
  const auto status_of = [](CUresult result) { return driver_error(started_simulator(), result, "acting").status(); };
  EXPECT_EQ(status_of(CUDA_ERROR_ILLEGAL_ADDRESS), Status::fault);
  EXPECT_EQ(status_of(CUDA_ERROR_MISALIGNED_ADDRESS), Status::fault);
  EXPECT_EQ(status_of(CUDA_ERROR_ASSERT), Status::fault);
  EXPECT_EQ(status_of(CUDA_ERROR_INVALID_PTX), Status::invalid);
  EXPECT_EQ(status_of(CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES), Status::invalid);
  EXPECT_EQ(status_of(CUDA_ERROR_OUT_OF_MEMORY), Status::error);
}

}  // namespace
}  // namespace ptxrun::cuda
