#include "sim/isa/families.h"

namespace ptxrun::sim {

void add_video_opcodes(Opcodes& /*opcodes*/) {}

}  // namespace ptxrun::sim
