#include "sim/exec/launch.h"

#include <atomic>
#include <memory>

#include "base/parallel.h"
#include "sim/exec/block.h"

namespace ptxrun::sim {
namespace {

// About a millisecond of work. A grid that needs less is not worth starting threads for.
constexpr uint64_t kSerialInstructions = 1 << 20;

class GridRun {
 public:
  explicit GridRun(const Launch& launch) : launch_(launch), blocks_(launch.program->order_matters ? 1 : core_count()) {}

  uint64_t run() {
    const uint64_t count = volume(launch_.grid);
    uint64_t first = 0;
    while (first < count && instructions_ < kSerialInstructions) run_block(first++, 0);
    parallel_for(
        count - first, [&](uint64_t index, unsigned worker) { run_block(first + index, worker); },
        static_cast<unsigned>(blocks_.size()));
    return instructions_;
  }

 private:
  void run_block(uint64_t index, unsigned worker) {
    if (blocks_[worker] == nullptr) blocks_[worker] = std::make_unique<Block>(launch_);
    Block& block = *blocks_[worker];
    try {
      block.start(index);
      // Blocks after a faulty one stop, since they may be waiting for it. Earlier ones may yet have the first fault.
      while (!block.finished() && index < first_fault_) block.advance();
    } catch (...) {
      for (uint64_t seen = first_fault_; index < seen && !first_fault_.compare_exchange_weak(seen, index);) continue;
      throw;
    }
    instructions_ += block.instructions();
    if (!block.finished()) blocks_[worker].reset();
  }

  const Launch& launch_;
  std::vector<std::unique_ptr<Block>> blocks_;  // One for each worker.
  std::atomic<uint64_t> instructions_ = 0;
  std::atomic<uint64_t> first_fault_ = UINT64_MAX;
};

}  // namespace

uint64_t run_grid(const Launch& launch) { return GridRun(launch).run(); }

}  // namespace ptxrun::sim
