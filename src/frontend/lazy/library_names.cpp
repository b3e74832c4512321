#include "frontend/lazy/library_names.h"

#include <llvm/ADT/STLExtras.h>

#include <utility>

namespace kernfit::frontend {

using Form = Reference::Form;

LibraryNames::Use& LibraryNames::operator[](Name name) {
  Use*& use = index_[name];
  if (!use) use = &uses_.emplace_back();
  return *use;
}

Libraries LibraryNames::add_library(Name name) {
  return (*this)[name].library =
             next_library_ == 0 ? kGlobal : std::exchange(next_library_, next_library_ << 1);
}

void LibraryNames::add_directive(Libraries around, Name name) {
  if (((*this)[name].library & ~around) != 0) with_directives_ |= around;
}

Libraries LibraryNames::seen_from(Libraries libraries) const {
  return (libraries & with_directives_) != 0 ? kEverywhere : libraries;
}

Libraries LibraryNames::scope_of(const Reference& reference, Libraries around) {
  switch (reference.form) {
    case Form::member:
    case Form::own_member:
    case Form::declared:
      return 0;
    case Form::implied:
      return kEverywhere;
    case Form::global:
      return seen_from(kGlobal);
    case Form::qualified: {
      if (const Use& qualifier = (*this)[reference.qualifier];
          (qualifier.library | qualifier.namespace_in) == 0)
        return 0;
      const Use& root = (*this)[reference.root];
      const Libraries inner = reference.from_global ? kGlobal : seen_from(around | kGlobal);
      return seen_from(root.library | (root.namespace_in & inner));
    }
    default:
      return seen_from(around | kGlobal);
  }
}

void LibraryNames::seek(Name name, Libraries where, bool called, Calls calls) {
  Use& use = (*this)[name];
  if (use.mentioned && (where & ~use.sought_in) == 0 && (use.called || !called) && (calls & ~use.calls) == 0)
    return;
  use.mentioned = true;
  use.called |= called;
  use.calls |= calls;
  use.sought_in |= where;
  on_change_(name);
}

void LibraryNames::mention(const Reference& reference, Libraries around) {
  const Libraries scope = scope_of(reference, around);
  seek(reference.name, scope, reference.form == Form::call, scope == 0 ? 0 : reference.calls);
}

// The project's own namespaces and aliases are not followed. Once it opens a library anywhere, all its names
// but those with a library's qualifier may be found there. So may those that it declares, as they may clash.
void LibraryNames::mention_in_project(const Reference& reference) {
  Use& use = (*this)[reference.name];
  if (!std::exchange(use.by_project, true)) on_change_(reference.name);
  if (const Libraries opened = reference.opens ? use.library : 0; (opened & ~opened_by_project_) != 0) {
    opened_by_project_ |= opened;
    for (const Name name : project_names_) seek(name, seen_from(opened_by_project_));
  }
  const bool is_plain = reference.form == Form::declared ||
                        (reference.form == Form::qualified && (*this)[reference.root].library == 0);
  const Reference sought = is_plain ? Reference{.name = reference.name, .calls = reference.calls} : reference;
  if (!llvm::is_contained({Form::member, Form::own_member, Form::qualified}, sought.form) &&
      !std::exchange(use.follows_project, true))
    project_names_.push_back(reference.name);
  mention(sought, opened_by_project_);
}

}  // namespace kernfit::frontend
