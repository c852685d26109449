#pragma once

#include <vector>

#include "recorder/program.h"
#include "recorder/snapshots.h"

namespace ptxrun::recorder {

// Turns the program's work into a trace's operations, with the memory that they reach. It waits for the GPU before and
// after each piece of work, and throws what ends the recording.
class Transcript {
 public:
  Transcript(Program& program, const calls::Settings& settings, calls::TraceWriter& trace);

  CUcontext context() const { return context_; }
  // Why the kernel cannot be captured, if it cannot.
  std::optional<calls::Omission> obstacle_to(Kernel& kernel);
  // Before the driver has the work. An operation for each node that does something on the GPU.
  std::vector<std::optional<calls::Operation>>& begin(const Work& work);
  // After the driver has taken it, or has refused it.
  void finish();
  void abandon() { snapshots_.abandon(); }
  uint32_t operation_count() const { return operation_count_; }

 private:
  void find_hidden_tensors(const Node& node);
  calls::Operation describe(const KernelCall& call);
  std::optional<calls::Operation> describe(MemoryCall call);
  calls::Parameter describe(const std::vector<uint8_t>& bytes);
  void wait_for_gpu() const;
  void write_operations();

  Program& program_;
  const calls::Settings& settings_;
  calls::TraceWriter& trace_;
  CUcontext context_ = nullptr;
  ModuleStore modules_;
  Snapshots snapshots_;
  std::vector<std::optional<calls::Operation>> operations_;
  std::vector<MemoryCall> downloads_;
  uint32_t operation_count_ = 0;
  uint64_t argument_bytes_ = 0;
};

}  // namespace ptxrun::recorder
