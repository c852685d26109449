#include "sim/isa/families.h"

namespace ptxrun::sim {

void add_cluster_opcodes(Opcodes& /*opcodes*/) {}

void decode_async_store(Decoder& decoder) { decoder.unsupported(); }

}  // namespace ptxrun::sim
