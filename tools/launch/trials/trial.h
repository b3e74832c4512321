// Runs the kernels of a rule's fixture on the card. With no arguments the program lists its trials; with the
// names of some, it prints "right", "wrong" or "hangs" for each.
#pragma once

#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <functional>
#include <numeric>
#include <string>
#include <vector>

enum Verdict { silent, reported };

struct Trial {
  std::string name;
  Verdict verdict;  // kernfit's, as the fixture has it
  std::function<bool()> gives_right_answer;
};

std::vector<Trial> trials();

// Ends the process if the kernel does not finish, which is the only way to stop it.
inline void wait_for_kernel() {
  const auto limit = std::chrono::steady_clock::now() + std::chrono::seconds(getenv("PATIENT") ? 20 : 1);
  while (cudaStreamQuery(nullptr) == cudaErrorNotReady) {
    if (std::chrono::steady_clock::now() < limit) continue;
    std::puts("hangs");
    std::fflush(stdout);
    _exit(0);
  }
}

// What `launch` makes of these numbers; nothing if it fails.
template <class T, class Launch>
std::vector<T> result_of(std::vector<T> numbers, Launch launch) {
  T* data = nullptr;
  const size_t bytes = numbers.size() * sizeof(T);
  cudaMalloc(&data, bytes);
  cudaMemcpy(data, numbers.data(), bytes, cudaMemcpyHostToDevice);
  launch(data);
  wait_for_kernel();
  cudaMemcpy(numbers.data(), data, bytes, cudaMemcpyDeviceToHost);
  cudaFree(data);
  if (cudaGetLastError() != cudaSuccess) numbers.clear();
  return numbers;
}

// A trial in which a launch turns `count` ones at `p` into numbers with this sum.
#define SUMS_TO(sum, count, verdict, kernel, blocks, threads, ...)                                         \
  Trial {                                                                                                  \
    #kernel, verdict, [] {                                                                                 \
      const auto result =                                                                                  \
          result_of(std::vector<int>(count, 1), [](int* p) { kernel<<<blocks, threads>>>(__VA_ARGS__); }); \
      return std::reduce(result.begin(), result.end()) == (sum);                                           \
    }                                                                                                      \
  }

int main(int argc, char** argv) {
  for (const Trial& trial : trials()) {
    if (argc == 1) std::printf("%s %s\n", trial.name.c_str(), trial.verdict ? "reported" : "silent");
    if (std::count(argv + 1, argv + argc, trial.name))
      std::puts(trial.gives_right_answer() ? "right" : "wrong");
  }
}
