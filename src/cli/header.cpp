#include "cli/command.h"
#include "frontend/parser/ff_header.h"

namespace kernfit::cli {
namespace {

llvm::Expected<int> print_header(const Arguments&) {
  llvm::outs() << frontend::ff_header();
  return 0;
}

}  // namespace

Command header_command() {
  return {.name = "header",
          .summary = "Print ff.h, which gives near-double accuracy on cards without fast double",
          .examples =
              "  kernfit header > ff.h                     Add it to a CUDA, OpenCL or C++ project\n"
              "  kernfit header | cat - mix.cl > full.cl   Put it in front of an OpenCL kernel",
          .run = print_header};
}

}  // namespace kernfit::cli
