#include "sim/isa/families.h"

namespace ptxrun::sim {

void add_half_opcodes(Opcodes& /*opcodes*/) {}

}  // namespace ptxrun::sim
