#include "sim/isa/families.h"

namespace ptxrun::sim {

void add_async_copy_opcodes(Opcodes& /*opcodes*/) {}

}  // namespace ptxrun::sim
