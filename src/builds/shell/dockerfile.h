#pragma once

#include "builds/shell/shell.h"
#include "catalog/version.h"

namespace kernfit::builds::shell {

// Follows a Dockerfile's ARG, ENV, WORKDIR, COPY and RUN. The shell's folder is taken for the build context.
void run_dockerfile(const Document& dockerfile, Shell& shell);

// The CUDA version that its base image or an ARG names, as in nvidia/cuda:11.8.0 or CUDA_VERSION=11.8.
std::optional<catalog::Version> toolkit_of_image(const Document& dockerfile);

// Whether it runs make, CMake or setup.py.
bool runs_a_build(const Document& dockerfile);

}  // namespace kernfit::builds::shell
