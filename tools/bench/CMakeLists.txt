add_executable(ptx_reader EXCLUDE_FROM_ALL ptx_reader/main.cpp)
target_link_libraries(ptx_reader PRIVATE ptxrun_ptx)
