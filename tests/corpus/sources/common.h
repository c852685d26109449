#pragma once

// Every kernel reads x and writes y.
#define KERNEL(name, In, Out) extern "C" __global__ void name(const In* __restrict__ x, Out* y)

__device__ inline int global_index() { return blockIdx.x * blockDim.x + threadIdx.x; }
