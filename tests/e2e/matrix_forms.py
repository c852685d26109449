"""Kernels that each run one form of a matrix instruction, and their seeded operands.

A kernel takes pools of A, B and C values and of sparsity metadata, and writes every result register. Each block is a
trial, with its own kind of values.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product
from pathlib import Path

import numpy as np

TRIALS = ("narrow", "wide", "tiny", "huge", "special", "faint")
POOL_BYTES = 32768
TILE_BYTES = 16384
BITS = {"f64": 64, "f32": 32, "tf32": 32, "s32": 32, "f16": 16, "bf16": 16, "s4": 4, "u4": 4, "b1": 1}
BITS |= dict.fromkeys(("e4m3", "e5m2", "s8", "u8"), 8)
EXPONENT_BITS = {"f64": 11, "f32": 8, "tf32": 8, "bf16": 8, "f16": 5, "e5m2": 5, "e4m3": 4}
FP8 = list(product(("e4m3", "e5m2"), repeat=2))
INT8 = list(product(("s8", "u8"), repeat=2))
INT4 = list(product(("s4", "u4"), repeat=2))


@dataclass(frozen=True)
class Form:
    name: str
    code: str
    words: int  # That each thread writes.
    pools: tuple[str, str, str] = ("bits", "bits", "bits")
    threads: int = 32

    @property
    def size(self) -> int:
        return len(TRIALS) * self.threads * self.words


def floats(kind: str, trial: str, random: np.random.RandomState) -> np.ndarray:
    bits, width = BITS[kind], EXPONENT_BITS[kind]
    count, fraction_bits, top = POOL_BYTES * 8 // bits, bits - 1 - width, 2**width - 1
    bias = top // 2
    # Products of tiny values straddle the subnormals of the result, and those of huge ones its overflow.
    low, high = {
        "wide": (bias - 7, bias + 5),
        "tiny": (0, 3) if width <= 5 or kind == "f32" else (bias // 2 - 12, bias // 2),
        "huge": (top - 4, top) if kind == "f32" else (bias + bias // 2 - 2, bias + bias // 2 + 2),
    }.get(trial, (bias - 2, bias + 2))
    exponent = random.randint(low, high, count).astype(np.uint64)
    fraction = random.randint(0, 2**fraction_bits, count, dtype=np.uint64)
    sign = random.randint(0, 2, count).astype(np.uint64)
    chance = random.randint(0, 200, count)
    if trial in ("wide", "tiny", "special"):
        exponent[chance < 60] = 0
        fraction[chance < 50] = 0
    if trial == "special":
        exponent[chance >= 195] = top
        fraction[(chance >= 195) & (chance < 198)] = 0
        fraction[chance == 199] = 2**fraction_bits - 1
    if trial == "faint":  # With nothing to add to, products show how low the alignment of terms can go.
        exponent = random.randint(bias // 2 - 14, bias // 2 - 4, count).clip(0).astype(np.uint64)
        if kind == "f16":  # Ties between subnormals, which the very smallest products break.
            is_odd = np.arange(count) % 2 == 1
            exponent[:] = np.where(is_odd, 0, 2 + chance % 2)
            fraction[:] = np.where(is_odd, 1 + chance % 4, 0)
        is_zero = chance < (200 if kind == "f32" else 70)
        exponent[is_zero] = fraction[is_zero] = 0
    return (sign << np.uint64(bits - 1) | exponent << np.uint64(fraction_bits) | fraction).astype(f"<u{bits // 8}")


def trial_values(kind: str, trial: str, random: np.random.RandomState) -> np.ndarray:
    if kind in EXPONENT_BITS:
        return floats(kind, trial, random)
    if kind == "s32":  # Near both ends of the range, where .satfinite matters.
        spread = 2 ** (5 + 4 * TRIALS.index(trial))
        return (2**31 + random.randint(-spread, spread, POOL_BYTES // 4)).astype("<u4")
    if kind in ("pairs", "halves"):
        choices = np.array([4, 8, 9, 12, 13, 14] if kind == "pairs" else [4, 14], np.uint8)
        nibbles = choices[random.randint(0, len(choices), (2, POOL_BYTES))]
        return nibbles[0] | nibbles[1] << 4
    return random.randint(0, 256, POOL_BYTES).astype(np.uint8)


def pool(kind: str) -> np.ndarray:
    random = np.random.RandomState(list(kind.encode()))
    return np.concatenate([trial_values(kind, trial, random).view("<u4") for trial in TRIALS])


def pools_of(*types: str) -> tuple[str, ...]:
    return tuple(kind if kind in EXPONENT_BITS or kind == "s32" else "bits" for kind in types)


class Registers:
    """A fragment, which can be filled from a pool or written to the output."""

    def __init__(self, name: str, kind: str, elements: int, threads: int = 32) -> None:
        self.name, self.threads = name, threads
        self.bytes = 8 if kind == "f64" else 4
        self.count = elements * BITS[kind] // (8 * self.bytes)
        self.words = self.count * self.bytes // 4
        self.declaration = f".reg .b{8 * self.bytes} %{name}<{self.count}>;\n"

    def __str__(self) -> str:
        return "{" + ", ".join(f"%{self.name}{i}" for i in range(self.count)) + "}"

    def load(self, source: str, start: int) -> str:
        lines = [self.declaration, f"mad.wide.u32 %at, %thread, {self.bytes}, %pool_{source};\n"]
        for i in range(self.count):
            offset = (start + i * self.threads * self.bytes) % POOL_BYTES
            lines.append(f"ld.global.b{8 * self.bytes} %{self.name}{i}, [%at+{offset}];\n")
        return "".join(lines)

    def store(self) -> str:
        lines = [f"mad.wide.u32 %at, %place, {4 * self.words}, %out;\n"]
        lines += [f"st.global.b{8 * self.bytes} [%at+{i * self.bytes}], %{self.name}{i};\n" for i in range(self.count)]
        return "".join(lines)


def fill_tile(name: str, start: int, size: int, threads: int) -> str:
    """Copies part of a pool to shared memory, whose address it leaves in %tile_NAME."""
    return f""".shared .align 1024 .b8 shared_{name}[{size}];
