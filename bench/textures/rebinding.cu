// Times code that uses texture references. Build it once as it is, with CUDA 11, and once after `kernfit
// port`.
#include <stdio.h>

#include <algorithm>
#include <chrono>

texture<float> line;
texture<float, 2> plane;
texture<float> for_functor;

constexpr int kRounds = 501, kSide = 2048;

__global__ void read_line(float* out) { out[threadIdx.x] = tex1Dfetch(line, threadIdx.x); }

__global__ void blur(float* out) {
  const int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y;
  float sum = 0;
  for (int i = 0; i < 25; ++i) sum += tex2D(plane, x + i % 5, y + i / 5);
  out[y * kSide + x] = sum;
}

struct Functor {
  __device__ float operator()(int i) const { return tex1Dfetch(for_functor, i); }
};
__global__ void apply(float* out) { out[threadIdx.x] = Functor()(threadIdx.x); }

template <class Round>
void report(const char* name, Round round) {
  double least = 1e9;
  for (int repeat = 0; repeat < 15; ++repeat) {
    const auto start = std::chrono::steady_clock::now();
    for (int i = 0; i < kRounds; ++i) round(i % 2);
    cudaDeviceSynchronize();
    least = std::min(
        least, std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start).count());
  }
  printf("%-34s %7.2f ms  %s\n", name, least, cudaGetErrorName(cudaGetLastError()));
}

int main() {
  float* buffers[2];
  cudaArray* arrays[2];
  for (float*& buffer : buffers) cudaMalloc(&buffer, kSide * kSide * sizeof(float));
  for (cudaArray*& array : arrays) cudaMallocArray(&array, &plane.channelDesc, kSide, kSide);

  report("linear memory, rebound", [&](int side) {
    cudaBindTexture(0, line, buffers[side], 1024);
    read_line<<<1, 256>>>(buffers[1 - side]);
    cudaUnbindTexture(line);
  });
  report("pitched memory, rebound", [&](int side) {
    cudaBindTexture2D(0, plane, buffers[side], kSide, kSide, kSide * sizeof(float));
    blur<<<1, 32>>>(buffers[1 - side]);
  });
  report("arrays, rebound", [&](int side) {
    cudaBindTextureToArray(plane, arrays[side]);
    blur<<<1, 32>>>(buffers[0]);
  });
  report("bound once, tiny kernel", [&](int) { blur<<<1, 32>>>(buffers[0]); });
  report("bound once, large kernel", [&](int) { blur<<<dim3(kSide / 256, kSide), 256>>>(buffers[0]); });
  report("read by a functor, rebound", [&](int side) {
    cudaBindTexture(0, for_functor, buffers[side], 1024);
    apply<<<1, 256>>>(buffers[1 - side]);
  });
  report("read by a functor, bound once", [&](int) { apply<<<1, 256>>>(buffers[0]); });
}
