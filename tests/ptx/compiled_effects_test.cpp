#include <gmock/gmock.h>

#include <algorithm>
#include <fstream>
#include <sstream>

#include "ptx/effects_sample.h"

namespace ptxrun::ptx {
namespace {

// The file's first kernel, unless one is named.
Analysed analyse_file(const std::string& path, std::string_view kernel = {}) {
  std::ostringstream text;
  text << std::ifstream(path).rdbuf();
  const Module module = read_module(path, text.str());
  return Analysed({module},
                  kernel.empty() ? std::ranges::find_if(module.functions, &Function::is_kernel)->name : kernel);
}

TEST(CompiledEffects, InputsOfTheCasesAreOnlyRead) {
  const std::pair<std::string, std::string> rows[] = {{"clang_scan", "r w"},
                                                      {"constant_filter", "r w -"},
                                                      {"debug_calls", "r r w"},
                                                      {"large_shared", "r w -"},
                                                      {"math_library", "r w w -"},
                                                      {"numba_smooth", "- - - - r - - - - - - - - w - - - -"},
                                                      {"reduce", "r rw -"},
                                                      {"struct_argument", "r - w"},
                                                      {"triton_blend", "r r w - - - -"},
                                                      {"triton_mma", "r r w - - -"},
                                                      {"triton_softmax", "r w - - -"},
                                                      {"triton_tma", "r - - - - w - - - - - -"},
                                                      {"triton_wgmma", "r r w - - -"}};
  for (const auto& [name, expected] : rows)
    EXPECT_EQ(analyse_file("tests/cases/" + name + "/kernel.ptx").parameters(), expected) << name;
}

TEST(CompiledEffects, InputsOfTheExamplesAreOnlyRead) {
  const std::pair<std::string, std::string> rows[] = {
      {"add", "r r w -"},          {"affine", "r w - - -"},     {"count_up", "r w - -"}, {"matmul_int", "r r w r"},
      {"matmul_naive", "r r w -"}, {"matmul_tiled", "r r w -"}, {"stencil", "r w -"}};
  for (const auto& [name, expected] : rows)
    EXPECT_EQ(analyse_file("ptx/" + name + ".ptx").parameters(), expected) << name;
}

TEST(CompiledEffects, DebugCodeGivesTheSameAnswers) {
  for (const std::string path : {"tests/ptx/compiled/pointers.ptx", "tests/ptx/compiled/pointers_debug.ptx"}) {
    SCOPED_TRACE(path);
    EXPECT_EQ(analyse_file(path, "through_calls").parameters(), "r w");
    EXPECT_EQ(analyse_file(path, "through_struct").parameters(), "r w");
    EXPECT_EQ(analyse_file(path, "histogram").parameters(), "r rw");
    EXPECT_EQ(analyse_file(path, "through_array").parameters(), "r w w -");
  }
}

}  // namespace
}  // namespace ptxrun::ptx