.reg .b32 %tile_{name};
mov.u32 %tile_{name}, shared_{name};
shl.b32 %i, %thread, 4;
fill_{name}:
mad.wide.u32 %at, %i, 1, %pool_{name};
ld.global.v2.b64 {{%x, %y}}, [%at+{start}];
add.u32 %j, %i, %tile_{name};
st.shared.v2.b64 [%j], {{%x, %y}};
add.u32 %i, %i, {16 * threads};
setp.lt.u32 %p, %i, {size};
@%p bra fill_{name};
"""


def move_forms() -> Iterator[Form]:
    scatter = fill_tile("a", 0, 512, 32) + "bar.sync 0;\nmul.lo.u32 %i, %thread, 176;\nand.b32 %i, %i, 511;\n"
    scatter += "add.u32 %i, %i, %tile_a;\ncvt.u64.u32 %x, %i;\ncvta.shared.u64 %x, %x;\n"
    for count, trans, space in product((1, 2, 4), ("", ".trans"), (".shared", ".shared::cta", "")):
        suffix = f"sync.aligned.m8n8.x{count}{trans}{space}.b16"
        address = "[%i]" if space else "[%x]"
        d, tile = Registers("d", "s32", count), Registers("t", "s32", 4)
        yield Form(
            f"ldmatrix.{suffix}", f"{scatter}{d.declaration}ldmatrix.{suffix} {d}, {address};\n{d.store()}", count
        )
        code = f"{scatter}{d.load('b', 4096)}stmatrix.{suffix} {address}, {d};\nbar.sync 0;\n{tile.declaration}"
        code += f"mad.lo.u32 %i, %thread, 16, %tile_a;\nld.shared.v4.b32 {tile}, [%i];\n{tile.store()}"
        yield Form(f"stmatrix.{suffix}", code, 4)
    code, d = "movmatrix.sync.aligned.m8n8.trans.b16 %d0, %d0;\n", Registers("d", "s32", 1)
    yield Form(code.split()[0], d.load("a", 0) + code + d.store(), 1)


def product_form(name: str, types: tuple[str, ...], elements: tuple[int, ...], selector: int | None = None) -> Form:
    """`types` are those of D, A, B and C; `elements` are how many of A, B and C a thread holds."""
    d, a, b, c = (Registers(*each) for each in zip("dabc", types, (elements[2], *elements), strict=True))
    code = a.load("a", 0) + b.load("b", TILE_BYTES) + c.load("c", 8192) + d.declaration
    sparsity = ""
    if selector is not None:
        code += Registers("e", "s32", 1).load("e", 0)
        sparsity = f", %e0, {selector}"
    return Form(
        name + sparsity, f"{code}{name} {d}, {a}, {b}, {c}{sparsity};\n{d.store()}", d.words, pools_of(*types[1:])
    )


def mma(m: int, k: int, types: tuple[str, ...], before: str = "", after: str = "") -> Form:
    name = f"mma.sync.aligned.m{m}n8k{k}.row.col{before}.{'.'.join(types)}{after}"
    return product_form(name, types, (m * k // 32, k // 4, m // 4))


def mma_forms() -> Iterator[Form]:
    for a, b, (d, c) in product(("row", "col"), ("row", "col"), (("f16", "f16"), ("f32", "f16"), ("f32", "f32"))):
        yield product_form(f"mma.sync.aligned.m8n8k4.{a}.{b}.{d}.f16.f16.{c}", (d, "f16", "f16", c), (4, 4, 8))
    for k, (d, a) in product((8, 16), (("f16", "f16"), ("f32", "f16"), ("f32", "bf16"))):
        yield mma(16, k, (d, a, a, d))
    for k in (4, 8):
        yield mma(16, k, ("f32", "tf32", "tf32", "f32"))
    for k, d, (a, b) in product((16, 32), ("f16", "f32"), FP8):
        yield mma(16, k, (d, a, b, d))
    for (m, k), rounding in product(((8, 4), (16, 4), (16, 8), (16, 16)), ("", ".rn", ".rz", ".rm", ".rp")):
        yield mma(m, k, ("f64",) * 4, after=rounding)
    for m, row_bits in ((8, 128), (16, 128), (16, 256)):
        for (a, b), saturation in product(INT8 + INT4, ("", ".satfinite")):
            yield mma(m, row_bits // BITS[a], ("s32", a, b, "s32"), saturation)
        for operation in ("and", "xor"):
            yield mma(m, row_bits, ("s32", "b1", "b1", "s32"), after=f".{operation}.popc")


def sparse_forms() -> Iterator[Form]:
    kinds = [("f16", "f16", "f16"), ("f32", "f16", "f16"), ("f32", "bf16", "bf16"), ("f32", "tf32", "tf32")]
    kinds += [("f32", a, b) for a, b in FP8] + [("s32", a, b) for a, b in INT8 + INT4]
    for (d, a, b), row_bits in product(kinds, (256, 512)):
        if a.startswith("e") and row_bits == 256:
            continue
        k = row_bits // BITS[a]
        for selector in range((1024 if BITS[a] >= 16 else 512) // row_bits):
            variant = "" if selector % 2 else "::ordered_metadata"
            saturation = ".satfinite" if d == "s32" and a == b else ""
            name = f"mma.sp{variant}.sync.aligned.m16n8k{k}.row.col{saturation}.{d}.{a}.{b}.{d}"
            yield product_form(name, (d, a, b, d), (k // 4, k // 4, 4), selector)


WMMA_SHAPES = {
    **dict.fromkeys(((16, 16, 16), (32, 8, 16), (8, 32, 16)), ("f16", "bf16", "s8", "u8")),
    (16, 16, 8): ("tf32",),
    (8, 8, 4): ("f64",),
    (8, 8, 32): ("s4", "u4"),
    (8, 8, 128): ("b1",),
}
ACCUMULATORS = {"f16": ("f16", "f32"), "bf16": ("f32",), "tf32": ("f32",), "f64": ("f64",)}


def wmma_elements(shape: tuple[int, int, int], kind: str) -> tuple[int, int, int]:
    m, n, k = shape
    return (16, 16, m * n // 32) if kind == "f16" else (m * k // 32, n * k // 32, m * n // 32)


def wmma_transfers(shape: tuple[int, int, int], matrix: str, kind: str, elements: int) -> Iterator[Form]:
    d = Registers("d", kind, elements)
    layouts = ("row", "col") if BITS[kind] >= 8 else ("row" if matrix == "a" else "col",)
    for layout, strided in product(layouts, (False, True)):
        suffix = "sync.aligned.{}.m{}n{}k{}{}.{}".format(layout, *shape, ".global" if strided else "", kind)
        stride = f", {256 if kind == 'b1' else 64 if BITS[kind] <= 8 else 40}" if strided else ""
        name = f"wmma.load.{matrix}.{suffix}"
        yield Form(name + stride, f"{d.declaration}{name} {d}, [%pool_a]{stride};\n{d.store()}", d.words)
        if strided and layout == layouts[0]:
            name = name.replace(".global", ".shared")
            code = f"{fill_tile('a', 0, 8192, 32)}bar.sync 0;\n{d.declaration}{name} {d}, [%tile_a+32]{stride};\n"
            yield Form(name + stride, code + d.store(), d.words)
        if matrix == "c":
            name, words = f"wmma.store.d.{suffix}", 40 if strided else d.words
            code = f"{d.load('a', 0)}mad.wide.u32 %at, %trial, {128 * words}, %out;\n{name} [%at], {d}{stride};\n"
            yield Form(name + stride, code, words)


def wmma_products(shape: tuple[int, int, int], kind: str) -> Iterator[Form]:
    accumulators = ACCUMULATORS.get(kind, ("s32",))
    layouts = ("row.col", "row.row", "col.col", "col.row") if BITS[kind] >= 8 else ("row.col",)
    options = {"f64": ("", ".rz", ".rm", ".rp"), "b1": (".xor.popc", ".and.popc")}
    default = ("", ".satfinite") if accumulators == ("s32",) else ("",)
    for d, c, layout, option in product(accumulators, accumulators, layouts, options.get(kind, default)):
        types = f"{d}.{c}" if kind == "f16" else f"{d}.{kind}.{kind}.{c}"
        first, middle, last = {"b1": (option, "", ""), "f64": ("", option, "")}.get(kind, ("", "", option))
        name = "wmma.mma{}.sync.aligned.{}.m{}n{}k{}{}.{}{}".format(first, layout, *shape, middle, types, last)
        yield product_form(name, (d, kind, kind, c), wmma_elements(shape, kind))


def wmma_forms() -> Iterator[Form]:
    for shape, kinds in WMMA_SHAPES.items():
        for kind in kinds:
            for matrix, elements in zip("ab", wmma_elements(shape, kind), strict=False):
                yield from wmma_transfers(shape, matrix, kind, elements)
            yield from wmma_products(shape, kind)
        for kind in sorted({each for operand in kinds for each in ACCUMULATORS.get(operand, ("s32",))}):
            yield from wmma_transfers(shape, "c", kind, shape[0] * shape[1] // 32)


def wgmma(
    n: int,
    types: tuple[str, str, str],
    swizzle: int = 128,
    *,
    a_in_registers: bool = False,
    scales: tuple[int, int, int] = (1, 1, 1),
    transposes: tuple[int, int] = (0, 0),
    start: int = 0,
    base_offset: int = 0,
    saturation: str = "",
    selector: int | None = None,
) -> Form:
    """`scales` are those of D, A and B. Both tiles have the same swizzle, in bytes, and start `start` bytes in."""
    bits = BITS[types[1]]
    d, a = Registers("d", types[0], n // 2, 128), Registers("a", types[1], 128 // bits, 128)
    stride = 256 if swizzle == 32 else 1024
    fields = (
        start >> 4 | 2048 >> 4 << 16 | stride >> 4 << 32 | base_offset << 49 | (0, 128, 64, 32).index(swizzle) << 62
    )
    code = d.load("c", 8192) + fill_tile("b", TILE_BYTES, TILE_BYTES, 128)
    code += a.load("a", 0) if a_in_registers else fill_tile("a", 0, TILE_BYTES, 128)
    for tile, descriptor in [("b", "%y")] + ([] if a_in_registers else [("a", "%x")]):
        code += f"shr.u32 %i, %tile_{tile}, 4;\nand.b32 %i, %i, 16383;\ncvt.u64.u32 {descriptor}, %i;\n"
        code += f"add.u64 {descriptor}, {descriptor}, {fields:#x};\n"
    immediates = [] if types[0] == "s32" else list(scales[1:])
    immediates += transposes[a_in_registers:] if bits == 16 else []
    tail = ", ".join(["%p", *map(str, immediates)])
    if selector is not None:
        code += Registers("e", "s32", 1).load("e", 0)
        tail = f"%e0, {selector}, {tail}"
        name = f"wgmma.mma_async.sp.sync.aligned.m64n{n}k{512 // bits}"
    else:
        name = f"wgmma.mma_async.sync.aligned.m64n{n}k{256 // bits}"
    name += f"{saturation}.{'.'.join(types)}{'.and.popc' * (bits == 1)}"
    code += f"""setp.lt.u32 %p, %trial, {100 * scales[0]};
