#include "sim/isa/families.h"

namespace ptxrun::sim {

void add_matrix_opcodes(Opcodes& /*opcodes*/) {}

}  // namespace ptxrun::sim
