// What the checks behind execution_spaces.h share.
#pragma once

#include <clang/AST/Decl.h>

#include "frontend/passes/execution_spaces.h"

namespace kernfit::frontend {

struct Restrictions {
  Parsed& parsed;
  const Pass& pass;
  const PassFacts& facts;
  const flags::CompileFlags& flags;

  void refuse(clang::SourceLocation at, std::string message) const;

  bool surely_lacks(bool flag) const { return flags.switches_known && !flag; }
  bool surely_whole_program() const {
    return surely_lacks(flags.relocatable || flags.extensible_whole_program);
  }

  // Whether a declaration is of a built-in header, which does not have all of the real one's specifiers.
  bool is_modelled(const clang::Decl& decl) const;

  bool is_host_variable(const clang::VarDecl& variable) const;

  // Whether a variable's value is known only once code has run.
  bool needs_code_to_initialise(const clang::VarDecl& variable) const;
};

// "__shared__", "__constant__", "__managed__" or "__device__"; empty for a variable of the host.
llvm::StringRef memory_space(const clang::VarDecl& variable);

// Those on kernels, virtual functions and variables outside functions.
void check_declarations(const Restrictions& restrictions);

}  // namespace kernfit::frontend
