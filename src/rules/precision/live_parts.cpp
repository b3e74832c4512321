#include "rules/precision/live_parts.h"

#include <clang/AST/Stmt.h>

#include "analysis/live_code.h"
#include "rules/uses_analysis.h"

namespace kernfit::rules {
namespace {

using clang::Stmt;
using llvm::dyn_cast;

std::optional<const Stmt*> taken_branch(const clang::IfStmt& test, const Body& constants) {
  const auto known =
      test.getCond() && !test.hasInitStorage() ? constant_value(*test.getCond(), constants) : std::nullopt;
  return known ? std::optional(*known != 0 ? test.getThen() : test.getElse()) : std::nullopt;
}

bool always_jumps(const Stmt* statement, const Body& constants) {
  if (!statement) return false;
  if (const auto* block = dyn_cast<clang::CompoundStmt>(statement))
    return always_jumps(block->body_back(), constants);
  if (const auto* label = dyn_cast<clang::SwitchCase>(statement))
    return always_jumps(label->getSubStmt(), constants);
  if (const auto* loop = dyn_cast<clang::DoStmt>(statement))
    return always_jumps(loop->getBody(), constants) && !has_loop_exit(loop->getBody());
  const auto* test = dyn_cast<clang::IfStmt>(statement);
  if (!test) return is_jump(*statement);
  if (const auto taken = taken_branch(*test, constants)) return always_jumps(*taken, constants);
  return always_jumps(test->getElse(), constants) && always_jumps(test->getThen(), constants);
}

bool has_label(const Stmt* statement) {
  return contains(statement,
                  [](const Stmt& part) { return llvm::isa<clang::SwitchCase, clang::LabelStmt>(part); });
}

std::optional<Parts> live_statements(const clang::CompoundStmt& block, const Body& constants) {
  Parts parts;
  bool live = true;
  for (const Stmt* statement : block.body()) {
    if (!live && !has_label(statement)) continue;
    parts.push_back(statement);
    live = !always_jumps(statement, constants);
  }
  return parts.size() < block.size() ? std::optional(parts) : std::nullopt;
}

}  // namespace

std::optional<Parts> live_parts(const Stmt& statement, const Body& constants) {
  if (const auto* block = dyn_cast<clang::CompoundStmt>(&statement))
    return live_statements(*block, constants);
  if (const auto* test = dyn_cast<clang::IfStmt>(&statement))
    if (const auto taken = taken_branch(*test, constants)) return Parts{*taken};
  const auto never_runs = [&](const auto* loop) {
    return loop && loop->getCond() && constant_value(*loop->getCond(), constants) == 0.0 && !has_label(loop);
  };
  if (never_runs(dyn_cast<clang::WhileStmt>(&statement))) return Parts();
  if (const auto* loop = dyn_cast<clang::ForStmt>(&statement); never_runs(loop))
    return Parts{loop->getInit()};
  return std::nullopt;
}

}  // namespace kernfit::rules
