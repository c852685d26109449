include(${CMAKE_CURRENT_LIST_DIR}/ptxrun-targets.cmake)
