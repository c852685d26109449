#include <thrust/device_ptr.h>
#include <thrust/functional.h>
#include <thrust/reduce.h>
#include <thrust/transform.h>

float negate_and_sum(thrust::device_ptr<float> values, int count) {
  thrust::transform(values, values + count, values, thrust::negate<float>());
  return thrust::reduce(values, values + count);
}
