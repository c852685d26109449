#include "recorder/recorder.h"

#include <cupti.h>
#include <gmock/gmock.h>

#include <filesystem>

#include "base/files/input_file.h"
#include "sim/simulator.h"
#include "support/scratch.h"
#include "support/spec_run.h"

namespace ptxrun::recorder {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::SizeIs;

constexpr uint32_t kCount = 64;
constexpr size_t kBytes = 4 * kCount;

// The simulator, with the little that a capture asks besides.
cuda::Driver capturing_simulator() {
  sim::reset({});
  cuda::Driver driver = sim::driver();
  driver.CtxGetDevice = [](CUdevice* device) { return static_cast<CUresult>(*device = 0); };
  driver.CtxRecordEvent = [](CUcontext, CUevent) { return sim::driver().CtxSynchronize(); };
  driver.FuncGetModule = [](CUmodule*, CUfunction) { return CUDA_SUCCESS; };
  driver.MemGetAddressRange = [](CUdeviceptr*, size_t*, CUdeviceptr) { return CUDA_ERROR_NOT_FOUND; };
  driver.StreamGetFlags = [](CUstream, unsigned*) { return CUDA_SUCCESS; };
  driver.StreamGetPriority = [](CUstream, int*) { return CUDA_SUCCESS; };
  // It has no legacy stream.
  driver.MemcpyDtoHAsync = [](void* to, CUdeviceptr from, size_t bytes, CUstream) {
    CUstream own = nullptr;
    sim::driver().StreamCreateWithPriority(&own, CU_STREAM_NON_BLOCKING, 0);
    sim::driver().MemcpyDtoHAsync(to, from, bytes, own);
    sim::driver().StreamSynchronize(own);
    return sim::driver().StreamDestroy(own);
  };
  driver.StreamSynchronize = [](CUstream) { return sim::driver().CtxSynchronize(); };
  return driver;
}

// Plays a program, and CUPTI around its calls.
class RecorderTest : public testing::Test {
 protected:
  void SetUp() override {
    CUcontext context = nullptr;
    driver.Init(0);
    driver.DevicePrimaryCtxRetain(&context, 0);
    driver.CtxSetCurrent(context);
    for (CUstream& stream : streams) driver.StreamCreateWithPriority(&stream, CU_STREAM_NON_BLOCKING, 0);
    const std::string ptx = ".version 8.0\n.target sm_90\n.address_size 64\n" + std::string(test::kMixKernel);
    CUmodule module = nullptr;
    call("cuModuleLoadData", cuModuleLoadData_params{&module, ptx.c_str()},
         [&] { return driver.ModuleLoadDataEx(&module, ptx.c_str(), 0, nullptr, nullptr); });
    call("cuModuleGetFunction", cuModuleGetFunction_params{&mix_, module, "mix"},
         [&] { return driver.ModuleGetFunction(&mix_, module, "mix"); });
  }

  void call(
      std::string_view name, const auto& arguments,
      const std::function<CUresult()>& perform = [] { return CUDA_SUCCESS; }) {
    const Hook hook = hook_for(name).value();
    recorder.enter(hook, &arguments);
    const CUresult result = perform();
    EXPECT_EQ(result, CUDA_SUCCESS) << name;
    recorder.leave(hook, &arguments, result);
  }

  void record(calls::Settings settings = {}) {
    settings.folder = scratch_.folder();
    recorder.begin_recording(settings);
  }

  CUdeviceptr allocate(uint32_t value, size_t bytes = kBytes) {
    CUdeviceptr address = 0;
    call("cuMemAlloc_v2", cuMemAlloc_v2_params{&address, bytes}, [&] { return driver.MemAlloc(&address, bytes); });
    driver.MemsetD32Async(address, value, bytes / 4, streams[0]);
    driver.CtxSynchronize();
    return address;
  }

  void mix(CUdeviceptr in, CUdeviceptr out, size_t stream = 0) {
    uint32_t k = 1;
    uint32_t n = kCount;
    std::array<void*, 4> arguments = {&in, &out, &k, &n};
    call("cuLaunchKernel", cuLaunchKernel_params{mix_, 1, 1, 1, kCount, 1, 1, 0, streams[stream], arguments.data()},
         [&] {
           return driver.LaunchKernel(mix_, 1, 1, 1, kCount, 1, 1, 0, streams[stream], arguments.data(), nullptr);
         });
  }

