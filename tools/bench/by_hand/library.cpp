// Runs affine.json through libptxrun, in turns with the same work by hand. Run from the repository's root. Prints JSON
// with the median microseconds of one run.
#include <ptxrun.h>

#include <array>
#include <functional>

#include "driver.h"

int main() {
  constexpr int kTurns = 101;
  constexpr int kRunsPerTurn = 50;
  std::array<float, 10> x{};
  std::array<float, 10> y{};

  const Context context;
  CUfunction affine = load_kernel("ptx/affine.ptx", "affine");
  CUstream stream = make_stream();
  const CUdeviceptr device_x = allocate(sizeof x);
  const CUdeviceptr device_y = allocate(sizeof y);
  // ptxrun also marks y as unwritten before each run, which few would do by hand.
  const auto by_hand = [&](bool marks_output) {
    CHECK(cuMemcpyHtoDAsync(device_x, x.data(), sizeof x, stream));
    if (marks_output) CHECK(cuMemsetD8Async(device_y, 0xFF, sizeof y, stream));
    launch(affine, x.size(), 32, stream, device_x, device_y, 2.0F, 1.0F, x.size());
    CHECK(cuMemcpyDtoHAsync(y.data(), device_y, sizeof y, stream));
    CHECK(cuStreamSynchronize(stream));
  };

  ptxrun_handle* handle = nullptr;
  ptxrun_open_file("launch_specs/affine.json", nullptr, "gpu", &handle);
  ptxrun_bind_input(handle, "x", x.data(), sizeof x);
  ptxrun_bind_output(handle, "y", y.data(), sizeof y);
  const auto through_library = [&] {
    if (ptxrun_run(handle) != PTXRUN_OK) require(false, ptxrun_error(handle));
  };

  const std::array<std::function<void()>, 3> ways = {through_library, [&] { by_hand(true); }, [&] { by_hand(false); }};
  std::array<std::vector<double>, ways.size()> times;
  for (size_t turn = 0; turn < kTurns * ways.size(); ++turn) {
    const auto runs = [&] {
      for (int run = 0; run < kRunsPerTurn; ++run) {
        ++x.back();
        ways[turn % ways.size()]();
        require(y.back() == 2 * x.back() + 1, "y == 2 x + 1");
      }
    };
    times[turn % ways.size()].push_back(host_microseconds(runs) / kRunsPerTurn);
  }
  ptxrun_close(handle);
  std::printf("{\"library\": %f, \"same_calls\": %f, \"fewest_calls\": %f}\n", median(times[0]), median(times[1]),
              median(times[2]));
}
