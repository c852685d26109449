#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_scan.cuh>

void sort_and_scan(void* scratch, size_t& size, const int* in, int* out, int count) {
  cub::DeviceRadixSort::SortKeys(scratch, size, in, out, count);
  cub::DeviceScan::InclusiveSum(scratch, size, in, out, count);
}
