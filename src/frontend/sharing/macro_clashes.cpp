#include "frontend/sharing/macro_clashes.h"

#include <clang/AST/ASTContext.h>
#include <clang/Lex/Preprocessor.h>
#include <llvm/Support/Path.h>

#include "base/error.h"
#include "frontend/passes/execution_spaces.h"

namespace kernfit::frontend {
namespace {

using clang::SourceLocation;
using llvm::StringRef;

StringRef text_of(StringRef path, clang::Preprocessor& preprocessor) {
  const auto file = preprocessor.getFileManager().getOptionalFileRef(path);
  const auto buffer =
      file ? preprocessor.getSourceManager().getMemoryBufferForFileOrNone(*file) : std::nullopt;
  return buffer ? buffer->getBuffer() : "";
}

// An include guard is in no library, a reserved name is meant for one, and another name mostly does as well
// as the first.
bool may_break_code(const clang::IdentifierInfo& name, const clang::MacroDirective& directive) {
  const llvm::ArrayRef<clang::Token> body = directive.getMacroInfo()->tokens();
  return name.getTokenID() == clang::tok::identifier && !name.getName().starts_with("_") &&
         !directive.getPrevious() && !(body.empty() && name.getName().contains('_')) &&
         !(body.size() == 1 && body.front().is(clang::tok::identifier));
}

}  // namespace

MacroSurvey survey_macros(clang::Preprocessor& preprocessor, const HeaderGraph& prelude,
                          const llvm::StringSet<>& names) {
  MacroSurvey survey{names, std::vector<bool>(prelude.headers.size())};
  WordSearch words;
  for (const StringRef name : names.keys()) words.add(name);
  for (const auto& [path, header] : prelude.by_path)
    if (words.may_find_in(path))
      words.search(text_of(path, preprocessor), [&](StringRef word, bool /*in_directive*/) {
        if (names.contains(word)) survey.has_a_name[header] = true;
      });
  return survey;
}

void MacroClashes::MacroDefined(const clang::Token& name, const clang::MacroDirective* directive) {
  const clang::SourceManager& sources = preprocessor_.getSourceManager();
  if (!is_in_project(name.getLocation(), sources) || !may_break_code(*name.getIdentifierInfo(), *directive))
    return;
  const StringRef text = name.getIdentifierInfo()->getName();
  macros_[text].definition = directive->getMacroInfo();
  words_.add(text);
  is_surveyed_ &= survey_.names.contains(text);
}

void MacroClashes::MacroUndefined(const clang::Token& name, const clang::MacroDefinition& /*definition*/,
                                  const clang::MacroDirective* /*directive*/) {
  if (const auto macro = macros_.find(name.getIdentifierInfo()->getName()); macro != macros_.end())
    macro->second.definition = nullptr;
}

void MacroClashes::MacroExpands(const clang::Token& name, const clang::MacroDefinition& definition,
                                clang::SourceRange /*range*/, const clang::MacroArgs* /*arguments*/) {
  const auto macro = macros_.find(name.getIdentifierInfo()->getName());
  if (macro == macros_.end() || macro->second.definition != definition.getMacroInfo() ||
      preprocessor_.isParsingIfOrElifDirective())
    return;
  const clang::SourceManager& sources = preprocessor_.getSourceManager();
  if (sources.isInSystemHeader(name.getLocation()))
    expansions_.push_back({name.getIdentifierInfo(), definition.getMacroInfo()->getDefinitionLoc(),
                           sources.getExpansionLoc(name.getLocation())});
}

void MacroClashes::InclusionDirective(SourceLocation /*hash*/, const clang::Token& /*directive*/,
                                      StringRef /*name*/, bool /*angled*/,
                                      clang::CharSourceRange /*spelling*/, clang::OptionalFileEntryRef file,
                                      StringRef /*folder*/, StringRef /*relative*/,
                                      const clang::Module* /*module*/, bool /*imported*/,
                                      clang::SrcMgr::CharacteristicKind /*kind*/) {
  const std::optional<unsigned> header = file ? prelude_.find(*file) : std::nullopt;
  if (!header) return;
  if (unread_.empty()) {
    unread_.resize(prelude_.headers.size());
    for (const auto& [path, number] : prelude_.by_path) unread_[number] = path;
  }
  include(*header);
}

void MacroClashes::include(unsigned header) {
  const StringRef path = std::exchange(unread_[header], "");
  if (path.empty()) return;
  if ((!is_surveyed_ || survey_.has_a_name[header]) && words_.may_find_in(path))
    search(text_of(path, preprocessor_));
  for (const unsigned inner : prelude_.headers[header].includes) include(inner);
}

void MacroClashes::FileChanged(SourceLocation at, FileChangeReason reason,
                               clang::SrcMgr::CharacteristicKind kind, clang::FileID /*previous*/) {
  const clang::SourceManager& sources = preprocessor_.getSourceManager();
  // An older file is entered again only to read a part that was skipped, with the macros of its own time.
  if (reason != EnterFile || sources.getFileID(at) <= newest_file_) return;
  newest_file_ = sources.getFileID(at);
  if (clang::SrcMgr::isSystem(kind) && words_.may_find_in(sources.getFilename(at)))
    search(sources.getBufferData(newest_file_));
}

// Whatever this gets wrong only costs or saves a second parse.
void MacroClashes::search(StringRef text) {
  words_.search(text, [&](StringRef word, bool in_directive) {
    const auto macro = macros_.find(word);
    if (macro == macros_.end() || !macro->second.definition) return;
    if (in_directive)
      macro->second.in_directive = true;
    else
      macro->second.in_code |= macro->second.definition->isObjectLike() ||
                               text.substr(word.end() - text.begin()).ltrim().starts_with("(");
  });
}

bool MacroClashes::suspects_one() const {
  return llvm::any_of(macros_,
                      [](const auto& macro) { return macro.second.in_code && !macro.second.in_directive; });
}

void MacroClashes::blame(Parsed& parsed) const {
  const clang::SourceManager& sources = preprocessor_.getSourceManager();
  // Macros of the command line come before this header too, which has been read without them.
  if (const clang::MacroInfo* guard =
          preprocessor_.getMacroInfo(preprocessor_.getIdentifierInfo("__CUDA_RUNTIME_H__"))) {
    MacroClashes given(preprocessor_, prelude_, survey_);
    for (const auto& [name, macro] : macros_)
      if (macro.definition && sources.isWrittenInCommandLineFile(macro.definition->getDefinitionLoc()))
        given.macros_[name].definition = macro.definition;
    given.words_ = words_;
    if (!given.macros_.empty())
      given.search(sources.getBufferData(sources.getFileID(guard->getDefinitionLoc())));
    for (const auto& [name, macro] : given.macros_)
      if (macro.in_code && !macro.in_directive)
        parsed.problems.push_back(nvcc_error(formatted("-D{0} replaces a name in cuda_runtime.h, which nvcc "
                                                       "includes in every file; rename the macro",
                                                       name),
                                             {}, parsed));
  }
  if (parsed.problems.empty() || parsed.problems.front().at.isInvalid() ||
      parsed.in_project(parsed.problems.front().at))
    return;
  const SourceLocation error = sources.getExpansionLoc(parsed.problems.front().at);
  for (const auto& [name, defined_at, at] : llvm::reverse(expansions_))
    if (sources.getFileID(at) == sources.getFileID(error) &&
        sources.getExpansionLineNumber(at) <= sources.getExpansionLineNumber(error)) {
      parsed.problems = {nvcc_error(
          formatted("the macro '{0}' replaces a name in {1}; rename it, or define it after the #include",
                    name->getName(), llvm::sys::path::filename(sources.getFilename(at))),
          defined_at, parsed)};
      return;
    }
}

}  // namespace kernfit::frontend
