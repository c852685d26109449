#include <fmt/core.h>

#include "rig.h"

namespace ptxrun::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

// `pattern` for each number below `count`, which stands for {0}.
std::string numbered(unsigned count, std::string_view pattern) {
  std::string text;
  for (unsigned number = 0; number < count; ++number) text += fmt::format(fmt::runtime(pattern), number);
  return text;
}

TEST(LargeModule, KeepsMoreLiveRegistersThanItFollows) {
  constexpr unsigned kCount = 1500;
  const std::string body = ".reg .b64 %v<1500>; mov.u64 %d2, 0; mov.u32 %r1, 0; setp.eq.u32 %p1, %r0, 1;" +
                           numbered(kCount, "mov.u64 %v{0}, {0};\n") +
                           "again:" + numbered(kCount, "@%p1 bra skip{0}; add.u64 %d2, %d2, %v{0}; skip{0}:\n") +
                           "add.u32 %r1, %r1, 1; mul.wide.u32 %d3, %r1, 1; setp.lt.u64 %p2, %d3, 2; @%p2 bra again;"
                           "st.u64 [%d1], %d2;";
  EXPECT_THAT(Rig().run(body, 2), ElementsAre(kCount * (kCount - 1), 0));
}

TEST(LargeModule, LinksTabledFunctionsOnlyWhereAPointerIsCalled) {
  const std::string table =
      ".func f() { .shared .b8 large[40000]; st.shared.u8 [large], 1; ret; } .global .u64 table = f;";
  const auto shared_bytes = [&](std::string_view body) {
    const Rig rig;
    int bytes = -1;
    rig.cu.FuncGetAttribute(&bytes, CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES, rig.function(kernel_text(body, table)));
    return bytes;
  };
  EXPECT_EQ(shared_bytes(""), 0);
  EXPECT_EQ(shared_bytes("ld.global.u64 %d2, [table]; type: .callprototype _ (); call %d2, (), type;"), 40000);
}

TEST(LargeModule, RefusesTooManyBranchTargets) {
  const Rig rig;
  const std::string body = "list: .branchtargets to<2001>;" + numbered(2001, "to{0}: brx.idx %r0, list;\n");
  CUfunction kernel = nullptr;
  EXPECT_EQ(rig.cu.ModuleGetFunction(&kernel, rig.load(kernel_text(body)), "k"), CUDA_ERROR_NOT_SUPPORTED);
  EXPECT_THAT(rig.failure(), HasSubstr("indexed branches with over 4,000,000 targets in all"));
}

}  // namespace
}  // namespace ptxrun::test
