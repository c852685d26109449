#include <cstdio>

#include "common.h"

struct Shape {
  __device__ virtual ~Shape() {}
  __device__ virtual int area(int scale) const = 0;
};

struct Square : Shape {
  int side;
  __device__ explicit Square(int side) : side(side) {}
  __device__ int area(int scale) const override { return side * side * scale; }
};

struct Frame : Square {
  using Square::Square;
  __device__ int area(int scale) const override { return Square::area(scale) - 4; }
};

KERNEL(calls_virtual, int, int) {
  const int value = x[global_index()];
  const Shape* shape = value % 2 != 0 ? new Square(value) : new Frame(value / 2);
  y[global_index()] = shape->area(3);
  delete shape;
}

struct Triple {
  char tag;
  double weight;
  short parts[3];
};

__device__ Triple grow(Triple t, int by) {
  return {static_cast<char>(t.tag + 1), t.weight * by, {t.parts[2], t.parts[0], 7}};
}
__device__ Triple shrink(Triple t, int by) { return {t.tag, t.weight - by, {t.parts[1], 1, t.parts[0]}}; }
__device__ Triple (*steps[])(Triple, int) = {grow, shrink};

KERNEL(calls_pointers, int, int) {
  const int value = x[global_index()];
  Triple t = {1, 2, {3, 4, 5}};
  for (int k = 0; k < 4; ++k) t = steps[value >> k & 1](t, k + 2);
  y[global_index()] = t.tag + 10 * t.weight + 1000 * t.parts[0] + t.parts[2];
}

__device__ __noinline__ int fibonacci(int n) { return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2); }

__device__ __noinline__ int stacked(int count) {
  volatile int* squares = static_cast<int*>(alloca(count * sizeof(int)));
  for (int k = 0; k < count; ++k) squares[k] = k * k;
  return fibonacci(count) + squares[count / 2];
}

KERNEL(calls_recursive, int, int) { y[global_index()] = stacked((x[global_index()] & 7) + 1); }

KERNEL(calls_printf, int, int) {
  const char* word = x[0] > 5000 ? "never" : "word";
  y[0] = printf("%d %5u|%-5x|%#o %+i %c %hd %ld %llx %%\n", x[0], 7, 255, 8, 3, 'q', 70000, -5L, ~0ULL);
  y[1] = printf("%f %.2e %10.3g %G %a %lf %f %f\n", 1.5f, 12345.678, 0.0001234, 1e-10, 0.75, -0.0, x[0] / 0.0, nan(""));
  y[2] = printf("%s|%8s|%-8s|%.2s|%s\n", word, word, word, word, static_cast<char*>(nullptr));
  y[3] = printf("%p %p % d %05d\n", nullptr, reinterpret_cast<void*>(0x1234), 4, -42);
  y[4] = printf("plain\n");
  y[5] = printf("%*d|\n", 6, 42);
  y[6] = printf("%lu|%.3d\n", sizeof(int), 5);
  y[7] = printf("%y|%d|100%\n", 1);
}
