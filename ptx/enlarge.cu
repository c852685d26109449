// Doubles an image's size. The texture unit blends neighbours and handles the edges.
extern "C" __global__ void enlarge(cudaTextureObject_t image, float* large, int width, int height) {
  const int x = blockIdx.x * blockDim.x + threadIdx.x;
  const int y = blockIdx.y * blockDim.y + threadIdx.y;
  if (x < width && y < height) large[y * width + x] = tex2D<float>(image, (x + 0.5f) / 2, (y + 0.5f) / 2);
}
