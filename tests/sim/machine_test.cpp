#include <atomic>
#include <set>
#include <thread>

#include "rig.h"

namespace ptxrun::test {
namespace {

// What a copy on one stream sees of a fill on another.
uint32_t copied_value(uint64_t seed, bool waits) {
  const Rig rig({.seed = seed});
  const CUdeviceptr words = rig.buffer<uint32_t>({1, 0});
  const std::array streams = {rig.stream(), rig.stream()};
  CUevent filled = rig.event();
  rig.cu.MemsetD32Async(words, 2, 1, streams[0]);
  rig.cu.EventRecord(filled, streams[0]);
  if (waits) rig.cu.StreamWaitEvent(streams[1], filled, 0);
  rig.cu.MemcpyDtoDAsync(words + 4, words, 4, streams[1]);
  rig.cu.CtxSynchronize();
  return rig.download<uint32_t>(words + 4, 1)[0];
}

TEST(Machine, FillsTheWholeTable){
#define EXPECT_FILLED(name, version) EXPECT_NE(sim::driver().name, nullptr) << #name;
    PTXRUN_REQUIRED_DRIVER_FUNCTIONS(EXPECT_FILLED) PTXRUN_OPTIONAL_DRIVER_FUNCTIONS(EXPECT_FILLED)
#undef EXPECT_FILLED
}

TEST(Machine, AMissingWaitShowsForSomeSeeds) {
  std::array<std::set<uint32_t>, 2> seen;
  for (uint64_t seed = 0; seed < 32; ++seed) seen[seed % 2].insert(copied_value(seed / 2, seed % 2 == 1));
  EXPECT_THAT(seen[0], testing::ElementsAre(1, 2));
  EXPECT_THAT(seen[1], testing::ElementsAre(2));
}

TEST(Machine, AGateHoldsWorkUntilAnotherThreadOpensIt) {
  const Rig rig;
  uint32_t* words = nullptr;
  CUdeviceptr mapped = 0;
  ASSERT_EQ(rig.cu.MemHostAlloc(reinterpret_cast<void**>(&words), 8, CU_MEMHOSTALLOC_DEVICEMAP), CUDA_SUCCESS);
  ASSERT_EQ(rig.cu.MemHostGetDevicePointer(&mapped, words, 0), CUDA_SUCCESS);
  words[0] = 0;
  CUstream stream = rig.stream();
  CUevent done = rig.event();
  rig.cu.StreamWaitValue32(stream, mapped, 1, CU_STREAM_WAIT_VALUE_GEQ);
  rig.cu.MemsetD32Async(mapped + 4, 5, 1, stream);
  rig.cu.EventRecord(done, stream);
  float time = -1;
  EXPECT_EQ(rig.cu.EventQuery(done), CUDA_ERROR_NOT_READY);
  EXPECT_EQ(rig.cu.EventElapsedTime(&time, done, done), CUDA_ERROR_NOT_READY);
  EXPECT_EQ(words[1], 0xCDCDCDCD);
  const std::jthread opener([&] { std::atomic_ref(words[0]).store(1); });
  EXPECT_EQ(rig.cu.StreamSynchronize(stream), CUDA_SUCCESS);
  EXPECT_EQ(words[1], 5);
}

TEST(Machine, TimedOperationsNeverInterleave) {
  for (uint64_t seed = 0; seed < 20; ++seed) {
    const Rig rig({.seed = seed});
    const CUdeviceptr word = rig.buffer<uint32_t>({0});
    const std::array events = {rig.event(), rig.event(), rig.event(), rig.event()};
    for (const size_t first : {0, 2}) {
      CUstream stream = rig.stream();
      rig.cu.EventRecord(events[first], stream);
      rig.cu.MemsetD32Async(word, 1, 1, stream);
      rig.cu.EventRecord(events[first + 1], stream);
    }
    rig.cu.CtxSynchronize();
    std::array<float, 2> gaps = {-1, -1};
    rig.cu.EventElapsedTime(gaps.data(), events[1], events[2]);
    rig.cu.EventElapsedTime(&gaps[1], events[3], events[0]);
    EXPECT_GE(std::max(gaps[0], gaps[1]), 0);
  }
}

TEST(Machine, ChecksRangesHandlesAndShapes) {
  const Rig rig;
  const CUdeviceptr words = rig.buffer<uint32_t>({0, 0});
  EXPECT_EQ(rig.cu.MemsetD32Async(words, 0, 3, nullptr), CUDA_ERROR_INVALID_VALUE);
  EXPECT_EQ(rig.cu.MemsetD32Async(words + 2, 0, 1, nullptr), CUDA_ERROR_INVALID_VALUE);
  EXPECT_EQ(rig.cu.MemFree(words + 4), CUDA_ERROR_INVALID_VALUE);
  CUstream stream = rig.stream();
  EXPECT_EQ(rig.cu.StreamDestroy(stream), CUDA_SUCCESS);
  EXPECT_EQ(rig.cu.StreamSynchronize(stream), CUDA_ERROR_INVALID_HANDLE);
  CUfunction kernel = rig.function(kernel_text(""));
  EXPECT_EQ(rig.launch(kernel, {1, 1, 1}, {33, 32, 1}, {words}), CUDA_ERROR_INVALID_VALUE);
  EXPECT_EQ(rig.launch(kernel, {1, 65536, 1}, {1, 1, 1}, {words}), CUDA_ERROR_INVALID_VALUE);
  std::jthread([&] { EXPECT_EQ(rig.cu.CtxSynchronize(), CUDA_ERROR_INVALID_CONTEXT); }).join();
}

TEST(Machine, AFaultIsStickyAndStillLetsHandlesGo) {
  const Rig rig;
  CUevent event = rig.event();
  rig.cu.simulator->tag_next_launch(4);
  rig.fault_of("trap;");
  EXPECT_EQ(rig.cu.EventRecord(event, nullptr), CUDA_ERROR_LAUNCH_FAILED);
  EXPECT_EQ(rig.cu.simulator->last_failure().value().launch, 4);
  const uint64_t handles = sim::live_handles();
  EXPECT_EQ(rig.cu.EventDestroy(event), CUDA_ERROR_LAUNCH_FAILED);
  EXPECT_EQ(sim::live_handles(), handles - 1);
}

TEST(Machine, FailsTheChosenCallOnly) {
  const Rig rig({.failing_call = 4});
  EXPECT_EQ(rig.cu.CtxSynchronize(), CUDA_ERROR_UNKNOWN);
  EXPECT_EQ(rig.cu.CtxSynchronize(), CUDA_SUCCESS);
  EXPECT_EQ(sim::call_count(), 5);
}

TEST(Machine, LogsAModulesMistakeAsPtxasDoes) {
  const Rig rig;
  CUmodule module = nullptr;
  std::array<char, 200> log{};
  std::array options = {CU_JIT_ERROR_LOG_BUFFER, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES};
  std::array<void*, 2> values = {log.data(), std::bit_cast<void*>(log.size())};
  EXPECT_EQ(
      rig.cu.ModuleLoadDataEx(&module, kernel_text("mov.u32 %r1, %r99;").c_str(), 2, options.data(), values.data()),
      CUDA_ERROR_INVALID_PTX);
  EXPECT_THAT(log.data(), testing::StartsWith("ptxas application ptx input, line 2; error   : Unknown symbol '%r99'"));
}

TEST(Machine, RefusesAnInstructionOnlyIfItCanBeReached) {
  const Rig rig;
  EXPECT_THAT(rig.run("st.u32 [%d1], 1; ret; frobnicate; call f;", 1, ".func f() { frobnicate; }"),
              testing::ElementsAre(1));
  for (const std::string mnemonic : {"istypep.texref", "add.relu.s32"}) {
    CUfunction kernel = nullptr;
    EXPECT_EQ(rig.cu.ModuleGetFunction(&kernel, rig.load(kernel_text(mnemonic + " %r1, 1, 2;")), "k"),
              CUDA_ERROR_NOT_SUPPORTED);
    EXPECT_EQ(rig.failure(), "k.ptx:2: the simulator does not support '" + mnemonic + "'\n");
  }
}

}  // namespace
}  // namespace ptxrun::test
