// What link_caller.cu leaves undefined.
__device__ int offset = 7;

__device__ int square(int value) { return value * value; }
