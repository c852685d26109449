"""The candidate forms of each family, from the PTX ISA manual. Those that ptxas takes for sm_90a are recorded."""

from collections.abc import Iterator

from form import Form, Tolerance, expand, forms
from operands import WIDTHS

Forms = Iterator[Form]
ROUNDING = "<.rn/.rz/.rm/.rp>"
ANY_ROUNDING = "</.rn/.rz/.rm/.rp>"
INTEGERS = expand("<u/s><8/16/32/64>")
FLOATS = ["f16", "bf16", "f32", "f64"]
HALVES = ["f16", "f16x2", "bf16", "bf16x2"]
SPACES = [(".global", "%global"), (".shared", "%shared"), ("", "%generic"), ("", "%generic_shared")]
ORDERS = "<eq/ne/lt/le/gt/ge/lo/ls/hi/hs>"
FLOAT_ORDERS = "<eq/ne/lt/le/gt/ge/equ/neu/ltu/leu/gtu/geu/num/nan>"


def width(type: str) -> int:
    """That of the register that holds the type."""
    return WIDTHS.get(type) or max(16, int(type[1:]))


def source(type: str, position: str) -> str:
    return f"%{type if type in WIDTHS else f'i{width(type)}'}_{position}"


def sources(type: str, count: int) -> str:
    return ", ".join(source(type, position) for position in "abcd"[:count])


def typed(opcode: str, type: str, count: int) -> str:
    """An instruction whose result and operands all have one type."""
    return f"{opcode}.{type} %d{width(type)}, {sources(type, count)}"


def integer() -> Forms:
    for type in expand("<u/s><16/32/64>"):
        wide = 2 * width(type)
        yield from forms(
            typed("<abs/neg>", type, 1),
            typed("<add/sub/add.sat/sub.sat/mul.lo/mul.hi/mul24.lo/mul24.hi/div/rem>", type, 2),
            typed("<min/max></.relu>", type, 2),
            typed("<mad/mad24><.lo/.hi/.hi.sat>", type, 3),
            typed("sad", type, 3),
            typed("<div/rem/mul.hi>", type, 1) + ", <1/7/16/-1/-3>",
        )
        if wide <= 64:
            yield Form(f"mul.wide.{type} %d{wide}, {sources(type, 2)}")
            yield Form(f"mad.wide.{type} %d{wide}, {sources(type, 2)}, %i{wide}_c")
    yield from forms(
        "<add/min/max/min.relu/max.relu>.<u/s>16x2 %d32, %i32_a, %i32_b",
        "<dp4a/dp2a.lo/dp2a.hi>.<u/s>32.<u/s>32 %d32, %i32_a, %i32_b, %i32_c",
    )


def carry() -> Forms:
    for type in expand("<u/s><32/64>"):
        for opcode, count in [("add", 2), ("sub", 2), ("mad", 3)]:
            part = "<.lo/.hi>" if opcode == "mad" else ""
            chain = "sub" if opcode == "sub" else "add"
            yield from forms(
                typed(f"{opcode}</c>{part}</.cc>", type, count),
                before=f"{chain}.cc.u32 %f32, %i32_c, %i32_d;",
                after=f"{chain}c.u32 %e32, 0, 0;",
            )
        mixed = typed("<add/sub>.cc", type, 2) + f"; <addc/subc>.{type} %e{width(type)}, {source(type, 'c')}, 0"
        yield from forms(mixed)


def bits() -> Forms:
    for size in (32, 64):
        a, d = f"%i{size}_a", f"%d{size}"
        yield from forms(
            f"<popc/clz>.b{size} %d32, {a}",
            f"brev.b{size} {d}, {a}",
            f"bfind</.shiftamt>.<u/s>{size} %d32, {a}",
            f"bfe.<u/s>{size} {d}, {a}, <%count_b, %count_c/0, 8/5, 0/28, 9/60, 9>",
            f"bfi.b{size} {d}, {a}, %i{size}_b, <%count_c, %count_d/0, 8/5, 0/28, 9/60, 9>",
        )
    yield from forms(
        "prmt.b32</.f4e/.b4e/.rc8/.ecl/.ecr/.rc16> %d32, %i32_a, %i32_b, %i32_c",
        "bmsk.<clamp/wrap>.b32 %d32, %count_a, %count_b",
        "szext.<clamp/wrap>.<u/s>32 %d32, %i32_a, %count_b",
    )
    yield Form("fns.b32 %d32, %i32_a, %e32, %f32", before="and.b32 %e32, %count_b, 31; rem.s32 %f32, %i32_c, 12;")


