#include "rig.h"

namespace ptxrun::test {

std::string kernel_text(std::string_view body, std::string_view declarations) {
  return ".version 8.0 .target sm_90 .address_size 64 " + std::string(declarations) +
         " .visible .entry k(.param .u64 out) { .reg .pred %p<8>; .reg .b16 %h<8>; .reg .b32 %r<8>; .reg .b64 %d<8>;"
         " ld.param.u64 %d0, [out]; mov.u32 %r0, %tid.x; mad.wide.u32 %d1, %r0, 8, %d0;\n" +
         std::string(body) + "\n}\n";
}

Rig::Rig(const sim::Options& options) {
  sim::reset(options);
  CUcontext context = nullptr;
  EXPECT_EQ(cu.Init(0), CUDA_SUCCESS);
  EXPECT_EQ(cu.DevicePrimaryCtxRetain(&context, 0), CUDA_SUCCESS);
  EXPECT_EQ(cu.CtxSetCurrent(context), CUDA_SUCCESS);
}

CUmodule Rig::load(const std::string& text) const {
  CUmodule module = nullptr;
  std::array<char, 500> log{};
  std::array options = {CU_JIT_ERROR_LOG_BUFFER, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES};
  std::array<void*, 2> values = {log.data(), std::bit_cast<void*>(log.size())};
  cu.simulator->name_next_module("k.ptx");
  EXPECT_EQ(cu.ModuleLoadDataEx(&module, text.c_str(), 2, options.data(), values.data()), CUDA_SUCCESS) << log.data();
  return module;
}

CUfunction Rig::function(const std::string& text, const char* name) const {
  CUfunction kernel = nullptr;
  EXPECT_EQ(cu.ModuleGetFunction(&kernel, load(text), name), CUDA_SUCCESS) << failure();
  return kernel;
}

CUstream Rig::stream() const {
  CUstream stream = nullptr;
  EXPECT_EQ(cu.StreamCreateWithPriority(&stream, CU_STREAM_NON_BLOCKING, 0), CUDA_SUCCESS);
  return stream;
}

CUevent Rig::event() const {
  CUevent event = nullptr;
  EXPECT_EQ(cu.EventCreate(&event, 0), CUDA_SUCCESS);
  return event;
}

CUdeviceptr Rig::upload(std::span<const std::byte> bytes) const {
  CUdeviceptr address = 0;
  EXPECT_EQ(cu.MemAlloc(&address, bytes.size()), CUDA_SUCCESS);
  EXPECT_EQ(cu.MemcpyHtoDAsync(address, bytes.data(), bytes.size(), nullptr), CUDA_SUCCESS);
  EXPECT_EQ(cu.CtxSynchronize(), CUDA_SUCCESS);
  return address;
}

CUresult Rig::launch(CUfunction kernel, Dim3 grid, Dim3 block, std::vector<uint64_t> arguments, unsigned shared) const {
  std::vector<void*> pointers;
  pointers.reserve(arguments.size());
  for (uint64_t& argument : arguments) pointers.push_back(&argument);
  return cu.LaunchKernel(kernel, grid[0], grid[1], grid[2], block[0], block[1], block[2], shared, nullptr,
                         pointers.data(), nullptr);
}

CUdeviceptr Rig::start(std::string_view body, unsigned threads, std::string_view declarations) const {
  const CUdeviceptr out = buffer(std::vector<uint64_t>(threads));
  cu.simulator->name_allocation(out, "out", sizeof(uint64_t));
  EXPECT_EQ(launch(function(kernel_text(body, declarations)), {1, 1, 1}, {threads, 1, 1}, {out}), CUDA_SUCCESS);
  return out;
}

std::vector<uint64_t> Rig::run(std::string_view body, unsigned threads, std::string_view declarations) const {
  return download<uint64_t>(start(body, threads, declarations), threads);
}

std::string Rig::fault_of(std::string_view body, unsigned threads, std::string_view declarations) const {
  start(body, threads, declarations);
  const char* name = "";
  EXPECT_EQ(cu.GetErrorName(cu.CtxSynchronize(), &name), CUDA_SUCCESS);
  return std::string(name) + " " + failure();
}

std::string Rig::failure() const {
  std::string text;
  const auto failure = cu.simulator->last_failure();
  if (!failure) return text;
  for (const Diagnostic& each : failure->diagnostics)
    text += each.file + ":" + std::to_string(each.line) + ": " + each.message + "\n";
  return text;
}

}  // namespace ptxrun::test
