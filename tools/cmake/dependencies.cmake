find_package(Threads REQUIRED)

# The libraries are used through their headers alone, so that the binary needs only glibc and libstdc++.
find_path(PTXRUN_CUDA_INCLUDE_DIR cudaTypedefs.h PATHS /usr/local/cuda/include REQUIRED)
add_library(cuda_headers INTERFACE)
target_include_directories(cuda_headers SYSTEM INTERFACE ${PTXRUN_CUDA_INCLUDE_DIR})
