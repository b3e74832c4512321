// The declarations of libraries, each in its namespace or class, and how far each has come towards the
// parser.
#pragma once

#include <llvm/ADT/DenseMap.h>
#include <llvm/ADT/DenseSet.h>
#include <llvm/ADT/TinyPtrVector.h>

#include "frontend/lazy/declaration.h"
#include "frontend/lazy/library_names.h"

namespace kernfit::frontend::lazy {

struct Namespace {
  clang::IdentifierInfo* name = nullptr;
  bool is_inline = false;
  Libraries library = LibraryNames::kGlobal;
  Name known_as = nullptr;        // that of the one around it, if it is inline or has none
  llvm::DenseSet<Name> declared;  // its functions and classes
};

// One `namespace a {` or `extern "C" {`.
struct Scope {
  const Scope* parent = nullptr;
  Namespace* space = nullptr;     // the innermost one
  clang::Token label;             // the namespace's name, or the string
  bool ends_with_parent = false;  // `b` in `namespace a::b {`
};

struct Node;

// What a node has once it is needed: its tokens without placeholders, and the members to put at
// `members_at`.
struct Expansion {
  Tokens tokens;
  std::vector<Node*> members;
  size_t members_at = 0;
  llvm::DenseMap<Name, llvm::TinyPtrVector<Node*>> members_by_name;
};

struct Node {
  enum class State { waiting, reading_operands, needed, returned };

  Declaration declaration;
  const Scope* scope = nullptr;
  const Node* owner = nullptr;  // the class, for a member
  size_t order = 0;
  State state = State::waiting;
  bool first_overload = false;
  bool named_by_its_class = false;
  Expansion* expansion = nullptr;
};

// The members of that name in the class, or else in the nearest one around it that has any.
inline llvm::ArrayRef<Node*> members_named(Name name, const Node* owner) {
  for (; owner; owner = owner->owner) {
    const auto& members = owner->expansion->members_by_name;
    if (const auto found = members.find(name); found != members.end()) return found->second;
  }
  return {};
}

}  // namespace kernfit::frontend::lazy
