add_executable(ptxrun main.cpp flag_values.cpp)
target_link_libraries(ptxrun PRIVATE ptxrun_app)
target_compile_definitions(ptxrun PRIVATE PTXRUN_VERSION="${PROJECT_VERSION}")
# Parsing flags needs no speed, and CLI11 compiles slowly. But the linker keeps this target's copy of each inline
# function for the whole program, so a release cannot go as low as -O0.
target_compile_options(ptxrun PRIVATE $<IF:$<CONFIG:Debug>,-O0,-O1> $<$<BOOL:${PTXRUN_WERROR}>:-Werror>)

add_subdirectory(bench)
