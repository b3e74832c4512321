// Builds OpenCL files with the first device's own compiler: what kernfit is timed and tested against.
//
//   opencl_build [-OPTION...] FILE...
//
// The options are those of clBuildProgram. Prints "built FILE" or "failed FILE" for each, with the log of a
// failure on standard error, and exits with 1 if any failed.

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <llvm/Support/Path.h>
#include <llvm/Support/raw_ostream.h>

#include <string>
#include <vector>

#include "base/files.h"

namespace {

std::string log_of(cl_program program, cl_device_id device) {
  size_t size = 0;
  clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_LOG, 0, nullptr, &size);
  std::string log(size, '\0');
  clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_LOG, size, log.data(), nullptr);
  return log.substr(0, log.find('\0'));
}

llvm::Error build(cl_context context, cl_device_id device, const std::string& file, std::string options) {
  auto text = kernfit::base::read_file(file);
  if (!text) return text.takeError();
  const char* source = text->c_str();
  options += " -I " + llvm::sys::path::parent_path(kernfit::base::absolute_path(file)).str();
  cl_program program = clCreateProgramWithSource(context, 1, &source, nullptr, nullptr);
  const bool built = clBuildProgram(program, 1, &device, options.c_str(), nullptr, nullptr) == CL_SUCCESS;
  const std::string log = log_of(program, device);
  clReleaseProgram(program);
  return built ? llvm::Error::success() : llvm::createStringError(log);
}

}  // namespace

int main(int argc, char** argv) {
  cl_platform_id platform = nullptr;
  cl_device_id device = nullptr;
  if (clGetPlatformIDs(1, &platform, nullptr) != CL_SUCCESS ||
      clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, nullptr) != CL_SUCCESS) {
    llvm::errs() << "no OpenCL device\n";
    return 2;
  }
  cl_context context = clCreateContext(nullptr, 1, &device, nullptr, nullptr, nullptr);
  std::string options;
  int status = 0;
  for (const std::string& argument : std::vector<std::string>(argv + 1, argv + argc)) {
    if (argument.starts_with('-')) {
      options += " " + argument;
      continue;
    }
    llvm::Error error = build(context, device, argument, options);
    llvm::outs() << (error ? "failed " : "built ") << argument << "\n";
    if (error) status = 1;
    llvm::logAllUnhandledErrors(std::move(error), llvm::errs());
  }
  clReleaseContext(context);
  return status;
}
