#include "machine/toolkits.h"

#include <gmock/gmock.h>

#include "base/error.h"
#include "support/workspace.h"

namespace kernfit::machine {
namespace {

using catalog::Version;
using testing::ElementsAre;

class Installed : public testing::Test {
 protected:
  void headers(const std::string& folder, int version) const {
    here_.write(folder + "/cuda_runtime_api.h",
                formatted("/* licence */\r\n#define CUDART_VERSION  {0}\r\n", version));
  }

  std::string nvcc(const std::string& folder) const {
    here_.write(folder + "/nvcc", "#!/bin/sh\ntouch ran\n");
    EXPECT_EQ(here_.run("chmod +x " + folder + "/nvcc").status, 0);
    return here_.path(folder + "/nvcc");
  }

  test::Workspace here_;
};

TEST_F(Installed, ByNvidia) {
  headers("cuda/targets/x86_64-linux/include", 13020);
  here_.write("cuda/targets/x86_64-linux/include/cccl/cub/cub.cuh", "");
  const auto toolkit = toolkit_of_nvcc(nvcc("cuda/bin"));
  EXPECT_EQ(toolkit->version, (Version{13, 2}));
  EXPECT_THAT(toolkit->include_dirs, ElementsAre(here_.path("cuda/targets/x86_64-linux/include"),
                                                 here_.path("cuda/targets/x86_64-linux/include/cccl")));
}

TEST_F(Installed, ByDebian) {
  headers("usr/include", 11080);
  const auto toolkit = toolkit_of_nvcc(nvcc("usr/lib/nvidia-cuda-toolkit/bin"));
  EXPECT_EQ(toolkit->version, (Version{11, 8}));
  EXPECT_EQ(toolkit->root, here_.path("usr"));
}

TEST_F(Installed, AsWheels) {
  headers("nvidia/cuda_runtime/include", 12040);
  here_.write("nvidia/cuda_nvcc/include/crt/host_config.h", "");
  const auto toolkit = toolkit_at(here_.path("nvidia/cuda_nvcc"));
  EXPECT_THAT(toolkit->include_dirs,
              ElementsAre(here_.path("nvidia/cuda_runtime/include"), here_.path("nvidia/cuda_nvcc/include")));
  EXPECT_EQ(toolkit->nvcc, "");
}

TEST_F(Installed, NotWithoutAVersion) {
  here_.write("cuda/include/cuda_runtime_api.h", "");
  EXPECT_FALSE(toolkit_at(here_.path("cuda")));
  EXPECT_FALSE(toolkit_at(here_.path("absent")));
}

TEST_F(Installed, CudaHomeComesBeforeThePathAndNothingIsRun) {
  headers("a/include", 10020);
  headers("b/include", 9000);
  nvcc("b/bin");
  const test::Outcome outcome =
      here_.run("CUDA_HOME=a CUDA_PATH=a/ CUDACXX= PATH=$PWD/b/bin:$PATH kernfit gpu | grep -m2 Toolkit; ls");
  EXPECT_THAT(
      outcome.out,
      testing::MatchesRegex(".*CUDA 10.2 in [^\n]*/a .no nvcc. .the default.\n.*CUDA 9.0 in .*/b\na\nb\n"));
}

}  // namespace
}  // namespace kernfit::machine
