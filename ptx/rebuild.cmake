# Compiles each .cu beside this script with NVCC into the folder SCRATCH, and replaces the results if all is well.
cmake_minimum_required(VERSION 3.25)

set(newest_isa 8.0)  # What every CUDA 12 driver loads.
set(architecture compute_50)  # The oldest that CUDA 12 knows, so that every GPU loads the result.
# The sources that need other flags.
set(cluster_rotate_flags -arch=compute_90)
set(early_start_flags -arch=compute_90)
set(grid_total_flags -arch=compute_60)
set(link_caller_flags -arch=${architecture} -rdc=true)
set(link_library_flags ${link_caller_flags})
string(CONCAT remedy
  "The shipped kernels are made with nvcc 12.0, which conda-forge has:\n"
  "  micromamba create -p ~/nvcc-12.0 -c conda-forge cuda-nvcc-impl=12.0 cuda-version=12.0\n"
  "  cmake -B build -DPTXRUN_NVCC=$HOME/nvcc-12.0/bin/nvcc\n"
  "  cmake --build build --target ptx")

# The ISA is read from an empty file, since a newer nvcc rejects the architecture before it writes anything.
file(WRITE ${SCRATCH}/probe.cu "")
execute_process(COMMAND ${NVCC} --ptx probe.cu WORKING_DIRECTORY ${SCRATCH} RESULT_VARIABLE failure)
if(failure)
  message(FATAL_ERROR "Cannot compile with ${NVCC} (${failure}).\n${remedy}")
endif()
file(STRINGS ${SCRATCH}/probe.ptx version_line REGEX "^\\.version ")
string(REGEX MATCH "[0-9.]+$" isa "${version_line}")
if(NOT isa VERSION_LESS_EQUAL newest_isa)
  message(FATAL_ERROR "${NVCC} writes PTX ISA ${isa}, but a CUDA 12.0 driver loads at most ${newest_isa}.\n${remedy}")
endif()

file(GLOB sources RELATIVE ${CMAKE_CURRENT_LIST_DIR} ${CMAKE_CURRENT_LIST_DIR}/*.cu)
foreach(source IN LISTS sources)
  cmake_path(GET source STEM name)
  if(NOT DEFINED ${name}_flags)
    set(${name}_flags -arch=${architecture})
  endif()
  execute_process(COMMAND ${NVCC} --ptx ${${name}_flags} ${source} -o ${SCRATCH}/${name}.ptx
                  WORKING_DIRECTORY ${CMAKE_CURRENT_LIST_DIR} COMMAND_ERROR_IS_FATAL ANY)
  list(APPEND results ${SCRATCH}/${name}.ptx)
endforeach()
execute_process(COMMAND ${NVCC} --cubin -arch=sm_90 affine.cu -o ${SCRATCH}/affine_sm90.cubin
                WORKING_DIRECTORY ${CMAKE_CURRENT_LIST_DIR} COMMAND_ERROR_IS_FATAL ANY)
file(COPY ${results} ${SCRATCH}/affine_sm90.cubin DESTINATION ${CMAKE_CURRENT_LIST_DIR})
