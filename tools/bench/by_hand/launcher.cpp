// The throwaway launchers that ptxrun is held to. Run from the repository's root, as one of:
//   launcher add | launcher launches COUNT REPEATS | launcher pipeline ELEMENTS CHUNKS ROUNDS REPEATS
// The last two print JSON, with times in microseconds.
#include <string_view>

#include "driver.h"

namespace {

// The median time between two events, around work that starts on `first` and ends on `last`.
template <typename Work>
double device_microseconds(int repeats, CUstream first, CUstream last, const Work& work) {
  CUevent start = make_event();
  CUevent end = make_event();
  std::vector<double> times;
  for (int repeat = 0; repeat < repeats; ++repeat) {
    CHECK(cuEventRecord(start, first));
    work();
    CHECK(cuEventRecord(end, last));
    CHECK(cuEventSynchronize(end));
    float milliseconds = 0;
    CHECK(cuEventElapsedTime(&milliseconds, start, end));
    times.push_back(1000.0 * milliseconds);
  }
  return median(times);
}

void add_two_integers() {
  CUfunction add = load_kernel("ptx/add.ptx", "add");
  int values[] = {1, 8, 0};
  const CUdeviceptr device[] = {allocate(sizeof(int)), allocate(sizeof(int)), allocate(sizeof(int))};
  for (int k = 0; k < 2; ++k) CHECK(cuMemcpyHtoD(device[k], &values[k], sizeof(int)));
  launch(add, 1, 1, nullptr, device[0], device[1], device[2], size_t{1});
  CHECK(cuMemcpyDtoH(&values[2], device[2], sizeof(int)));
  require(values[2] == 9, "1 + 8 == 9");
  std::printf("%d\n", values[2]);
}

void small_launches(int count, int repeats) {
  CUfunction affine = load_kernel("ptx/affine.ptx", "affine");
  CUstream stream = make_stream();
  const CUdeviceptr x = allocate(32 * sizeof(float));
  CHECK(cuMemsetD32Async(x, 0, 32, stream));
  const auto loop = [&] {
    for (int k = 0; k < count; ++k) launch(affine, 32, 32, stream, x, x, 1.0F, 1.0F, size_t{32});
  };
  const double streams = device_microseconds(repeats, stream, stream, loop);

  CUgraph graph = nullptr;
  CUgraphExec executable = nullptr;
  const double building = host_microseconds([&] {
    CHECK(cuStreamBeginCapture(stream, CU_STREAM_CAPTURE_MODE_GLOBAL));
    loop();
    CHECK(cuStreamEndCapture(stream, &graph));
    CHECK(cuGraphInstantiateWithFlags(&executable, graph, 0));
    CHECK(cuGraphUpload(executable, stream));
    CHECK(cuStreamSynchronize(stream));
  });
  const double replay = device_microseconds(repeats, stream, stream, [&] { CHECK(cuGraphLaunch(executable, stream)); });

  float total = 0;
  CHECK(cuMemcpyDtoH(&total, x, sizeof total));
  require(total == static_cast<float>(2 * count * repeats), "each launch adds 1");
  std::printf("{\"streams\": %f, \"graph\": %f, \"building\": %f}\n", streams, replay, building);
}

void pipeline(size_t elements, size_t chunks, unsigned rounds, int repeats) {
  CUfunction count_up = load_kernel("ptx/count_up.ptx", "count_up");
  float* host[2] = {};
  for (float*& side : host) CHECK(cuMemHostAlloc(reinterpret_cast<void**>(&side), elements * sizeof(float), 0));
  for (size_t k = 0; k < elements; ++k) host[0][k] = static_cast<float>(k % 1000000);
  const CUdeviceptr x = allocate(elements * sizeof(float));
  const CUdeviceptr y = allocate(elements * sizeof(float));
  CUstream up = make_stream();
  CUstream work = make_stream();
  CUstream down = make_stream();
  CUevent edge = make_event(CU_EVENT_DISABLE_TIMING);
  const auto follow = [&](CUstream follower, CUstream leader) {
    CHECK(cuEventRecord(edge, leader));
    CHECK(cuStreamWaitEvent(follower, edge, 0));
  };
  const double total = device_microseconds(repeats, up, down, [&] {
    for (size_t chunk = 0; chunk < chunks; ++chunk) {
      const size_t begin = chunk * elements / chunks;
      const size_t count = (chunk + 1) * elements / chunks - begin;
      const size_t offset = begin * sizeof(float);
      CHECK(cuMemcpyHtoDAsync(x + offset, host[0] + begin, count * sizeof(float), up));
      follow(work, up);
      launch(count_up, count, 256, work, x + offset, y + offset, rounds, count);
      follow(down, work);
      CHECK(cuMemcpyDtoHAsync(host[1] + begin, y + offset, count * sizeof(float), down));
    }
  });
  for (size_t k = 0; k < elements; ++k)
    require(host[1][k] == host[0][k] + static_cast<float>(rounds), "y == x + rounds");
  std::printf("{\"total\": %f}\n", total);
}

}  // namespace

int main(int count, char** words) {
  const std::string_view job = count > 1 ? words[1] : "";
  const auto number = [&](int index) {
    require(index < count, "reading the arguments");
    return std::atoi(words[index]);
  };
  const Context context;
  if (job == "add") {
    add_two_integers();
  } else if (job == "launches") {
    small_launches(number(2), number(3));
  } else {
    require(job == "pipeline", "reading the arguments");
    pipeline(number(2), number(3), number(4), number(5));
  }
}
