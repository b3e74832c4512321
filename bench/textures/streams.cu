// Times a texture that a functor reads, which `kernfit port` keeps in constant memory, on non-blocking
// streams. Build it once as it is, with CUDA 11, and once after `kernfit port`. "wrong" counts the launches
// that read another buffer than the one that was bound.
#include <stdio.h>

#include <algorithm>
#include <chrono>

texture<int> line;

constexpr int kRounds = 501;

struct Functor {
  __device__ int operator()(int i) const { return tex1Dfetch(line, i); }
};
__global__ void apply(int expected, int* wrong) {
  if (Functor()(threadIdx.x) != expected && threadIdx.x == 0) atomicAdd(wrong, 1);
}

int main() {
  int *buffers[2], *wrong;
  cudaStream_t streams[2];
  for (int side = 0; side < 2; ++side) {
    cudaMalloc(&buffers[side], 1024);
    cudaMemset(buffers[side], side, 1024);
    cudaStreamCreateWithFlags(&streams[side], cudaStreamNonBlocking);
  }
  cudaMalloc(&wrong, sizeof *wrong);

  for (int variant = 0; variant < 4; ++variant) {
    const bool rebinds = variant % 2, alternates = variant / 2;
    cudaMemset(wrong, 0, sizeof *wrong);
    cudaBindTexture(0, line, buffers[0], 1024);
    cudaDeviceSynchronize();
    double least = 1e9;
    for (int repeat = 0; repeat < 15; ++repeat) {
      const auto start = std::chrono::steady_clock::now();
      for (int i = 0; i < kRounds; ++i) {
        const int side = rebinds ? i % 2 : 0;
        if (rebinds) cudaBindTexture(0, line, buffers[side], 1024);
        apply<<<1, 256, 0, streams[alternates ? i % 2 : 0]>>>(side * 0x01010101, wrong);
      }
      cudaDeviceSynchronize();
      least = std::min(
          least, std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start).count());
    }
    int count = 0;
    cudaMemcpy(&count, wrong, sizeof count, cudaMemcpyDeviceToHost);
    printf("%-11s %-11s %7.2f ms  %d wrong  %s\n", alternates ? "two streams" : "one stream",
           rebinds ? "rebound" : "bound once", least, count, cudaGetErrorName(cudaGetLastError()));
  }
}
