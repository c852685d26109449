import math

from numba import cuda, int32


def numba_reduce(x, y):
    tile = cuda.shared.array(128, int32)
    t = cuda.threadIdx.x
    tile[t] = x[cuda.grid(1)]
    gap = 64
    while gap > 0:
        cuda.syncthreads()
        if t < gap:
            tile[t] += tile[t + gap]
        gap //= 2
    if t == 0:
        cuda.atomic.add(y, 0, tile[0])
    cuda.atomic.max(y, 1 + x[cuda.grid(1)] % 15, x[t])


def numba_orbit(x, y):
    i = cuda.grid(1)
    z = c = complex(x[i], x[-1 - i]) / 3
    for _ in range(4):
        z = z * z + c
    y[i] = math.log1p(abs(z)) + math.atan2(z.imag, z.real) + x[i] // 0.3
