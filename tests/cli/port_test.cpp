#include <gmock/gmock.h>

#include "support/workspace.h"

namespace kernfit::test {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

constexpr const char* kKernel = "__global__ void k(float* p) { *p *= 0.1; }\n";

struct Port : testing::Test {
  Port() {
    folder.write("Makefile", "a.o: a.cu\n\tnvcc -arch=sm_35 -c a.cu\n");
    folder.write("a.cu", std::string(kKernel) + "void wait() { cudaThreadSynchronize(); }\n");
  }

  Outcome port(const std::string& arguments = "") const {
    return folder.run("kernfit port --gpu H100 --toolkit 13.0 " + arguments);
  }

  Workspace folder;
};

TEST_F(Port, RepairsTheBuildAndLeavesPrecisionAlone) {
  const Outcome first = port();
  EXPECT_EQ(first.status, 0) << first.out << first.err;
  EXPECT_THAT(first.out, AllOf(HasSubstr("a.cu:2:15: write cudaDeviceSynchronize"), HasSubstr("\nDone: ")));
  EXPECT_EQ(folder.read("a.cu"), std::string(kKernel) + "void wait() { cudaDeviceSynchronize(); }\n");
  EXPECT_THAT(folder.read("Makefile"), AllOf(HasSubstr("sm_90"), Not(HasSubstr("sm_35"))));
  EXPECT_THAT(port().out, HasSubstr("Fixed 0 findings"));
}

TEST_F(Port, APreviewGivesThePatchAndTheVerdictThatWouldFollow) {
  const std::string before = folder.read("a.cu");
  const Outcome preview = port("--diff");
  EXPECT_EQ(preview.status, 1);
  EXPECT_THAT(preview.out, AllOf(testing::StartsWith("--- a/"), HasSubstr("+void wait() { cudaDeviceSync")));
  EXPECT_THAT(preview.err, HasSubstr("Done: "));
  EXPECT_EQ(folder.read("a.cu"), before);
}

TEST_F(Port, SaysWhatIsLeftInOrderOfImportance) {
  folder.write("a.cu", "#include <absent.h>\n");
  folder.write("b.cu", "__device__ double atomicAdd(double* p, double v) { return *p += v; }\n");
  folder.write("z.c", "#include <cudnn.h>\nvoid f() { cudnnGetConvolutionForwardAlgorithm(); }\n");
  const Outcome outcome = port("--format json");
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.findings(), ElementsAre("z.c:2:12 removed-api", "a.cu:1:11 incomplete-analysis"));
  const llvm::json::Object verdict = *outcome.json().getObject("port");
  EXPECT_EQ(verdict.getBoolean("done"), false);
  for (const char* part : {"conditional", "left", "unchecked"})
    EXPECT_EQ(verdict.getArray(part)->size(), 1U) << part;
}

TEST_F(Port, ALaunchThatNoCardTakesDoesNotHoldBackTheTargets) {
  folder.write("a.cu", std::string(kKernel) + "void run(float* p) { k<<<1, 2048>>>(p); }\n");
  EXPECT_THAT(port("--format json").findings(), ElementsAre(HasSubstr("launch-too-large")));
  EXPECT_THAT(folder.read("Makefile"), HasSubstr("sm_90"));
}

TEST_F(Port, IsDoneThoughALaunchBoundSuitsOnlyTheNamedCard) {
  folder.write("a.cu", "__global__ void __launch_bounds__(1024, 2) k() {}\n");
  EXPECT_EQ(port().status, 0);
}

TEST_F(Port, NamesACommandThatHasLostItsTab) {
  folder.write("Makefile", "a.o: a.cu\n        nvcc -arch=sm_35 -c a.cu\n");
  EXPECT_THAT(port().out, HasSubstr("Makefile:2:9: this build file cannot be read in full"));
}

TEST_F(Port, WidensWhatIsComputedFromAWidenedIndex) {
  folder.write("a.cu", R"(__global__ void fill(float* a, long long n) {
  for (int i = blockIdx.x * blockDim.x; i < n; i += gridDim.x * blockDim.x) {
    int at = i + threadIdx.x;
    a[at] = 1;
  }
})");
  EXPECT_EQ(port().status, 0);
  EXPECT_THAT(folder.read("a.cu"), HasSubstr("long long at = "));
}

TEST_F(Port, MendsInOneRunWhatARemovedHeaderHid) {
  folder.write("a.cu", R"(#include <torch/extension.h>
#include <THC/THC.h>
__global__ void k(float* p) { p[threadIdx.x] = 1; }
void f(at::Tensor x) {
  k<<<1, 32>>>(x.contiguous().data_ptr<float>());
  THCudaCheck(cudaGetLastError());
})");
  port();
  EXPECT_THAT(folder.read("a.cu"), AllOf(HasSubstr("getCurrentCUDAStream"), HasSubstr("C10_CUDA_CHECK")));
}

