#include <latch>
#include <numeric>
#include <thread>

#include "api/handle.h"

namespace ptxrun::test {
namespace {

void use_own_handle(int number) {
  const std::string factor = "a=" + std::to_string(number);
  const char* steps =
      number % 2 == 0 ? "@" : R"({"upload": "x", "stream": "up"}, @, {"download": "y", "stream": "down"})";
  const Handle handle(affine_spec(R"("expect": {"y": {"formula": "a * x[i] + 1"}}, )", steps), {factor.c_str()});
  ptxrun_set_option(handle, "mode", number % 3 == 0 ? "graph" : "streams");
  ptxrun_set_option(handle, "timer", number < 4 ? "none" : "events");
  for (int turn = 0; turn < 24; ++turn) {
    // The last is large enough for the library's own threads.
    std::vector<float> x(turn == 23 ? 300'000 : 200 + 100 * (turn / 8) + number);
    std::iota(x.begin(), x.end(), static_cast<float>(turn));
    const std::vector<float> y = handle.result_for(x);
    for (float& value : x) value = static_cast<float>(number) * value + 1;
    ASSERT_EQ(y, x) << "thread " << number << ", turn " << turn;
    if (turn == 12) {
      EXPECT_EQ(ptxrun_swap_module(handle, nullptr, "ptx/affine.ptx"), PTXRUN_OK);
    }
  }
  EXPECT_THAT(handle.record(), testing::HasSubstr(R"("params": {"a": )" + std::to_string(number)));
}

TEST(Threads, EightHandlesWorkAtOnce) {
  constexpr int kThreads = 8;
  std::latch together(kThreads);
  std::vector<std::jthread> threads;
  for (int number = 0; number < kThreads; ++number) {
    threads.emplace_back([&together, number] {
      together.arrive_and_wait();
      use_own_handle(number);
    });
  }
}

TEST(Threads, AHandleMayMoveBetweenThreads) {
  const Handle first(affine_spec());
  const Handle second(affine_spec(), {"a=3"});
  for (float value = 0; value < 3; ++value) {
    std::jthread([&] { EXPECT_EQ(first.result_for({value})[0], 2 * value + 1); }).join();
    EXPECT_EQ(second.result_for({value})[0], 3 * value + 1);
    EXPECT_EQ(first.result_for({-value})[0], 1 - 2 * value);
  }
}

}  // namespace
}  // namespace ptxrun::test
