// Linked with a fixture that has `run` and calls `launched`: prints the line of each launch, and its status.
#include <cstdio>

void run(int n);

void launched(int line) { std::printf("%d %d\n", line, cudaGetLastError()); }

int main() { run(1); }
