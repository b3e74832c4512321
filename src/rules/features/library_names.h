#pragma once

#include <llvm/ADT/DenseMap.h>

#include <memory>

#include "catalog/features.h"

namespace clang {
class NamedDecl;
}

namespace kernfit::rules {

// What the catalog says of a name. `api` is present only if the toolkit lacks it.
struct Limits {
  std::optional<catalog::Feature> feature;
  std::optional<catalog::Api> api;
};

// Looks up the declarations of libraries in the catalog, each once.
class LibraryNames {
 public:
  explicit LibraryNames(std::optional<catalog::Version> toolkit) : toolkit_(toolkit) {}

  // The limits of the declaration and of the namespaces around it. Valid while this object lives.
  const Limits& of(const clang::NamedDecl& decl);
  Limits of(llvm::StringRef name, llvm::ArrayRef<std::string> arguments = {}) const;

  // The toolkit by which features are judged: the newest, if none is known.
  catalog::Version toolkit() const;

 private:
  std::optional<catalog::Version> toolkit_;
  llvm::DenseMap<const clang::NamedDecl*, std::unique_ptr<Limits>> known_;
};

}  // namespace kernfit::rules
