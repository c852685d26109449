import triton
import triton.language as tl


@triton.jit
def triton_layer_norm(x, y):
    at = tl.arange(0, 256)
    row = tl.load(x + tl.program_id(0) * 200 + at, at < 200, 0.0)
    centred = tl.where(at < 200, row - tl.sum(row, 0) / 200, 0.0)
    tl.store(y + tl.program_id(0) * 200 + at, centred * tl.rsqrt(tl.sum(centred * centred, 0) / 200 + 1e-5), at < 200)


@triton.jit
def triton_attention(x, y):
    tile = tl.arange(0, 16)[:, None] * 16 + tl.arange(0, 16)
    queries = tl.load(x + tile)
    peak = tl.full((16,), -float("inf"), tl.float32)
    weight = tl.zeros((16,), tl.float32)
    total = tl.zeros((16, 16), tl.float32)
    for step in range(3):
        keys = tl.load(x + 256 * (step + 1) + tile)
        scores = tl.dot(queries, tl.trans(keys)) * 0.25
        new_peak = tl.maximum(peak, tl.max(scores, 1))
        shares = tl.exp2(scores - new_peak[:, None])
        decay = tl.exp2(peak - new_peak)
        weight = weight * decay + tl.sum(shares, 1)
        total = tl.dot(shares.to(tl.float16), keys, total * decay[:, None])
        peak = new_peak
    tl.store(y + tile, total / weight[:, None])


@triton.jit
def triton_atomics(x, y):
    values = tl.load(x + tl.program_id(0) * 256 + tl.arange(0, 256))
    tl.atomic_add(y + (values & 7), values)
    tl.atomic_max(y + 8, tl.max(values, 0))
    tl.atomic_add(y + 16 + tl.arange(0, 16), tl.histogram(values & 15, 16))


@triton.jit
def triton_cumsum(x, y):
    at = tl.program_id(0) * 256 + tl.arange(0, 256)
    tl.store(y + at, tl.cumsum(tl.load(x + at), 0))


@triton.jit
def triton_sort(x, y):
    at = tl.program_id(0) * 128 + tl.arange(0, 128)
    values = tl.load(x + at)
    tl.store(y + at, tl.sort(values) + tl.argmax(values, 0))


@triton.jit
def triton_dropout(x, y):
    at = tl.program_id(0) * 256 + tl.arange(0, 256)
    values = tl.load(x + at, eviction_policy="evict_last")
    tl.store(y + at, tl.where(tl.rand(7, at) > 0.3, values * values, 0.0))


@triton.jit
def product(x, y, kind: tl.constexpr):
    rows, inner, columns = tl.arange(0, 64), tl.arange(0, 32), tl.arange(0, 16)
    a = tl.load(x + rows[:, None] * 32 + inner).to(kind)
    b = tl.load(x + inner[:, None] + columns * 32).to(kind)
    tl.store(y + rows[:, None] * 16 + columns, tl.dot(a, b))


@triton.jit
def triton_dot_f16(x, y):
    product(x, y, tl.float16)


@triton.jit
def triton_dot_f8(x, y):
    product(x, y, tl.float8e4nv)


@triton.jit
def triton_dot_tf32(x, y):
    product(x, y, tl.float32)