TEST_F(Port, DropsAnOptionThatPtxasRefuses) {
  folder.write("Makefile", "a.o: a.cu\n\tnvcc -arch=sm_90 -Xptxas -abi=no -c a.cu\n");
  EXPECT_EQ(port().status, 0);
  EXPECT_EQ(folder.read("Makefile"), "a.o: a.cu\n\tnvcc -arch=sm_90 -c a.cu\n");
  folder.write("Makefile", "a.o: a.cu\n\tnvcc -arch=sm_90 --ptxas-options=-v,-abi=no -c a.cu\n");
  EXPECT_EQ(port().status, 1);
}

TEST_F(Port, RaisesTheStandardOfTheDependencyCommandToo) {
  if (!has_program("nvcc")) GTEST_SKIP() << "needs Thrust's headers";
  folder.write("a.cu", "#include <thrust/version.h>\n");
  folder.write("Makefile", "a.o: a.cu\n\tnvcc -std=c++11 -M a.cu -o a.d\n\tnvcc -std=c++11 -c a.cu\n");
  port();
  EXPECT_THAT(folder.read("Makefile"), Not(HasSubstr("c++11")));
}

TEST_F(Port, AShuffleThatOnlySomeFilesSplitGetsABallot) {
  folder.write("scan.cuh", R"(template <int kLanes> __global__ void scan(int* p) {
  if (threadIdx.x < kLanes) {
    p[threadIdx.x] = __shfl_up(p[0], 1);
  }
}
)");
  folder.write("a.cu", "#include \"scan.cuh\"\nvoid f(int* p) { scan<64><<<1, 128>>>(p); }\n");
  folder.write("b.cu", "#include \"scan.cuh\"\nvoid g(int* p) { scan<16><<<1, 128>>>(p); }\n");
  folder.write("Makefile", "all:\n\tnvcc -arch=sm_35 -c a.cu b.cu\n");
  port();
  EXPECT_THAT(folder.read("scan.cuh"),
              AllOf(HasSubstr("= __ballot_sync("), HasSubstr("__shfl_up_sync(lanes")));
}

TEST_F(Port, DoesNotWidenAnIndexThatIsHashed) {
  for (const std::string use : {"out[i] = (i * 2654435761u) >> 16;", "out[i] = (i << 20) >> 24;",
                                "unsigned h = i * 2654435761u; out[i] = h >> 16;"}) {
    folder.write("a.cu",
                 "__global__ void k(unsigned* out, size_t n) {\n"
                 "unsigned i = blockIdx.x * blockDim.x + threadIdx.x;\nif (i < n) { " +
                     use + " }\n}\n");
    port();
    EXPECT_THAT(folder.read("a.cu"), HasSubstr(use.starts_with("unsigned") ? "unsigned h" : "unsigned i"));
  }
}

TEST_F(Port, WritesItsHeaderThoughAPatternIgnoresIt) {
  folder.write(".gitignore", "*bin*\n");
  folder.write("a.cu",
               "texture<float> t;\n__global__ void k(float* p) { *p = tex1Dfetch(t, 0); }\n"
               "void f(float* p) { cudaBindTexture(0, t, p, 4); k<<<1, 1>>>(p); }\n");
  folder.run("git init -q");
  EXPECT_THAT(port().out, AllOf(HasSubstr("git ignores bindless_textures.h"), HasSubstr("\nDone")));
}

TEST_F(Port, RepairsTheMakefileThatEclipseWrote) {
  folder.write("Makefile",
               "# Automatically-generated file. Do not edit!\na.o: a.cu\n"
               "\tnvcc -gencode arch=compute_35,code=sm_35 -M -o a.d a.cu\n"
               "\tnvcc -gencode arch=compute_35,code=compute_35 --compile a.cu\n");
  const Outcome outcome = port();
  EXPECT_EQ(outcome.status, 0) << outcome.out;
  EXPECT_THAT(folder.read("Makefile"), Not(HasSubstr("_35")));
}

TEST_F(Port, AHeaderForHostCodeDoesNotHoldBackTheTargets) {
  folder.write("host.cuh", "void set(Parameters* parameters);\n");
  EXPECT_EQ(port().status, 0);
  EXPECT_THAT(folder.read("Makefile"), HasSubstr("sm_90"));
}

