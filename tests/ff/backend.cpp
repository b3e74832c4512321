#include "ff/backend.h"

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <gtest/gtest.h>
#include <llvm/Support/MathExtras.h>

#include <fstream>
#include <memory>

#include "base/error.h"
#include "base/files.h"
#include "support/workspace.h"

namespace kernfit::test {
namespace {

cl_device_id find_device(Device device) {
  setenv("POCL_CACHE_DIR", build_path("test-cache/pocl").c_str(), 0);
  cl_uint count = 0;
  if (clGetPlatformIDs(0, nullptr, &count) != CL_SUCCESS) return nullptr;
  std::vector<cl_platform_id> platforms(count);
  clGetPlatformIDs(count, platforms.data(), nullptr);
  const cl_device_type type = device == Device::opencl_gpu ? CL_DEVICE_TYPE_GPU : CL_DEVICE_TYPE_CPU;
  cl_device_id found = nullptr;
  for (cl_platform_id platform : platforms)
    if (clGetDeviceIDs(platform, type, 1, &found, nullptr) == CL_SUCCESS) return found;
  return nullptr;
}

template <class Object>
auto owned(Object* object, cl_int (*release)(Object*)) {
  return std::unique_ptr<Object, cl_int (*)(Object*)>(object, release);
}

std::string build_log(cl_program program, cl_device_id device) {
  size_t size = 0;
  clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_LOG, 0, nullptr, &size);
  std::string log(size, ' ');
  clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_LOG, size, log.data(), nullptr);
  return log;
}

std::vector<Answer> run_opencl(const Backend& backend, std::vector<Case> cases) {
  std::string source = backend.prelude;
  for (const char* file : {"include/kernfit/ff.h", "tests/ff/case.h", "tests/ff/fixtures/evaluate.h"})
    source += llvm::cantFail(base::read_file(source_path(file)));
  const char* text = source.c_str();

  cl_device_id device = find_device(backend.device);
  const auto context =
      owned(clCreateContext(nullptr, 1, &device, nullptr, nullptr, nullptr), clReleaseContext);
  const auto program =
      owned(clCreateProgramWithSource(context.get(), 1, &text, nullptr, nullptr), clReleaseProgram);
  if (clBuildProgram(program.get(), 1, &device, backend.build.c_str(), nullptr, nullptr) != CL_SUCCESS) {
    ADD_FAILURE() << build_log(program.get(), device);
    return {};
  }

  const size_t group = 32, wanted = cases.size(), count = llvm::alignTo(wanted, group);
  cases.resize(count);
  std::vector<Answer> answers(count);
  const auto in =
      owned(clCreateBuffer(context.get(), CL_MEM_COPY_HOST_PTR, count * sizeof(Case), cases.data(), nullptr),
            clReleaseMemObject);
  const auto out =
      owned(clCreateBuffer(context.get(), CL_MEM_WRITE_ONLY, count * sizeof(Answer), nullptr, nullptr),
            clReleaseMemObject);
  const auto queue = owned(clCreateCommandQueue(context.get(), device, 0, nullptr), clReleaseCommandQueue);
  const auto kernel = owned(clCreateKernel(program.get(), "evaluate_all", nullptr), clReleaseKernel);
  cl_uint index = 0;
  for (cl_mem buffer : {in.get(), out.get()})
    EXPECT_EQ(clSetKernelArg(kernel.get(), index++, sizeof(cl_mem), static_cast<const void*>(&buffer)),
              CL_SUCCESS);
  EXPECT_EQ(
      clEnqueueNDRangeKernel(queue.get(), kernel.get(), 1, nullptr, &count, &group, 0, nullptr, nullptr),
      CL_SUCCESS);
  EXPECT_EQ(clEnqueueReadBuffer(queue.get(), out.get(), CL_TRUE, 0, count * sizeof(Answer), answers.data(), 0,
                                nullptr, nullptr),
            CL_SUCCESS);
  answers.resize(wanted);
  return answers;
}

std::vector<Answer> run_compiled(const Backend& backend, const std::vector<Case>& cases) {
  const Workspace workspace;
  workspace.write("cases", {reinterpret_cast<const char*>(cases.data()), cases.size() * sizeof(Case)});
  const Outcome outcome = workspace.run(
      formatted("{0} -I {1} -x {2} {3} -o runner && ./runner <cases >answers", backend.build,
                shell_word(source_path("include")), backend.device == Device::cuda ? "cu" : "c++",
                shell_word(source_path("tests/ff/fixtures/runner.cu"))));
  std::vector<Answer> answers(cases.size());
  if (std::ifstream(workspace.path("answers"))
          .read(reinterpret_cast<char*>(answers.data()), answers.size() * sizeof(Answer)))
    return answers;
  ADD_FAILURE() << outcome.err;
  return {};
}

}  // namespace

std::optional<std::string> missing_for(const Backend& backend) {
  if (backend.device == Device::opencl_cpu && !find_device(backend.device)) return "no OpenCL CPU device";
  if (backend.device == Device::opencl_gpu && !find_device(backend.device)) return "no OpenCL GPU";
  if (backend.device == Device::opencl_cpu || backend.device == Device::opencl_gpu) return std::nullopt;
  if (backend.device == Device::cuda && Workspace().run("nvidia-smi -L | grep GPU").status != 0)
    return "no NVIDIA GPU";
  const std::string compiler = backend.build.substr(0, backend.build.find(' '));
  if (!has_program(compiler)) return "no " + compiler;
  return std::nullopt;
}

std::vector<Answer> run_cases(const Backend& backend, const std::vector<Case>& cases) {
  const bool compiled = backend.device == Device::host || backend.device == Device::cuda;
  return compiled ? run_compiled(backend, cases) : run_opencl(backend, cases);
}

}  // namespace kernfit::test