  calls::Trace trace() const {
    return calls::read_trace(std::filesystem::directory_iterator(scratch_.folder())->path());
  }

  static uint32_t word_at(const calls::Trace& trace, uint64_t offset) {
    uint32_t word = 0;
    InputFile(trace.folder + "/" + calls::kDataFile).read(offset, std::as_writable_bytes(std::span(&word, 1)));
    return word;
  }

  cuda::Driver driver = capturing_simulator();
  Recorder recorder{driver};
  std::array<CUstream, 2> streams{};

 private:
  test::Scratch scratch_;
  CUfunction mix_ = nullptr;
};

TEST_F(RecorderTest, SavesMemoryBeforeAndAfterALaunch) {
  record();
  const CUdeviceptr in = allocate(5, 2 * kBytes);
  mix(in + kBytes, allocate(2));
  const calls::Trace saved = trace();
  ASSERT_THAT(saved.omissions, IsEmpty());
  ASSERT_THAT(saved.operations, SizeIs(1));
  EXPECT_EQ(saved.operations[0].launch.parameters[0].addresses.at(0).target.offset, kBytes);
  ASSERT_THAT(saved.changes, SizeIs(1));
  EXPECT_EQ(word_at(saved, saved.blocks.at(saved.changes[0].block).data), 2);
  EXPECT_EQ(word_at(saved, saved.changes[0].data), 3 * 2 + 5 + 1);
}

TEST_F(RecorderTest, ChoosesByNameAndPosition) {
  record({.kernel = "^m.x$", .skip = 1, .count = 2});
  const CUdeviceptr in = allocate(0);
  const CUdeviceptr out = allocate(0);
  for (int turn = 0; turn < 4; ++turn) mix(in, out);
  const calls::Trace saved = trace();
  EXPECT_THAT(saved.operations, SizeIs(2));
  EXPECT_EQ(word_at(saved, saved.blocks.at(1).data), 1);
  EXPECT_EQ(word_at(saved, saved.changes.back().data), 13);
}

TEST_F(RecorderTest, MemoryThatChangedUnseenBecomesANewBlock) {
  record();
  const CUdeviceptr in = allocate(0);
  const CUdeviceptr out = allocate(0);
  mix(in, out);
  driver.MemsetD32Async(in, 9, kCount, streams[0]);
  mix(in, out);
  const calls::Trace saved = trace();
  ASSERT_THAT(saved.blocks, SizeIs(3));
  EXPECT_EQ(saved.blocks[2].replaces, 0);
  EXPECT_EQ(saved.blocks[2].operation, 1);
}

TEST_F(RecorderTest, FollowsEventsAndTheHost) {
  record();
  const CUdeviceptr x = allocate(0);
  auto* event = reinterpret_cast<CUevent>(8);
  mix(x, x, 0);
  call("cuEventRecord", cuEventRecord_params{event, streams[0]});
  mix(x, x, 0);
  mix(x, x, 1);
  call("cuStreamWaitEvent_ptsz", cuStreamWaitEvent_params{streams[1], event});
  mix(x, x, 1);
  call("cuStreamSynchronize", cuStreamSynchronize_params{streams[0]});
  mix(x, x, 1);
  const std::vector<calls::Operation> operations = trace().operations;
  EXPECT_THAT(operations.at(2).follows, IsEmpty());
  EXPECT_THAT(operations.at(3).follows, ElementsAre(1, 3));
  EXPECT_THAT(operations.at(4).follows, ElementsAre(2, 4));
}

TEST_F(RecorderTest, CutsASegmentIntoItsTensors) {
  record();
  const CUdeviceptr segment = allocate(0, 16 * kBytes);
  for (const int slot : {2, 3, 9}) recorder.note_tensor(segment + slot * kBytes, kBytes);
  mix(segment + 2 * kBytes, segment + 3 * kBytes);
  const calls::Trace saved = trace();
  ASSERT_THAT(saved.blocks, SizeIs(2));
  EXPECT_EQ(saved.blocks[0].bytes + saved.blocks[1].bytes, 2 * kBytes);
}

TEST_F(RecorderTest, AnArgumentBetweenTensorsMakesOneBlockOfTheSegmentForEarlierArgumentsToo) {
  record();
  const CUdeviceptr segment = allocate(0, 16 * kBytes);
  recorder.note_tensor(segment + 2 * kBytes, kBytes);
  mix(segment + 2 * kBytes, segment + 5 * kBytes);
  const calls::Trace saved = trace();
  ASSERT_THAT(saved.blocks, SizeIs(1));
  EXPECT_EQ(saved.operations.at(0).launch.parameters[0].addresses.at(0).target.offset, 2 * kBytes);
}

TEST_F(RecorderTest, NamesTheBlocksThatOnlyAddressesInMemoryLeadTo) {
  record();
  const CUdeviceptr target = allocate(0);
  const CUdeviceptr table = allocate(0);
  driver.MemcpyHtoDAsync(table, &target, sizeof target, streams[0]);
  mix(table, allocate(0));
  EXPECT_THAT(trace().operations.at(0).launch.indirect_blocks, ElementsAre(2));
}

TEST_F(RecorderTest, HalfOfAnAddressStillCountsAsOne) {
  record();
  const CUdeviceptr table = allocate(0, 2 * kBytes);
  for (const size_t at : {kBytes - 8, kBytes}) driver.MemcpyHtoDAsync(table + at, &table, sizeof table, streams[0]);
  mix(allocate(0x7000'0000), table + 4);
  EXPECT_THAT(trace().changes.at(0).address_offsets, ElementsAre(kBytes));
}

TEST_F(RecorderTest, StopsAtTheSizeLimitAndLetsTheProgramGoOn) {
  record({.most_bytes = 3 * kBytes});
  const CUdeviceptr x = allocate(0);
  mix(x, x);
  mix(allocate(0, 4 * kBytes), x);
  mix(x, x);
  const calls::Trace saved = trace();
  EXPECT_THAT(saved.operations, SizeIs(1));
  ASSERT_THAT(saved.omissions, SizeIs(1));
  EXPECT_THAT(saved.omissions[0].hint, HasSubstr("--max-size"));
}

TEST_F(RecorderTest, NamesACallThatNoSpecCanRepeat) {
  record();
  call("cuMemcpyHtoAAsync_v2_ptsz", 0);
  EXPECT_THAT(trace().omissions.at(0).message, HasSubstr("cuMemcpyHtoAAsync_v2 are left out"));
}

TEST(Ordering, TheLegacyStreamMeetsOnlyBlockingStreams) {
  Ordering ordering;
  const uint32_t legacy = ordering.add_stream(Ordering::Kind::legacy);
  const uint32_t blocking = ordering.add_stream(Ordering::Kind::blocking);
  const uint32_t independent = ordering.add_stream(Ordering::Kind::independent);
  const uint32_t other = ordering.add_stream(Ordering::Kind::blocking);
  ordering.note_operation(blocking, 0);
  ordering.note_operation(independent, 1);
  EXPECT_THAT(ordering.submit(other), IsEmpty());
  EXPECT_THAT(ordering.submit(legacy), ElementsAre(0, 1));
  EXPECT_THAT(ordering.submit(other), ElementsAre(0, 1));
  EXPECT_THAT(ordering.submit(independent), ElementsAre(0, 0, 2));
}

TEST(AddressSpace, JoinsAndCutsMappings) {
  constexpr uint64_t kBase = uint64_t{3} << 32;
  const cuda::Driver none;
  AddressSpace space(none);
  for (const uint64_t page : {0, 2, 1}) space.add({kBase + 100 * page, 100, Extent::Kind::mapping});
  EXPECT_EQ(space.find(kBase + 250, AddressSpace::Source::data)->bytes, 300);
  space.remove_range(kBase + 100, kBase + 200);
  EXPECT_EQ(space.find(kBase + 150, AddressSpace::Source::data), nullptr);
  EXPECT_EQ(space.find(kBase + 250, AddressSpace::Source::data)->address, kBase + 200);
  EXPECT_EQ(space.find(kBase + 100, AddressSpace::Source::data)->address, kBase) << "the end of an array";
}

}  // namespace
}  // namespace ptxrun::recorder
