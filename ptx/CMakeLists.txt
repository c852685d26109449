# The .ptx files are committed, so that an ordinary build needs no CUDA compiler. The `ptx` target makes them again.
find_program(PTXRUN_NVCC nvcc PATHS /usr/local/cuda/bin DOC "The nvcc 12.0 that rebuilds the shipped kernels")
add_custom_target(ptx
  COMMAND ${CMAKE_COMMAND} -DNVCC=${PTXRUN_NVCC} -DSCRATCH=${CMAKE_CURRENT_BINARY_DIR}
          -P ${CMAKE_CURRENT_SOURCE_DIR}/rebuild.cmake
  COMMENT "Rebuilding the shipped kernels"
  VERBATIM)
