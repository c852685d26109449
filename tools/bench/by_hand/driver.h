#pragma once

// What a plain Driver API program does for itself. It shares no code with ptxrun.

#include <cuda.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <vector>

#define CHECK(call) require((call) == CUDA_SUCCESS, #call)

inline void require(bool holds, const char* what) {
  if (holds) return;
  std::fprintf(stderr, "failed: %s\n", what);
  std::exit(1);
}

// GPU 0's primary context, released at the end.
struct Context {
  Context() {
    CUcontext context = nullptr;
    CHECK(cuInit(0));
    CHECK(cuDeviceGet(&device, 0));
    CHECK(cuDevicePrimaryCtxRetain(&context, device));
    CHECK(cuCtxSetCurrent(context));
  }
  ~Context() { cuDevicePrimaryCtxRelease(device); }

  CUdevice device = 0;
};

inline CUfunction load_kernel(const char* file, const char* name) {
  CUmodule module = nullptr;
  CUfunction kernel = nullptr;
  CHECK(cuModuleLoad(&module, file));
  CHECK(cuModuleGetFunction(&kernel, module, name));
  return kernel;
}

inline CUdeviceptr allocate(size_t bytes) {
  CUdeviceptr address = 0;
  CHECK(cuMemAlloc(&address, bytes));
  return address;
}

inline CUstream make_stream() {
  CUstream stream = nullptr;
  CHECK(cuStreamCreate(&stream, CU_STREAM_NON_BLOCKING));
  return stream;
}

inline CUevent make_event(unsigned flags = CU_EVENT_DEFAULT) {
  CUevent event = nullptr;
  CHECK(cuEventCreate(&event, flags));
  return event;
}

template <typename... Arguments>
void launch(CUfunction kernel, size_t threads, unsigned block, CUstream stream, Arguments... arguments) {
  void* pointers[] = {&arguments...};
  const auto grid = static_cast<unsigned>((threads + block - 1) / block);
  CHECK(cuLaunchKernel(kernel, grid, 1, 1, block, 1, 1, 0, stream, pointers, nullptr));
}

template <typename Work>
double host_microseconds(const Work& work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double, std::micro>(std::chrono::steady_clock::now() - start).count();
}

inline double median(std::vector<double> values) {
  std::sort(values.begin(), values.end());
  return values[values.size() / 2];
}
