#include "launch/fixtures/arch_macro_in_host.cu"
#include "trial.h"

__global__ void values_on_the_card(int* p) { p[0] = THREADS, p[1] = kTile, p[2] = either(); }

int on_the_card(int index) {
  return result_of(std::vector<int>(3), [](int* p) { values_on_the_card<<<1, 1>>>(p); }).at(index);
}

// The grids that `launch` asks for, by their x.
std::vector<unsigned> grids_of(void (*launch)(int*)) {
  cudaGraph_t graph = nullptr;
  cudaStreamBeginCapture(cudaStreamPerThread, cudaStreamCaptureModeRelaxed);
  launch(nullptr);
  cudaStreamEndCapture(cudaStreamPerThread, &graph);
  cudaGraphNode_t nodes[8];
  size_t count = std::size(nodes);
  cudaGraphGetNodes(graph, nodes, &count);
  std::vector<unsigned> grids;
  for (cudaKernelNodeParams node; count-- && !cudaGraphKernelNodeGetParams(nodes[count], &node);)
    grids.push_back(node.gridDim.x);
  return grids;
}

bool launches(void (*launch)(int*), unsigned grid) { return std::ranges::count(grids_of(launch), grid); }

std::vector<Trial> trials() {
  return {
      {"macro", reported, [] { return on_the_card(0) == THREADS; }},
      {"constant", reported, [] { return on_the_card(1) == kTile; }},
      {"host_and_device", silent, [] { return on_the_card(2) == 1 && either() == 0; }},
      {"launch_for_new_cards", reported, [] { return launches(run, 2); }},
      {"launch_that_provides_for_the_host", silent, [] { return launches(run, 3); }},
      {"launch_for_the_host", silent, [] { return launches(run, 4); }},
      {"launch_by_flag", reported, [] { return launches(launch_by_flag, 1); }},
  };
}
