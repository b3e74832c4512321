#pragma once

#include <llvm/ADT/ArrayRef.h>
#include <llvm/ADT/DenseSet.h>

#include <optional>
#include <string>

#include "analysis/body.h"
#include "rules/uses_analysis.h"

namespace kernfit::rules {

// What the code calls the type of its float data.
struct FloatType {
  std::string name = "float";  // or "T", "real", "decltype(v.x)"
  bool varies = false;         // another instantiation or build makes it double
  bool with_half = false;      // the data is of a half type, here or in another instantiation
  std::string header;          // to include, if the unit lacks the name
  bool is_of_result = false;   // the data's type depends on a template's arguments, but the result's does not

  bool plain() const { return name == "float"; }
};

// Whether the function is, or is made from, a template with a type parameter.
bool is_generic_in_types(const clang::FunctionDecl& function);

// Finds the precision of float expressions in one function.
class FloatTypeFinder {
 public:
  explicit FloatTypeFinder(const Body& body);

  // The precision of `data`, or of the `stores` that its result goes to where those say more.
  // Nothing if the type depends on a template's arguments, and has no name here.
  std::optional<FloatType> of(llvm::ArrayRef<const clang::Expr*> data,
                              llvm::ArrayRef<const clang::Expr*> stores = {}) const;

 private:
  std::optional<FloatType> named(const clang::Expr& expr) const;
  std::optional<FloatType> of_parameter(llvm::StringRef name) const;
  llvm::StringRef parameter_behind(clang::QualType type) const;
  bool is_double_in_another_instantiation(clang::QualType type) const;
  std::optional<FloatType> named_by_type(clang::QualType type) const;
  std::optional<FloatType> named_by_macro(const clang::Expr& expr) const;
  std::optional<FloatType> of_dependent(const clang::Expr& expr) const;
  bool is_double_elsewhere(llvm::StringRef name, clang::SourceLocation definition) const;

  const Body& body_;
  // The expressions that have a dependent type in the template from which the function was made.
  llvm::DenseSet<clang::SourceRange> dependent_;
};

}  // namespace kernfit::rules
