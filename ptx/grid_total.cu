#include <cooperative_groups.h>

// Subtracts each element from the total of them all, which is known only once the whole grid has added to it.
extern "C" __global__ void total_of_others(const int* x, int* total, int* y, int count) {
  const cooperative_groups::grid_group grid = cooperative_groups::this_grid();
  for (int i = grid.thread_rank(); i < count; i += grid.size()) atomicAdd(total, x[i]);
  grid.sync();
  for (int i = grid.thread_rank(); i < count; i += grid.size()) y[i] = *total - x[i];
}
