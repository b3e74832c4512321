#pragma once

#include <clang/Lex/PPCallbacks.h>

#include <vector>

namespace clang {
class MacroInfo;
class Preprocessor;
}  // namespace clang

namespace kernfit::frontend {

// Gives a macro this definition, or none, without a directive in the source.
void set_macro(clang::Preprocessor& preprocessor, clang::IdentifierInfo& name, clang::MacroInfo* definition);

// An undo log of #define and #undef, so that text can be expanded later as it would have been when it was
// passed over. A time is the number of directives up to then.
class MacroHistory : public clang::PPCallbacks {
 public:
  explicit MacroHistory(clang::Preprocessor& preprocessor) : preprocessor_(preprocessor) {}

  size_t now() const { return now_; }
  // Costs one step for each directive in between. No directive may be read before `go_to_present`.
  void go_to(size_t time);
  void go_to_present() { go_to(changes_.size()); }

  void MacroDefined(const clang::Token& name, const clang::MacroDirective* directive) override;
  void MacroUndefined(const clang::Token& name, const clang::MacroDefinition& definition,
                      const clang::MacroDirective* directive) override;

 private:
  struct Change {
    clang::IdentifierInfo* name;
    clang::MacroInfo* other;  // the definition on the far side of this change, seen from `now_`
  };

  void record(const clang::Token& name, const clang::MacroInfo* before);

  clang::Preprocessor& preprocessor_;
  std::vector<Change> changes_;
  size_t now_ = 0;
};

}  // namespace kernfit::frontend