fence.proxy.async;
bar.sync 0;
wgmma.fence.sync.aligned;
{name} {d}, {a if a_in_registers else "%x"}, %y, {tail};
wgmma.commit_group.sync.aligned;
wgmma.wait_group.sync.aligned 0;
{d.store()}"""
    name += f" {'registers' if a_in_registers else 'shared'}, {tail.replace('%p', str(scales[0]))}"
    return Form(
        f"{name}; swizzle {swizzle}, start {start}, base {base_offset}",
        code,
        d.words,
        pools_of(*types[1:], types[0]),
        128,
    )


HALF = ("f32", "f16", "f16")
WGMMA_TYPES = [HALF, ("f16", "f16", "f16"), ("f32", "bf16", "bf16"), ("f32", "tf32", "tf32")]
WGMMA_TYPES += [(d, a, b) for d in ("f16", "f32") for a, b in FP8] + [("s32", a, b) for a, b in INT8]


def wgmma_forms() -> Iterator[Form]:
    for n in range(8, 257, 8):
        yield wgmma(n, HALF, 32, a_in_registers=True)
    yield wgmma(256, HALF, transposes=(1, 1))
    for types in [*WGMMA_TYPES, ("s32", "b1", "b1")]:
        for swizzle in (0, 32, 64, 128):
            yield wgmma(24, types, swizzle, a_in_registers=swizzle == 64)
        yield wgmma(16, types, scales=(0, -1, 1))
        if types[0] != "s32":
            yield wgmma(16, types, scales=(1, 1, -1), a_in_registers=True)
        elif types[1] != "b1":
            yield wgmma(48, types, saturation=".satfinite")
    for swizzle in (0, 32, 64, 128):
        for transposes in ((0, 1), (1, 0), (1, 1)):
            yield wgmma(72, HALF, swizzle, transposes=transposes)
        yield wgmma(40, ("f32", "bf16", "bf16"), swizzle, transposes=(0, 1), a_in_registers=True)
        for start, base_offset in ((32, 0), (384, 0), (384, 3), (128, 1), (0, 6)):
            yield wgmma(16, HALF, swizzle, transposes=(int(start != 32), 0), start=start, base_offset=base_offset)


def sparse_wgmma_forms() -> Iterator[Form]:
    for types, a_in_registers in product(WGMMA_TYPES, (False, True)):
        yield wgmma(16, types, a_in_registers=a_in_registers, selector=int(a_in_registers and BITS[types[1]] >= 16))
    for swizzle, transposed in product((0, 32, 64, 128), (0, 1)):
        yield wgmma(24, HALF, swizzle, transposes=(transposed, transposed), selector=0)


FAMILIES = {
    "move": move_forms,
    "mma": mma_forms,
    "sparse_mma": sparse_forms,
    "wmma": wmma_forms,
    "wgmma": wgmma_forms,
    "sparse_wgmma": sparse_wgmma_forms,
}


def kernel(name: str, code: str, threads: int) -> str:
    pools = "".join(
        f"ld.param.u64 %at, [{each}];\nmad.wide.u32 %pool_{each}, %trial, {POOL_BYTES}, %at;\n" for each in "abce"
    )
    return f""".visible .entry {name}(.param .u64 a, .param .u64 b, .param .u64 c, .param .u64 e, .param .u64 out) {{
.reg .b64 %pool_a, %pool_b, %pool_c, %pool_e, %out, %at, %x, %y;
.reg .b32 %thread, %trial, %place, %i, %j;
.reg .pred %p;
mov.u32 %thread, %tid.x;
mov.u32 %trial, %ctaid.x;
mad.lo.u32 %place, %trial, {threads}, %thread;
ld.param.u64 %out, [out];
{pools}{code}ret;
}}
"""


def write_spec(forms: list[Form], folder: Path) -> dict:
    """A spec whose buffer `out` gets each form's results in turn. Its files go in `folder`."""
    kernels = "".join(kernel(f"k{i}", form.code, form.threads) for i, form in enumerate(forms))
    (folder / "forms.ptx").write_text(".version 8.7\n.target sm_90a\n.address_size 64\n" + kernels)
    buffers, steps, end = {}, [], 0
    for i, form in enumerate(forms):
        kinds = (*form.pools, "halves" if form.pools[0] == "tf32" else "pairs")
        buffers |= {f"pool_{kind}": {"file": str(folder / f"{kind}.npy")} for kind in kinds}
        args = [*({"in": f"pool_{kind}"} for kind in kinds), {"out": f"out[{end}:{end + form.size}]"}]
        steps.append({"launch": f"k{i}", "grid": len(TRIALS), "block": form.threads, "args": args})
        end += form.size
    for name, buffer in buffers.items():
        np.save(buffer["file"], pool(name.removeprefix("pool_")))
    buffers["out"] = {"type": "u32", "shape": end}
    modules = {"main": str(folder / "forms.ptx")}
    return {"modules": modules, "buffers": buffers, "steps": steps, "outputs": {"out": "out.npy"}}
