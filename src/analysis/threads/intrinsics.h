#pragma once

// What the library's functions and inline PTX mean for the threads that run them.

#include "analysis/syntax.h"

namespace kernfit::analysis {

enum class Intrinsic {
  pure,         // the result varies as the arguments do
  per_thread,   // it may differ in each thread, as that of atomicAdd does
  barrier,      // __syncthreads and its kin
  warp_sync,    // waits for the lanes of a mask, its first argument
  legacy_warp,  // a shuffle or vote without _sync
  opaque,       // it may do anything, synchronising included
};

// Of a function whose body is not the project's.
Intrinsic classify(const clang::FunctionDecl& callee, const frontend::Parsed& parsed);

// Whether the result of a call of CUB's has a share from every thread of the block.
bool takes_whole_block(const clang::CallExpr& call);

// An instruction `shfl` or `vote` without `.sync`, as offsets into the text of an asm statement.
struct LegacyInstruction {
  size_t after_opcode = 0;
  size_t end = 0;  // after its last operand
  bool is_predicated = false;
};

std::vector<LegacyInstruction> legacy_instructions(llvm::StringRef ptx);

// Whether a statement is a call or an asm that shuffles or votes without _sync.
bool is_legacy_warp_operation(const clang::Stmt& stmt, const frontend::Parsed& parsed);

}  // namespace kernfit::analysis
