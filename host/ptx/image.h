#pragma once

#include <cstdint>
#include <string>

#include "ptx/module.h"

namespace ptxrun::ptx {

// One file of device code, of any kind that the driver loads or links.
struct Image {
  enum class Kind : uint8_t { ptx, cubin, fatbin, object, library };

  Kind kind = Kind::ptx;
  std::string file;
  std::string binary;  // Empty for PTX, whose text is `declarations.source`.
  // For machine code this is made from its tables: kernels with empty bodies, parameters with sizes but no types,
  // launch bounds and variables. An object or a library declares nothing.
  Module declarations;
};

std::string_view name_of(Image::Kind kind);

// Tells the kind by the content. Of a fatbin, describes the code that a device of this architecture (90 for sm_90)
// would load, or else any of its code.
Image read_image(std::string file, std::string bytes, uint32_t architecture);

}  // namespace ptxrun::ptx
