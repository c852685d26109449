# A project of its own, built against an installed ptxrun: cmake -B build [-DCMAKE_PREFIX_PATH=PREFIX]
cmake_minimum_required(VERSION 3.16)
project(ptxrun_example LANGUAGES C)

find_package(ptxrun 0.1 REQUIRED)
add_executable(linked linked.c)
target_link_libraries(linked PRIVATE ptxrun::ptxrun)
