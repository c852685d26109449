find_package(Threads REQUIRED)

# The product uses its libraries through their headers alone, so that the binary needs only glibc and libstdc++.
function(find_library_headers)
  file(STRINGS ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/libraries.txt libraries REGEX "^[^#]")
  foreach(library IN LISTS libraries)
    separate_arguments(fields UNIX_COMMAND "${library}")
    list(POP_FRONT fields header package user)
    if(user STREQUAL "tests" AND NOT PTXRUN_TESTS)
      continue()
    endif()
    unset(folder)
    find_path(folder ${header} NO_CACHE)
    if(folder)
      include_directories(SYSTEM ${folder})
    else()
      string(APPEND missing_headers " <${header}>")
      string(APPEND missing_packages " ${package}")
    endif()
  endforeach()
  if(missing_packages)
    message(FATAL_ERROR "Cannot find${missing_headers}. On Debian or Ubuntu, use tools/run or:\n"
                        "  sudo apt-get install${missing_packages}\n"
                        "For libraries installed elsewhere, set CMAKE_PREFIX_PATH.")
  endif()
endfunction()

find_library_headers()
include(${CMAKE_CURRENT_LIST_DIR}/cuda_headers.cmake)
