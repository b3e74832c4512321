// For each name, which libraries declare it, and in which of them the code so far may look it up.
#pragma once

#include <llvm/ADT/DenseMap.h>

#include <deque>
#include <functional>

#include "frontend/lazy/references.h"

namespace kernfit::frontend {

// A set of outermost namespaces, such as std and cuda, one bit each. Both have a `tuple`, and a mention of
// one should not make the other needed.
using Libraries = uint32_t;

class LibraryNames {
 public:
  static constexpr Libraries kGlobal = 1;  // also stands for the namespaces that there are no bits left for
  static constexpr Libraries kEverywhere = ~Libraries{0};

  struct Use {
    bool mentioned = false;  // if only as a member
    bool called = false;     // without a qualifier
    bool by_project = false;
    bool follows_project = false;  // it is sought in each library that the project opens
    bool has_defaults = false;     // a function template of this name has default arguments
    bool lends_operators = false;  // a using-declaration takes an operator from a namespace of this name
    Calls calls = 0;
    Libraries sought_in = 0;
    Libraries class_in = 0;
    Libraries namespace_in = 0;  // of an inner namespace
    Libraries library = 0;       // if it is the name of an outermost namespace; everywhere for an alias
  };

  // `on_change` is told of each name that may now be found in more places.
  explicit LibraryNames(std::function<void(Name)> on_change) : on_change_(std::move(on_change)) {}

  Use& operator[](Name name);

  // A bit for a new outermost namespace.
  Libraries add_library(Name name);
  // For `using namespace`, with any one name of the namespace.
  void add_directive(Libraries around, Name name);

  // Where code in the library `around` may find the name. Empty for a member.
  Libraries scope_of(const Reference& reference, Libraries around);

  void mention(const Reference& reference, Libraries around);
  void mention_in_project(const Reference& reference);

 private:
  Libraries seen_from(Libraries libraries) const;
  void seek(Name name, Libraries where, bool called = false, Calls calls = 0);

  std::function<void(Name)> on_change_;
  llvm::DenseMap<Name, Use*> index_;
  std::deque<Use> uses_;
  Libraries next_library_ = kGlobal << 1;
  Libraries with_directives_ = 0;  // through which they may see any other
  Libraries opened_by_project_ = kGlobal;
  std::vector<Name> project_names_;  // those that follow the project
};

}  // namespace kernfit::frontend
