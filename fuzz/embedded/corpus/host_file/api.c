#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#define S(...) #__VA_ARGS__
const char* a[] = {"#define N 4" "// c", R"x(kernel void k(){})x", S(
#if cl_khr_fp64
#pragma unroll
#endif
\n __kernel void j(){})};
void f(char* p) { char b[99]; size_t n = 9; sprintf(b, "__kernel void %s(){%d\x41\
}", p); if (p) strcat(b, "x");
  q = clCreateProgramWithSource(c, 3, a, &n, 0); clBuildProgram(q, 0, 0, "-D A=1", 0, 0); clCreateKernel(q, "k", 0); }
