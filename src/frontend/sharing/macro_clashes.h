// `#define E 2.718f` before <thrust/sort.h> breaks Thrust, which has a template parameter of that name. A
// prelude is read before any of the project's macros, and most of a library is never parsed, so no error
// would show.
//
// So the text of each library header that a file includes is searched for the macros that the project has
// defined by then. If one is there, the file is parsed again with no short cuts, which tells whether it
// matters.
#pragma once

#include <clang/Lex/PPCallbacks.h>
#include <llvm/ADT/StringMap.h>

#include "frontend/parser/parsed.h"
#include "frontend/sharing/header_graph.h"
#include "frontend/sharing/word_search.h"

namespace kernfit::frontend {

// Which headers of a prelude have any of the names that its files may define. It saves each file the others.
struct MacroSurvey {
  llvm::StringSet<> names;
  std::vector<bool> has_a_name;  // empty if there was no survey
};

MacroSurvey survey_macros(clang::Preprocessor& preprocessor, const HeaderGraph& prelude,
                          const llvm::StringSet<>& names);

class MacroClashes : public clang::PPCallbacks {
 public:
  MacroClashes(clang::Preprocessor& preprocessor, const HeaderGraph& prelude, const MacroSurvey& survey)
      : preprocessor_(preprocessor),
        prelude_(prelude),
        survey_(survey),
        is_surveyed_(!survey.has_a_name.empty()) {}

  bool suspects_one() const;

  // Where the first error is in a library and follows a use of the project's macro there, makes that macro
  // the one problem.
  void blame(Parsed& parsed) const;

  void MacroDefined(const clang::Token& name, const clang::MacroDirective* directive) override;
  void MacroUndefined(const clang::Token& name, const clang::MacroDefinition& definition,
                      const clang::MacroDirective* directive) override;
  void MacroExpands(const clang::Token& name, const clang::MacroDefinition& definition,
                    clang::SourceRange range, const clang::MacroArgs* arguments) override;
  void InclusionDirective(clang::SourceLocation hash, const clang::Token& directive, llvm::StringRef name,
                          bool angled, clang::CharSourceRange spelling, clang::OptionalFileEntryRef file,
                          llvm::StringRef folder, llvm::StringRef relative, const clang::Module* module,
                          bool imported, clang::SrcMgr::CharacteristicKind kind) override;
  void FileChanged(clang::SourceLocation at, FileChangeReason reason, clang::SrcMgr::CharacteristicKind kind,
                   clang::FileID previous) override;

 private:
  struct Macro {
    const clang::MacroInfo* definition = nullptr;  // null once it is undefined
    bool in_code = false;
    bool in_directive = false;  // a library knows it as a macro
  };
  struct Expansion {
    const clang::IdentifierInfo* name;
    clang::SourceLocation defined_at;
    clang::SourceLocation at;
  };

  void include(unsigned header);
  void search(llvm::StringRef text);

  clang::Preprocessor& preprocessor_;
  const HeaderGraph& prelude_;
  const MacroSurvey& survey_;
  bool is_surveyed_;  // it knows all of the macros so far
  std::vector<llvm::StringRef>
      unread_;  // the paths of the prelude's headers; empty for those included so far
  llvm::StringMap<Macro> macros_;
  WordSearch words_;
  clang::FileID newest_file_;
  std::vector<Expansion> expansions_;  // in libraries
};

}  // namespace kernfit::frontend