def logic() -> Forms:
    for size in (16, 32, 64):
        yield from forms(
            typed("<and/or/xor>", f"b{size}", 2),
            typed("<not/cnot>", f"b{size}", 1),
            f"<shl.b/shr.b/shr.u/shr.s>{size} %d{size}, %i{size}_a, <%count_b/%i32_b/3/64>",
        )
    yield from forms(
        "<and/or/xor>.pred %d1, %flag_a, </!>%flag_b",
        "not.pred %d1, %flag_a",
        "shf.<l/r>.<clamp/wrap>.b32 %d32, %i32_a, %i32_b, %count_c",
        "lop3.<or/and>.b32 <%d32/_>|%e1, %i32_a, %i32_b, %i32_c, <0x80/0x1a>, %flag_d",
    )
    yield from (Form(f"lop3.b32 %d32, {sources('b32', 3)}, {table:#x}") for table in range(256))


def rotating(opcodes: str, *operand_lists: list[str]) -> Forms:
    """Gives each opcode one choice from each list, in turn, where all combinations would be too many."""
    for index, opcode in enumerate(expand(opcodes)):
        chosen = [choices[(index + index // len(choices)) % len(choices)] for choices in operand_lists]
        yield Form(f"{opcode} {', '.join(chosen)}")


def video() -> Forms:
    parts = "</.b0/.b1/.b2/.b3/.h0/.h1>"
    a, b, c = expand(f"%i32_a{parts}"), expand("%i32_b</.b3/.h0/.b1/.h1>"), ["%i32_c"]
    counts = expand("<%count_b/%i32_b.b1/%count_b.h0>")
    merged = expand("%d32<.b0/.b1/.b2/.b3/.h0/.h1>")
    for opcodes, second in [
        ("<vadd/vsub/vabsdiff/vmin/vmax>.<u/s>32.<u/s>32.<u/s>32</.sat>", b),
        ("<vshl/vshr>.<u/s>32.<u/s>32.u32</.sat><.clamp/.wrap>", counts),
        ("vset.<u/s>32.<u/s>32.<eq/ne/lt/le/gt/ge>", b),
    ]:
        yield from rotating(opcodes, ["%d32"], a[:1], second[:1])
        yield from rotating(opcodes + "<.add/.min/.max>", ["%d32"], a, second, c)
        yield from rotating(opcodes, merged, a, second, c)
        yield from rotating(opcodes + "<.min/.max>", ["%d32"], a[:1], second[:1], c)
        yield from rotating(opcodes, merged[::-1], a[:1], second[:1], c)
    vmad = "vmad.<u/s>32.<u/s>32.<u/s>32"
    scaled = "</.sat></.shr7/.shr15>"
    yield from rotating(f"{vmad}</.po>{scaled}", ["%d32"], a, b, c)
    negated = ["%i32_a, %i32_b, %i32_c", "-%i32_a, %i32_b, %i32_c", "%i32_a.h1, -%i32_b.b0, %i32_c"]
    negated += ["-%i32_a, -%i32_b, %i32_c", "%i32_a, %i32_b.h0, -%i32_c"]
    yield from forms(f"{vmad}</.sat></.shr7> %d32, <{'/'.join(negated)}>")


def video_simd() -> Forms:
    for lanes, masks, first, second in [
        (2, "</.h0/.h1/.h10>", "</.h01/.h23/.h00/.h31>", "</.h10/.h12>"),
        (4, "</.b0/.b31/.b210/.b3210/.b2>", "</.b0123/.b7250/.b4444/.b1636>", "</.b3210/.b5072>"),
    ]:
        for opcodes in [
            f"<vadd/vsub/vavrg/vabsdiff/vmin/vmax>{lanes}.<u/s>32.<u/s>32.<u/s>32</.sat/.add>",
            f"vset{lanes}.<u/s>32.<u/s>32.<eq/ne/lt/le/gt/ge></.add>",
        ]:
            operands = expand(f"%d32{masks}"), expand(f"%i32_a{first}"), expand(f"%i32_b{second}"), ["%i32_c"]
            yield from rotating(opcodes, *operands)


def floating() -> Forms:
    for type in ("f32", "f64"):
        yield from forms(
            typed(f"<add/sub/mul>{ANY_ROUNDING}</.ftz></.sat>", type, 2),
            typed(f"<fma/mad>{ROUNDING}</.ftz></.sat>", type, 3),
            typed(f"div{ROUNDING}</.ftz>", type, 2),
            typed(f"<rcp/sqrt>{ROUNDING}</.ftz>", type, 1),
            typed("<abs/neg></.ftz>", type, 1),
            typed("<min/max></.ftz></.NaN></.xorsign.abs>", type, 2),
            typed("copysign", type, 2),
        )


def approximate() -> Forms:
    for opcode, count, tolerance in [
        ("rcp.approx</.ftz>", 1, Tolerance("f32", ulp=1)),
        ("<sqrt/rsqrt/ex2>.approx</.ftz>", 1, Tolerance("f32", ulp=2)),
        ("div.<approx/full></.ftz>", 2, Tolerance("f32", ulp=2)),
        ("lg2.approx</.ftz>", 1, Tolerance("f32", ulp=4, absolute=2**-22)),
        ("tanh.approx", 1, Tolerance("f32", ulp=2**13)),
        ("<rcp/rsqrt>.approx.ftz", 1, Tolerance("f64", ulp=2**33)),  # only the upper word is computed
        ("rsqrt.approx", 1, Tolerance("f64", ulp=2)),
    ]:
        yield from forms(typed(opcode, tolerance.type, count), tolerance=tolerance)
    yield from forms("<sin/cos>.approx</.ftz>.f32 %d32, %angle_a", tolerance=Tolerance("f32", absolute=2**-20.5))
    for type in HALVES:
        yield from forms(typed("<tanh/ex2>.approx</.ftz>", type, 1), tolerance=Tolerance(type, ulp=1))


def half() -> Forms:
    for type in HALVES:
        yield from forms(
            typed(f"<add/sub/mul>{ANY_ROUNDING}</.ftz></.sat>", type, 2),
            typed(f"fma{ROUNDING}</.ftz/.oob></.sat/.relu>", type, 3),
            typed("<abs/neg></.ftz>", type, 1),
            typed("<min/max></.ftz></.NaN></.xorsign.abs>", type, 2),
        )


def comparison() -> Forms:
    for type in [*expand("<b/u/s><16/32/64>"), "f32", "f64", *HALVES]:
        orders, flush = (FLOAT_ORDERS, "</.ftz>") if "f" in type else (ORDERS, "")
        pair, results = sources(type, 2), "%d1" if type in ("f16", "bf16") else "%d1|%e1"
        yield from forms(
            f"setp.{orders}{flush}.{type} {results}, {pair}",
            f"setp.<eq/lt>.<and/or/xor>.{type} {results}, {pair}, </!>%flag_c",
            f"set.{orders}.u32.{type} %d32, {pair}",
            typed("selp", type, 2) + ", %flag_c",
            f"slct.{type}.s32 %d{width(type)}, {pair}, %i32_c",
            f"slct</.ftz>.{type}.f32 %d{width(type)}, {pair}, %f32_c",
        )
        for result in ["u16", "s16", "u32", "s32", "f32", *HALVES]:
            ending = f"{result}.{type} %d{width(result)}, {pair}"
            yield from forms(f"set.<ne/gt>{flush}.{ending}", f"set.eq.xor.{ending}, !%flag_c")
    for type in ("f32", "f64"):
        yield from forms(f"testp.<finite/infinite/number/notanumber/normal/subnormal>.{type} %d1, %{type}_a")


def converting(modifiers: str, targets: list[str], origins: list[str]) -> Forms:
    for to in targets:
        for origin in origins:
            yield from forms(f"cvt{modifiers}.{to}.{origin} %d{width(to)}, {source(origin, 'a')}")


def cvt_integer() -> Forms:
    yield from converting("</.sat>", INTEGERS, INTEGERS)
    yield from converting("<.rni/.rzi/.rmi/.rpi></.ftz></.sat>", INTEGERS, FLOATS)
    yield from converting(f"{ROUNDING}</.ftz></.sat>", FLOATS, INTEGERS)
    yield from forms(
        "cvt.<u/s><8/16>.<u/s>32 %d32, %i32_a",
        "cvt.<u/s>32.<u/s><8/16> %d64, %i32_a",
        "cvt.rzi.<u/s><8/16>.f32 %d32, %f32_a",
        "cvt.pack.sat.<u/s>16.s32 %d32, %i32_a, %i32_b",
        "cvt.pack.sat.<u/s><2/4/8>.s32.b32 %d32, %i32_a, %i32_b, %i32_c",
    )


def cvt_float() -> Forms:
    yield from converting("</.rn/.rz/.rm/.rp/.rni/.rzi/.rmi/.rpi></.ftz></.sat>", FLOATS, FLOATS)
    limits = "</.relu></.satfinite>"
    yield from forms(
        f"cvt.<rn/rz>{limits}.<f16/bf16>.f32 %d16, %f32_a",
        f"cvt.<rn/rz>{limits}.<f16x2/bf16x2>.f32 %d32, %f32_a, %f32_b",
        f"cvt.<rna/rn/rz>{limits}.tf32.f32 %d32, %f32_a",
        "cvt.rn.satfinite</.relu>.<e4m3x2/e5m2x2>.<f32 %d16, %f32_a, %f32_b/f16x2 %d16, %f16x2_a>",
        "cvt.rn</.relu>.f16x2.<e4m3x2/e5m2x2> %d32, %bytes_a",
    )


def atomic_on(space: str, pointer: str) -> Forms:
    for type in expand("<b16/b32/b64/u32/s32/u64/s64/f32/f64>") + HALVES:
        size, b = width(type), source(type, "b")
        around = {
            "before": f"st{space}.b{size} [{pointer}], {source(type, 'a')};",
            "after": f"ld{space}.b{size} %e{size}, [{pointer}];",
        }
        operation = "add.noftz" if type in HALVES else "<and/or/xor/exch/add/inc/dec/min/max>"
        yield from forms(
            f"atom{space}.{operation}.{type} %d{size}, [{pointer}], {b}",
            f"red{space}.{operation}.{type} [{pointer}], {b}",
            f"atom{space}.cas.{type} %d{size}, [{pointer}], {b}, {source(type, 'c')}",
            **around,
        )
    yield from forms(
        f"atom{space}.<exch.b128 %old, [{pointer}], %x/cas.b128 %old, [{pointer}], %x, %y>",
        before=f"st{space}.v2.b64 [{pointer}], {{%i64_a, %i64_a}}; mov.b128 %x, {{%i64_b, %i64_a}}; "
        "mov.b128 %y, {%i64_c, %i64_d};",
        after=f"mov.b128 {{%d64, %e64}}, %old; ld{space}.v2.b64 {{%f64, %g64}}, [{pointer}];",
    )


def vector_atomic() -> Forms:
    for type in ["f32", *HALVES]:
        operation = "add" if type == "f32" else "<add/min/max>.noftz"
        packed = type + "x2" if width(type) == 16 else type
        for count in (2, 4, 8):
            results = ", ".join(f"%{letter}{width(type)}" for letter in "defghijk"[:count])
            values = ", ".join(source(type, position) for position in "bcdadcab"[:count])
            yield from forms(
                f"atom.global.{operation}.v{count}.{type} {{{results}}}, [%global], {{{values}}}",
                f"red.global.{operation}.v{count}.{type} [%global], {{{values}}}",
                before=f"st.global.v4.b32 [%global], {{{sources(packed, 4)}}};",
                after="ld.global.v2.b64 {%l64, %m64}, [%global];",
            )


def atomic() -> Forms:
    for space, pointer in SPACES:
        yield from atomic_on(space, pointer)
    yield from vector_atomic()
    yield from forms(
        "atom.<relaxed/acquire/release/acq_rel>.<cta/cluster/gpu/sys>.global.add.u32 %d32, [%global], %i32_b",
        before="st.global.b32 [%global], %i32_a;",
        after="ld.global.b32 %e32, [%global];",
    )


def memory() -> Forms:
    for space, pointer in SPACES:
        around = {
            "before": f"st{space}.v2.b64 [{pointer}], {{%i64_a, %i64_b}};",
            "after": f"ld{space}.v2.b64 {{%l64, %m64}}, [{pointer}];",
        }
        for type in [*INTEGERS, "f32", "f64"]:
            size, value = width(type), source(type, "c")
            longest = 2 if size == 64 else 4
            yield from forms(
                f"ld{space}.{type} %d<{size}/{64 if type in INTEGERS else size}>, [{pointer}+8]",
                f"ld{space}.v2.{type} {{%d{size}, %e{size}}}, [{pointer}]",
                f"st{space}.{type} [{pointer}+8], {value}",
                f"st{space}.v{longest}.{type} [{pointer}], {{{sources(type, longest)}}}",
                **around,
            )
    yield from forms(
        "ld<.volatile/.relaxed.gpu/.acquire.sys/.weak>.global.u32 %d32, [%global]",
        "ld.global<.ca/.cg/.cs/.lu/.cv/.L1::evict_last/.L1::no_allocate/.L2::128B>.u32 %d32, [%global]",
        "st<.volatile/.relaxed.cta/.release.gpu>.global.u32 [%global], %i32_b",
        "st.global<.wb/.cg/.cs/.wt/.L1::evict_first>.u32 [%global], %i32_b",
        "{ .reg .b64 policy; createpolicy.fractional.L2::evict_last.b64 policy, 0.5; "
        "ld.global.L2::cache_hint.u32 %d32, [%global], policy; } membar.gl",
        "<prefetch.global.L1/prefetch.global.L2/prefetch.global.L2::evict_last/prefetchu.L1> [%generic]",
        "<membar.cta/membar.sys/fence.sc.gpu/fence.acq_rel.cluster/fence.proxy.alias/nanosleep.u32 1/pmevent 1>",
        before="st.global.b32 [%global], %i32_a;",
        after="ld.global.b32 %e32, [%global];",
    )
    yield from forms(
        "isspacep.<global/shared/local/const> %d1, %generic</_shared>",
        "mov.b32 <%d32, {%i16_a, %i16_b}/{%d16, %e16}, %i32_a/{_, %e16}, %i32_a>",
        "mov.b64 <%d64, {%i32_a, %i32_b}/{%d32, %e32}, %i64_a/{%d16, %e16, %f16, %g16}, %i64_a>",
        "mov.b64 %d64, {%i16_a, %i16_b, %i16_c, %i16_d}",
    )


def warp() -> Forms:
    yield from forms(
        "shfl.sync.<up/down/bfly/idx>.b32 %d32|%e1, %i32_a, <%count_b/1/5>, <0/31/0x1800/0x181f/0x100f/%i32_c>, -1",
        "shfl.sync.<up/down/bfly/idx>.b32 %d32, %i32_a, %count_b, 31, -1",
        "activemask.b32 %d32",
    )
    for members in ("-1", "%half_warp"):
        yield from forms(
            f"vote.sync.<all.pred %d1/any.pred %d1/uni.pred %d1/ballot.b32 %d32>, </!>%flag_a, {members}",
            f"match.<any.sync.b32 %d32/all.sync.b32 %d32/all.sync.b32 %d32|%e1>, <%few_a/%i32_b>, {members}",
            f"match.<any.sync.b64 %d32/all.sync.b64 %d32|%e1>, <%i64_a/%i64_b>, {members}",
            f"redux.sync.<add/min/max>.<u/s>32 %d32, %i32_a, {members}",
            f"redux.sync.<and/or/xor>.b32 %d32, <%i32_a/%i32_b>, {members}",
        )
    yield from forms("elect.sync <%d32/_>|%e1, -1")


ON_INTEGERS = [integer, carry, bits, logic, video, video_simd]
OTHERS = [floating, approximate, half, comparison, cvt_integer, cvt_float, atomic, memory, warp]
FAMILIES = {family.__name__: family for family in ON_INTEGERS + OTHERS}


def candidates(family: str) -> list[Form]:
    return list({form.text: form for form in FAMILIES[family]()}.values())
