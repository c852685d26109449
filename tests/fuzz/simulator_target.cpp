#include <array>
#include <cstring>

#include "ptx/module.h"
#include "sim/exec/watchdog.h"
#include "sim/simulator.h"
#include "targets.h"

namespace ptxrun::fuzz {
namespace {

constexpr size_t kMemoryBytes = 128 << 10;
constexpr uint64_t kFuzzedSteps = 2000;
constexpr int kMostKernels = 8;
constexpr unsigned kDynamicShared = 32 << 10;

// Small numbers, which work as indices and counts, among edge values and noise.
std::vector<uint64_t> initial_words() {
  constexpr std::array<uint64_t, 6> kEdges = {0,        UINT64_MAX, uint64_t{1} << 63,
                                              1U << 31, INT64_MAX,  0x7FF00000'7F800000};
  std::vector<uint64_t> words(kMemoryBytes / 16);
  uint64_t noise = 1;
  for (uint64_t& word : words) {
    noise = noise * 6364136223846793005 + 1442695040888963407;
    const uint64_t pick = noise >> 60;
    word = pick < kEdges.size() ? kEdges.at(pick) : pick < 10 ? noise >> 32 & 63 : noise;
  }
  return words;
}

// A fresh simulator with one allocation, whose second half is unwritten. Every pointer points to it.
class Bench {
 public:
  explicit Bench(bool wide_vectors) {
    static const std::vector<uint64_t> words = initial_words();
    sim::reset({.wide_vectors = wide_vectors});
    sim::set_step_budget(kFuzzedSteps);
    CUcontext context = nullptr;
    must(cu_.Init(0));
    must(cu_.DevicePrimaryCtxRetain(&context, 0));
    must(cu_.CtxSetCurrent(context));
    must(cu_.MemAlloc(&memory_, kMemoryBytes));
    cu_.simulator->name_allocation(memory_, "memory", 4);
    cu_.simulator->mark_unwritten(memory_);
    must(cu_.MemcpyHtoDAsync(memory_, words.data(), words.size() * sizeof words[0], nullptr));
  }

  bool load(const std::string& text) {
    return cu_.ModuleLoadDataEx(&module_, text.c_str(), 0, nullptr, nullptr) == CUDA_SUCCESS;
  }

  bool run(const ptx::Function& kernel, bool only_lower) {
    CUfunction function = nullptr;
    if (cu_.ModuleGetFunction(&function, module_, std::string(kernel.name).c_str()) != CUDA_SUCCESS) return false;
    if (only_lower) return false;
    std::vector<std::vector<uint64_t>> arguments;
    std::vector<void*> pointers;
    for (const ptx::Variable& parameter : kernel.parameters)
      pointers.push_back(arguments.emplace_back(argument_for(parameter)).data());
    const Dim3 grid = kernel.required_cluster.value_or(Dim3{2, 1, 1});
    const Dim3 block = kernel.required_block.value_or(kernel.max_block.value_or(Dim3{64, 1, 1}));
    cu_.simulator->tag_next_launch(1);
    cu_.simulator->limit_next_launch({{memory_, kMemoryBytes - 16, true}});
    const bool has_run = cu_.LaunchKernel(function, grid[0], grid[1], grid[2], block[0], block[1], block[2],
                                          kDynamicShared, nullptr, pointers.data(), nullptr) == CUDA_SUCCESS;
    const bool has_finished = cu_.CtxSynchronize() == CUDA_SUCCESS;
    check(has_finished || cu_.simulator->last_failure().has_value(), "a fault is explained");
    cu_.simulator->profile(1);
    cu_.simulator->take_warnings();
    return has_run && has_finished;
  }

 private:
  static void must(CUresult result) { check(result == CUDA_SUCCESS, "the simulator can be set up"); }

  std::vector<uint64_t> argument_for(const ptx::Variable& parameter) const {
    std::vector<uint64_t> words(parameter.size / 8 + 1, parameter.size < 8 ? 64 : memory_);
    if (parameter.size != sizeof(CUtensorMap)) return words;
    constexpr std::array<cuuint64_t, 2> kSizes = {64, 32};
    constexpr std::array<cuuint64_t, 1> kStrides = {256};
    constexpr std::array<cuuint32_t, 2> kBox = {8, 4};
    constexpr std::array<cuuint32_t, 2> kSteps = {1, 1};
    CUtensorMap map;
    must(cu_.TensorMapEncodeTiled(&map, CU_TENSOR_MAP_DATA_TYPE_UINT32, 2, reinterpret_cast<void*>(memory_),
                                  kSizes.data(), kStrides.data(), kBox.data(), kSteps.data(), {},
                                  CU_TENSOR_MAP_SWIZZLE_32B, {}, {}));
    std::memcpy(words.data(), &map, sizeof map);
    return words;
  }

  const cuda::Driver& cu_ = sim::driver();
  CUdeviceptr memory_ = 0;
  CUmodule module_ = nullptr;
};

}  // namespace

bool simulator_target(std::string_view input) {
  const std::string text(input.substr(0, input.find('\0')));
  const ptx::Module module = ptx::read_module("module.ptx", text);
  const auto has = [&](std::string_view word) { return module.source->text().find(word) != std::string::npos; };
  // A loop that reads a clock has no budget.
  const bool may_never_end = (has("%clock") || has("%globaltimer")) && (has("bra") || has("brx") || has("call"));
  Bench bench(input.size() % 2 == 0);
  if (!bench.load(text)) return false;
  int kernels = 0;
  bool have_run = true;
  for (const ptx::Function& function : module.functions) {
    if (function.is_kernel && ++kernels <= kMostKernels) have_run &= bench.run(function, may_never_end);
  }
  return have_run;
}

}  // namespace ptxrun::fuzz
