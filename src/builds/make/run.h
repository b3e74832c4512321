#pragma once

#include "builds/make/makefile.h"

namespace kernfit::builds::make {

// What one run of make compiles, and which others it starts.
struct MakeRun {
  std::vector<Unit> units;
  std::vector<Unit> other_commands;
  std::vector<report::Finding> findings;
  std::vector<MakeCall> calls;
  std::vector<std::string> switches;  // that are off, and would turn CUDA on
  Switches all_switches;
  bool has_cuda_goal = false;  // or else its units are what its pattern rules could compile
};

// The call that "make -C folder NAME=VALUE goal" makes. Nothing if it builds nothing.
std::optional<MakeCall> read_make_command(llvm::ArrayRef<Traced> words, MakeCall call, Documents& documents);

MakeRun run_make(const MakeCall& call, Reading& reading, Budget& budget);

}  // namespace kernfit::builds::make
