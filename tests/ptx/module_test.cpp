#include "ptx/module.h"

#include <gmock/gmock.h>

#include "ptx/sample.h"
#include "support/refusal.h"

namespace ptxrun::ptx {
namespace {

using namespace std::string_literals;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Pair;

std::string file_refusal(const std::string& bytes) {
  return test::refusal_of([&] { read_module("k.ptx", bytes); });
}

TEST(Module, ReadsTheHeader) {
  const Module module = read_module("k.ptx", "// x\n.version 9.1 .target sm_90a, debug .address_size 64");
  EXPECT_EQ(module.version, 91);
  EXPECT_EQ(module.version_span.text(), "9.1");
  EXPECT_EQ(module.target, "sm_90a");
  EXPECT_EQ(module.target_span.line(), 2);
  EXPECT_EQ(module.address_size, 64);
  EXPECT_TRUE(module.functions.empty());

  const Module old =
      read_module("k.ptx", ".version 1.4\n.target sm_10, map_f64_to_f32\n.tex .u32 t;\n.entry k { exit; }");
  EXPECT_EQ(old.version, 14);
  EXPECT_EQ(old.address_size, 0);
  EXPECT_EQ(old.variables.at(0).space, Space::tex);
  EXPECT_FALSE(old.functions.at(0).is_visible);
}

TEST(Module, ReadsParameters) {
  const Module module = module_of(R"(.visible .entry k(.param .u64 .ptr .global .align 16 a,
      .param .u64 .ptr.shared.align 4 b, .param .u64 .ptr .align 1 c, .param .align 8 .b8 d[0x88],
      .param .b8 e[010], .param .f32 f) {})");
  const auto& parameters = module.functions.at(0).parameters;
  ASSERT_EQ(parameters.size(), 6);
  EXPECT_EQ(parameters[0].pointee, Space::global);
  EXPECT_EQ(parameters[0].alignment, 8);
  EXPECT_EQ(parameters[1].pointee, Space::shared);
  EXPECT_EQ(parameters[1].space, Space::param);
  EXPECT_EQ(parameters[2].pointee, Space::generic);
  EXPECT_EQ(parameters[3].size, 136);
  EXPECT_EQ(parameters[3].alignment, 8);
  EXPECT_TRUE(parameters[3].is_array);
  EXPECT_EQ(parameters[4].size, 8);
  EXPECT_EQ(parameters[5].type.kind, Type::Kind::floating);
  EXPECT_EQ(parameters[5].span.line(), 6);
  EXPECT_FALSE(parameters[5].pointee);
}

TEST(Module, ReadsLaunchLimits) {
  const Module module = module_of(R"(.entry k() .maxntid 256 .reqntid 8, 4 .reqnctapercluster 2, 1, 3 .explicitcluster
      .pragma "nounroll"; .setting_of_the_future 1, 2 .maxclusterrank 8 .maxnreg 40 .minnctapersm 2 .blocksareclusters {})");
  const Function& kernel = module.functions.at(0);
  EXPECT_EQ(kernel.max_block, (Dim3{256, 1, 1}));
  EXPECT_EQ(kernel.required_block, (Dim3{8, 4, 1}));
  EXPECT_EQ(kernel.required_cluster, (Dim3{2, 1, 3}));
  EXPECT_TRUE(kernel.explicit_cluster && kernel.blocks_are_clusters);
  EXPECT_EQ(kernel.max_cluster_rank, 8);
  EXPECT_EQ(kernel.max_registers, 40);
  EXPECT_EQ(kernel.min_blocks_per_sm, 2);
}

TEST(Module, KeepsEachFunctionOnce) {
  const Module module = module_of(R"(.func (.param .b32 r) f(.param .b32 x);
      .extern .func stop() .noreturn
      .func (.param .b32 r) g(.param .b32 x);
      .weak .func (.param .b32 r) f(.param .b32 y) { ret; }
      .func (.param .b32 r) f(.param .b32 x);
      .alias g, f;)");
  ASSERT_EQ(module.functions.size(), 3);
  EXPECT_EQ(module.functions[0].body.text(), "{ ret; }");
  EXPECT_EQ(module.functions[0].parameters.at(0).name, "y");
  EXPECT_EQ(module.functions[0].results.at(0).name, "r");
  EXPECT_TRUE(module.functions[0].is_weak);
  EXPECT_FALSE(module.functions[1].is_defined());
  EXPECT_EQ(module.functions[2].alias_of, "f");
  EXPECT_EQ(module.function_index.at("g"), 2);
}

TEST(Module, ReadsVariables) {
  const Module module = module_of(R"(.extern .shared .align 16 .b8 dynamic[];
      .common .global .attribute(.managed, .unified(1, 2)) .v4 .f32 a[2][3], b;
      .const .u16 table[][2] = {{1, 2}, {3, 4}, {5, 6}};
      .global .samplerref s = { filter_mode = nearest };)");
  const auto& variables = module.variables;
  ASSERT_EQ(variables.size(), 5);
  EXPECT_TRUE(variables[0].is_extern && variables[0].is_array);
  EXPECT_EQ(variables[0].size, 0);
  EXPECT_EQ(variables[1].size, 96);
  EXPECT_EQ(variables[2].alignment, 16);
  EXPECT_TRUE(variables[2].is_weak && variables[2].is_visible);
  EXPECT_EQ(variables[3].size, 12);
  EXPECT_EQ(name_of(variables[3].space), "const");
  EXPECT_TRUE(parse_initializer(variables[4]).empty());
}

TEST(Module, DeclaresEachVariableOfARange) {
  const Module module = module_of(".global .u32 a<3>, b;");
  ASSERT_EQ(module.variables.size(), 4);
  EXPECT_EQ(module.variables.at(module.variable_index.at("a2")).size, 4);
  EXPECT_FALSE(module.variable_index.contains("a") || module.variable_index.contains("a3"));
  EXPECT_THAT(file_refusal(kHeader + ".global .u32 a<4000000000>;"), HasSubstr("4:14: 'a' declares too many"));
}

TEST(Module, ReadsOneLineWithAVeryLongName) {
  const std::string name(1500, 'k');
  const Module module = read_module("k.ptx", ".version 8.0 .target sm_80 .entry " + name + "(.param .u32 a){ret;}");
  EXPECT_EQ(module.functions.at(module.function_index.at(name)).parameters.size(), 1);
}

TEST(Module, SkipsBodiesWhateverTheyHold) {
  const Module module = module_of(R"(/* .entry hidden() { */ // .entry hidden() {
#line 7 "a{.cu"
      .entry a() { unknown ?? 1 / 2; // }
        /* } */ .pragma "}//\"; { { } }
# 9 "}.cu" 1
      }
      .section .debug_info { .b8 1, 2 }
      .pragma "nounroll";
      .entry b() {})");
  ASSERT_EQ(module.functions.size(), 2);
  EXPECT_EQ(module.functions[1].name, "b");
}

TEST(Module, ReadsSourcePaths) {
  const Module module =
      module_of(R"(.file 1 "C:\new\" .file 2 "a//é.cu", 17, 5 .file 3 "C:\\caf\303\251" .file 4 "d" "e")");
  EXPECT_THAT(module.source_files,
              ElementsAre(Pair(1, "C:\\new\\"), Pair(2, "a//é.cu"), Pair(3, "C:\\café"), Pair(4, "d/e")));
}

TEST(Module, ReadsFilesAsEditorsSaveThem) {
  const std::string clean = kHeader + ".entry k()\n{ ret; }";
  std::string windows;
  std::string wide = "\xFF\xFE";
  for (const char letter : clean) {
    windows += letter == '\n' ? "\r\n" : std::string(1, letter);
    wide += {letter, '\0'};
  }
  for (const std::string& bytes : {clean, windows, wide, "\xEF\xBB\xBF" + clean, clean + '\0'}) {
    EXPECT_EQ(read_module("k.ptx", bytes).source->text(), clean);
  }
  const Module accented = module_of("// é \xE9\n.entry\xC2\xA0k()\f{}");
  EXPECT_EQ(accented.source->text(), kHeader + "// ?? ?\n.entry  k() {}");
  EXPECT_EQ(accented.functions.at(0).span.line(), 5);
}

TEST(Module, SaysWhatAnotherKindOfFileIs) {
  EXPECT_THAT(file_refusal(""), HasSubstr("'k.ptx' is empty"));
  EXPECT_THAT(file_refusal("\xEF\xBB\xBF \r\n"), HasSubstr("is empty"));
  EXPECT_THAT(file_refusal("// add\nextern \"C\" __global__ void k() {}"), HasSubstr("nvcc -ptx k.ptx"));
  EXPECT_THAT(file_refusal("#include \"kernels.cuh\"\n"), HasSubstr("CUDA C++ source"));
  EXPECT_THAT(file_refusal("; ModuleID = 'a'\ndefine void @k() {}"), HasSubstr("LLVM IR"));
  EXPECT_THAT(file_refusal("BC\xC0\xDE\x35\x14\0\0\5"s), HasSubstr("LLVM bitcode"));
  EXPECT_THAT(file_refusal("version https://git-lfs.github.com/spec/v1\noid sha256:1\n"), HasSubstr("git lfs pull"));
  EXPECT_THAT(file_refusal("\n<!DOCTYPE html><pre>.version 8.0 __global__</pre>"), HasSubstr("an HTML page"));
  EXPECT_THAT(file_refusal("\x93NUMPY\1\0v\0{"s), HasSubstr("binary data"));
  EXPECT_THAT(file_refusal("// __global__ k\n.target sm_80\n"), HasSubstr("k.ptx:2:1: 'k.ptx' is not a PTX module"));
  EXPECT_THAT(file_refusal("// only a comment"), HasSubstr("it has no .version"));
  EXPECT_THAT(file_refusal("Fatbin ptx code:\n" + kHeader), HasSubstr("k.ptx:1:1: PTX must start with .version"));
}

TEST(Module, NamesThePlaceOfAMistake) {
  const std::vector<std::pair<std::string, std::string>> mistakes = {
      {".entry k() {\nret;", "4:12: this '{' is never closed"},
      {".entry k() { /* }", "4:14: this comment is never closed"},
      {".file 1 \"a", "4:9: this string is never closed"},
      {".entry k(.param .u32 a\n", "4:23: expected ',' or ')', but the text ends here"},
      {".entry k(.param .int a) {}", "4:17: '.int' is not a type"},
      {".entry k(.u32 a) {}", "4:15: expected a state space"},
      {".entry k() {}}", "4:14: expected a kernel, a function or a variable, found '}'"},
      {".entry k() {}\n.entry k() {}", "5:8: 'k' is defined twice"},
      {".global .align 3 .b8 a;", "4:16: an alignment must be a power of two"},
      {".global .u64 a[0x4000000000000000];", "4:14: 'a' is too large"},
      {".entry k() .maxntid 4294967296 {}", "4:21: expected a size"},
      {".alias a, b;", "4:8: 'a' is not a declared function"},
      {"#define N 4", "cpp -P"},
      {kHeader, "a file holds one module"}};
  for (const auto& [text, message] : mistakes) EXPECT_THAT(file_refusal(kHeader + text), HasSubstr(message));
  for (const std::string version : {"8", "8.", "x", "8.0e1", ".5", "12345678901.0"}) {
    EXPECT_THAT(file_refusal(".version " + version), HasSubstr("1:10: expected a version"));
  }
  EXPECT_THAT(file_refusal(".version 8.0"), HasSubstr("names no target"));
}

}  // namespace
}  // namespace ptxrun::ptx
