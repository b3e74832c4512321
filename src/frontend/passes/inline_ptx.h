// The mistakes in inline PTX that ptxas refuses on every target. What only some targets lack is in the
// catalog.
#pragma once

#include <llvm/ADT/StringRef.h>

#include <optional>
#include <string>

#include "catalog/version.h"

namespace clang {
class GCCAsmStmt;
}

namespace kernfit::frontend {

// The width of the register that a constraint such as "r" asks for; 0 if it asks for none.
int bits_of_constraint(llvm::StringRef letter);

// Whether the statement is PTX, and not the host's assembly language.
bool is_ptx(const clang::GCCAsmStmt& assembly);

// The first mistake in its text. Only opcodes, and the operands of plain arithmetic, loads and stores, are
// judged.
std::optional<std::string> fault_of_ptx(const clang::GCCAsmStmt& assembly,
                                        std::optional<catalog::Version> toolkit);

}  // namespace kernfit::frontend
