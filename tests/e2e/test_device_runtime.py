"""The simulator's stack, heap and printf, and the memory instructions that compilers seldom emit."""

import pytest
from inline import DIRECTIVES, spec_storing, storing

pytestmark = pytest.mark.simulator

DECLARATIONS = """
.extern .func (.param .b64 r) malloc(.param .b64 size);
.extern .func free(.param .b64 at);
.extern .func (.param .b32 r) vprintf(.param .b64 text, .param .b64 arguments);
.func endless() { call endless; }
.global .align 128 .u32 table[32] = {10, 11, 12, 13};
.const .u32 fixed;
.global .b8 store_count[] = {37, 110, 0}, string[] = {37, 115, 0}, unended[] = {65, 65};
"""
MALLOC = "call (%a), malloc, (24);"
SAVE = ".local .align 8 .b64 list; mov.u64 %a, unended; st.local.b64 [list], %a; cvta.local.u64 %b, list;"


def run(ptxrun, folder, body, value=0):
    registers = ".reg .b64 %a, %b; .reg .b32 %v; .reg .pred %p; .reg .b128 %q; mov.b32 %v, 0;"
    module = DIRECTIVES.replace("8.0", "8.3") + DECLARATIONS + storing("%v", before=registers + body)
    return ptxrun(spec_storing(folder, module, value))


@pytest.mark.parametrize(
    ("body", "value"),
    [
        ("mov.b32 %v, 2; ld.global.u32 %v, table[%v+1];", 13),
        ("mov.b64 %b, 1; mov.u64 %a, table[%b]; ld.global.u32 %v, [%a];", 11),
        ("ld.global.b128 %q, [table]; mov.b128 {_, _, %v, _}, %q;", 12),
        ("mov.b128 %q, {%v, %v, %v, %v}; st.global.b128 [table], %q; ld.global.u32 %v, [table+12];", 0),
        ("cvta.const.u64 %a, fixed; isspacep.const %p, %a; selp.u32 %v, 1, 2, %p;", 1),
        ("cvta.const.u64 %a, fixed; isspacep.global %p, %a; selp.u32 %v, 1, 2, %p;", 2),
        (
            "stacksave.u64 %a; alloca.u64 %b, 99; stackrestore.u64 %a; stacksave.u64 %b; sub.u64 %a, %a, %b; "
            "cvt.u32.u64 %v, %a;",
            0,
        ),
        ("call (%a), malloc, (9000000); setp.eq.u64 %p, %a, 0; selp.u32 %v, 1, 2, %p; call free, (%a);", 1),
        (
            "createpolicy.fractional.L2::evict_last.L2::evict_first.b64 %a, 0.5; fence.proxy.async.global; "
            "applypriority.global.L2::evict_normal [table], 128; ld.global.L2::cache_hint.u32 %v, [table], %a;",
            10,
        ),
        ("discard.global.L2 [table], 128; ld.global.u32 %v, [table];", 0xCDCDCDCD),
    ],
)
def test_a_form_gives_its_value(ptxrun, tmp_path, body, value):
    run(ptxrun, tmp_path, body, value).assert_passed()


@pytest.mark.parametrize(
    ("body", "phrase"),
    [
        (MALLOC + "st.u32 [%a+24], 1;", "malloc(24)[24], outside"),
        (MALLOC + "call free, (%a); ld.u32 %v, [%a];", "has been freed"),
        (MALLOC + "call free, (%a); call free, (%a);", "already been freed"),
        (MALLOC + "add.u64 %a, %a, 8; call free, (%a);", "malloc did not return"),
        ("call endless;", "overflows its stack"),
        ("alloca.u64 %a, -1;", "overflows its stack"),
        ("mov.u64 %a, 4096; stackrestore.u64 %a;", "did not save"),
        ("mov.b32 %v, 32; ld.global.u32 %v, table[%v];", "table[32], outside"),
        (SAVE + "mov.u64 %a, store_count; call (%v), vprintf, (%a, %b);", "%n"),
        (SAVE + "mov.u64 %a, string; call (%v), vprintf, (%a, %b);", "unended[2], outside"),
    ],
)
def test_a_fault_is_named(ptxrun, tmp_path, body, phrase):
    outcome = run(ptxrun, tmp_path, body)
    outcome.assert_status(3, "fault")
    assert phrase in outcome.said("error")
