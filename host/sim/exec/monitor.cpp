#include "sim/exec/monitor.h"

#include "sim/exec/block.h"

namespace ptxrun::sim {

BlockMonitor::BlockMonitor(Block& block) : block_(block), visits_(block.program().segments.size()) {}

void BlockMonitor::start() {}
void BlockMonitor::finish() {}
void BlockMonitor::on_barrier(Mask /*warps*/) {}
void BlockMonitor::on_warp_sync(const Warp& /*warp*/, Mask /*lanes*/) {}
void BlockMonitor::release(const Warp& /*warp*/, Mask /*lanes*/, uint64_t /*object*/) {}
void BlockMonitor::acquire(const Warp& /*warp*/, Mask /*lanes*/, uint64_t /*object*/) {}

}  // namespace ptxrun::sim
