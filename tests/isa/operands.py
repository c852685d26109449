"""The operands of every form: all pairs of edge values, then random ones. Changing them calls for a new recording."""

import functools
import hashlib

import numpy as np

CASES = 1024
POSITIONS = "abcd"
FLOATS = {"f16": (5, 10), "bf16": (8, 7), "f32": (8, 23), "f64": (11, 52)}  # bits of exponent and of fraction
WIDTHS = {
    **{"i16": 16, "i32": 32, "i64": 64, "f16": 16, "bf16": 16, "f32": 32, "f64": 64, "f16x2": 32, "bf16x2": 32},
    **{"count": 32, "few": 32, "angle": 32, "bytes": 16, "flag": 1},
}


def noise(seed: str) -> list[int]:
    """64 random bits for each case, from a standard hash, so that no library's version matters."""
    return np.frombuffer(hashlib.shake_128(seed.encode()).digest(8 * CASES), "<u8").tolist()


def integer_edges(width: int) -> list[int]:
    top = 1 << (width - 1)
    small = [0, 1, 2, 3, 7, 31, 32, 127, 128, 255, 256, -1, -2, -128, -129]
    halves = [1 << (width // 2), 0x7FFF, 0x8000, 0xFFFF, 0x800000, 0x80007FFF]
    return [value % (2 * top) for value in small + halves + [top - 1, top, top + 1]]


def random_integer(width: int, bits: int, choice: int) -> int:
    value = bits >> (64 - width)
    if choice & 1:
        value >>= (choice >> 8) % width
    return (-value if choice & 2 else value) % (1 << width)


def float_edges(exponent: int, fraction: int) -> list[int]:
    unit = 1 << fraction
    one = ((1 << (exponent - 1)) - 1) * unit
    infinity = ((1 << exponent) - 1) * unit
    either_sign = [0, 1, unit - 1, unit, one - unit, one, one + unit + unit // 4, infinity - 1, infinity]
    negative = [value | 1 << (exponent + fraction) for value in [*either_sign, infinity + unit // 2 + 5]]
    return either_sign + negative + [one - 1, one + 1, one + unit // 2, infinity + unit // 2, infinity + 3]


def random_float(exponent: int, fraction: int, bits: int, choice: int) -> int:
    """Favours exponents at the limits of the narrower types, and short fractions, which make ties."""
    bias = (1 << (exponent - 1)) - 1
    ranges = [(-2, 3), (-2, 3), (-4, 10), (5, 18), (28, 34), (61, 66), (-27, -5), (-152, -122), (125, 129)]
    ranges += [(-bias, 3 - bias), (bias - 2, bias + 1), (-bias, bias + 1)]
    low, high = ranges[choice % len(ranges)]
    power = low + (choice >> 8) % (high - low)
    if abs(power) > bias:
        power %= 8
    zeros = (choice >> 32) % fraction if choice >> 63 else 0
    return (bits >> 63) << (exponent + fraction) | (power + bias) << fraction | bits % (1 << fraction) >> zeros << zeros


def with_edges(edges: list[int], position: int, values: list[int]) -> list[int]:
    count = len(edges)
    across, down = [(1, 0), (0, 1), (2, 5), (7, 3)][position]
    paired = [
        edges[(across * x + down * y + position // 2 * (x * y // 3)) % count]
        for y in range(count)
        for x in range(count)
    ]
    return paired + values[len(paired) :]


@functools.cache
def column(kind: str, position: int) -> list[int]:
    """The bits of one operand in each case."""
    draws = list(zip(noise(f"{kind} {position} bits"), noise(f"{kind} {position} choice"), strict=True))
    if kind in FLOATS:
        return with_edges(float_edges(*FLOATS[kind]), position, [random_float(*FLOATS[kind], *draw) for draw in draws])
    if kind.endswith("x2"):
        halves = column(kind[:-2], position)
        return [low | high << 16 for low, high in zip(halves, reversed(halves), strict=True)]
    if kind == "count":  # of bits, or a lane
        return [0xFFFFFFFF if choice % 32 == 0 else bits % [33, 33, 70, 300][choice % 4] for bits, choice in draws]
    if kind == "few":  # so that lanes agree: in some warps all of them
        return [bits % (1 + case // 32 % 5) for case, (bits, _) in enumerate(draws)]
    if kind == "flag":
        return [int(value == 0) ^ (case >> 8 & 1) for case, value in enumerate(column("few", position))]
    if kind == "angle":  # within a turn, where the error of sin and cos is stated
        angles = np.array([(bits / 2**63 - 1) * 6.28 for bits, _ in draws], np.float32).view(np.uint32).tolist()
        edges = [edge for edge in float_edges(*FLOATS["f32"]) if edge & 0x7FFFFFFF != 0x7F7FFFFF]
        return edges + angles[len(edges) :]
    if kind == "bytes":
        return [case % 256 | bits % 256 << 8 for case, (bits, _) in enumerate(draws)]
    width = WIDTHS[kind]
    return with_edges(integer_edges(width), position, [random_integer(width, *draw) for draw in draws])


def operand(register: str) -> list[int]:
    """The values of a register such as %f32_a."""
    kind, position = register[1:].split("_")
    return column(kind, POSITIONS.index(position))
