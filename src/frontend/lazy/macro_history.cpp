#include "frontend/lazy/macro_history.h"

#include <clang/Lex/Preprocessor.h>

namespace kernfit::frontend {
namespace {

const clang::MacroInfo* defined_by(const clang::MacroDirective* directive) {
  const auto* definition = llvm::dyn_cast_or_null<clang::DefMacroDirective>(directive);
  return definition ? definition->getInfo() : nullptr;
}

}  // namespace

// Clang looks for a macro's directives only if the name's flag is set.
void set_macro(clang::Preprocessor& preprocessor, clang::IdentifierInfo& name, clang::MacroInfo* definition) {
  if (definition && definition != defined_by(preprocessor.getLocalMacroDirectiveHistory(&name)))
    preprocessor.appendDefMacroDirective(&name, definition);
  name.setHasMacroDefinition(definition != nullptr);
}

void MacroHistory::go_to(size_t time) {
  while (now_ != time) {
    Change& change = now_ < time ? changes_[now_++] : changes_[--now_];
    set_macro(preprocessor_, *change.name,
              std::exchange(change.other, preprocessor_.getMacroInfo(change.name)));
  }
}

void MacroHistory::MacroDefined(const clang::Token& name, const clang::MacroDirective* directive) {
  record(name, defined_by(directive->getPrevious()));
}

void MacroHistory::MacroUndefined(const clang::Token& name, const clang::MacroDefinition& definition,
                                  const clang::MacroDirective* /*directive*/) {
  if (definition) record(name, definition.getMacroInfo());
}

void MacroHistory::record(const clang::Token& name, const clang::MacroInfo* before) {
  if (now_ != changes_.size()) return;
  changes_.push_back({name.getIdentifierInfo(), const_cast<clang::MacroInfo*>(before)});
  ++now_;
}

}  // namespace kernfit::frontend