TEST_F(Port, AShuffleInAHeaderGetsAMaskForAllItsCallers) {
  folder.write("Makefile", "all:\n\tnvcc -arch=sm_35 -c a.cu b.cu\n");
  folder.write("warp.h", "__device__ inline int up(int x) { return __shfl_up(x, 1); }\n");
  const std::string start = "#include \"warp.h\"\n__global__ void k(int* p) { ";
  folder.write("a.cu", start + "*p = up(*p); }\n");
  folder.write("b.cu", start + "if (p[threadIdx.x]) *p = up(*p); }\n");
  EXPECT_EQ(port().status, 0);
  EXPECT_THAT(folder.read("warp.h"), HasSubstr("__shfl_up_sync(__activemask(), x, 1)"));
}

TEST_F(Port, SuppliesAHeaderThoughThatUncoversErrors) {
  folder.write("a.cu",
               "#include <cutil.h>\nvoid f() { cutUnknown(); cutOther(); }\nvoid g() { cutThird(); }\n");
  EXPECT_THAT(port().out, AllOf(HasSubstr("cutUnknown"), HasSubstr("Not done")));
  EXPECT_THAT(folder.read("a.cu"), HasSubstr("sdk_helpers.h"));
}

TEST_F(Port, IsNotDoneWhileTheUsersCommandFails) {
  const Outcome outcome = port("--verify false");
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.out, HasSubstr("Not done: the command of --verify fails"));
  EXPECT_THAT(folder.read("a.cu"), HasSubstr("cudaDeviceSynchronize"));
}

TEST_F(Port, KeepsLineEndingsAndAByteOrderMark) {
  folder.write("a.cu",
               "\xEF\xBB\xBFtexture<float> t;  // caf\xE9\r\n__global__ void k(float* p) { *p = "
               "tex1Dfetch(t, 0); }\r\n");
  EXPECT_EQ(port().status, 0);
  EXPECT_EQ(
      folder.read("a.cu"),
      "\xEF\xBB\xBF#include \"bindless_textures.h\"\r\n\r\nstatic bindless::texture<float> t;  // caf\xE9\r\n"
      "__global__ void k(decltype(t)::object t, float* p) { *p = tex1Dfetch(t, 0); }\r\n");
}

TEST_F(Port, FindsTheOneKernelOfManyThatAnotherFileLaunches) {
  std::string code;
  for (int i = 0; i < 80; ++i) {
    const std::string number = std::to_string(i);
    code += "texture<float> t" + number + ";\n__global__ void k" + number + "(float* p) { *p = tex1Dfetch(t" +
            number + ", 0); }\n";
  }
  folder.write("a.cu", code);
  folder.write("b.cu", "__global__ void k78(float*);\nvoid run(float* p) { k78<<<1, 1>>>(p); }\n");
  port();
  EXPECT_THAT(folder.read("a.cu"), AllOf(HasSubstr("k77(decltype(t77)::object t77, float* p)"),
                                         HasSubstr("k78(float* p)"), HasSubstr("tex1Dfetch(t78_object, 0)"),
                                         HasSubstr("k79(decltype(t79)::object t79, float* p)")));
}

TEST_F(Port, TexturesGiveTheOutputOfTheOriginalOnAGpu) {
  if (!has_program("nvcc") || folder.run("nvidia-smi -L").status != 0) GTEST_SKIP() << "needs nvcc and a GPU";
  const std::string fixture = shell_word(source_path("tests/rules/porting/fixtures/textures"));
  const Outcome outcome =
      folder.run("rm *; cp " + fixture + "/{main.cu,other.cu,common.cuh,output.txt} . && " +
                 "kernfit port >&2 && nvcc -arch=native *.cu && ./a.out");
  EXPECT_EQ(outcome.out, folder.read("output.txt")) << outcome.err;
}

TEST_F(Port, WrappersForTheDriverAndCusparseWorkOnAGpu) {
  if (!has_program("nvcc") || folder.run("nvidia-smi -L").status != 0) GTEST_SKIP() << "needs nvcc and a GPU";
  const std::string fixtures = shell_word(source_path("tests/rules/porting/fixtures"));
  const Outcome outcome = folder.run("rm *; cp " + fixtures +
                                     "/{driver_textures/{host.c,kernel.cu,output.txt},sparse/solve.c} . && " +
                                     "{ kernfit port >&2; nvcc -ptx kernel.cu && nvcc host.c -lcuda && "
                                     "./a.out && nvcc solve.c -lcusparse && ./a.out; }");
  EXPECT_EQ(outcome.status, 0) << outcome.err;
  EXPECT_EQ(outcome.out, folder.read("output.txt"));
}

}  // namespace
}  // namespace kernfit::test
