#include <clang/Basic/SourceManager.h>
#include <clang/Lex/Preprocessor.h>

#include "catalog/features.h"
#include "catalog/guards.h"
#include "frontend/passes/dormant_conditions.h"

namespace kernfit::frontend {
namespace {

namespace tok = clang::tok;
using clang::SourceLocation;
using clang::Token;

// Whether a library's macro, by its name, depends on the target or exists in some toolkits only.
bool may_vary(llvm::StringRef name) {
  return llvm::any_of(std::initializer_list<const char*>{"ARCH", "_SM", "_CG_HAS", "_PTX", "_HAS_NV", "_CODE",
                                                         "_COMPIL"},
                      [&](const char* part) { return name.contains(part); }) ||
         catalog::find_api(name);
}

std::optional<bool> holds_on_host(llvm::StringRef condition) {
  std::string on_host;
  for (const llvm::StringRef word : llvm::split(condition, ' '))
    if (word != "defined")
      on_host += word.starts_with("__CUDA_ARCH") || word.starts_with("_NV_TARGET") ? "0 " : word.str() + " ";
  const auto targets = catalog::targets_where(on_host);
  return targets ? std::optional(!targets->empty()) : std::nullopt;
}

// `!defined(__CUDA_ARCH__) || __CUDA_ARCH__ >= 800`: the host is asked for, and goes with the newest targets.
bool provides_for_host(llvm::StringRef condition, catalog::TargetSet holds) {
  const std::optional<bool> host = holds_on_host(condition);
  return !condition.contains("__CUDA_ARCH__") || !host ||
         (condition.contains("defined") && *host == holds.contains(catalog::TargetSet::all().list().back()));
}

class ConditionWatcher : public clang::PPCallbacks {
 public:
  ConditionWatcher(clang::Preprocessor& preprocessor, const Pass& pass, PassFacts& facts)
      : preprocessor_(preprocessor),
        sources_(preprocessor.getSourceManager()),
        pass_(pass.target),
        on_host_(pass.host),
        facts_(facts) {}

  void FileChanged(SourceLocation at, FileChangeReason reason, clang::SrcMgr::CharacteristicKind /*kind*/,
                   clang::FileID /*previous*/) override {
    if (reason != EnterFile || !in_project(at)) return;
    facts_.project_files.push_back(sources_.getFileID(at));
    facts_.project_bytes += sources_.getFileIDSize(sources_.getFileID(at));
  }

  void If(SourceLocation at, clang::SourceRange /*condition*/, ConditionValueKind /*value*/) override {
    if (in_project(at)) note(at, expanded(at));
  }
  void Elif(SourceLocation at, clang::SourceRange /*condition*/, ConditionValueKind value,
            SourceLocation opening) override {
    if (value != CVK_NotEvaluated && in_project(at)) note(opening, expanded(at));
  }
  void Ifdef(SourceLocation at, const Token& name, const clang::MacroDefinition& /*macro*/) override {
    Condition condition;
    if (in_project(at)) add_defined(condition, name), note(at, condition);
  }
  void Ifndef(SourceLocation at, const Token& name, const clang::MacroDefinition& macro) override {
    Ifdef(at, name, macro);
  }
  bool FileNotFound(llvm::StringRef /*name*/) override {
    misses_header_ = true;
    return false;
  }
  // A condition that goes on to define its name is an include guard, or gives a default.
  void MacroDefined(const Token& name, const clang::MacroDirective* /*macro*/) override {
    if (const auto asked = asked_unknown_.find(name.getIdentifierInfo()); asked != asked_unknown_.end())
      open_doubtful_guards_.erase(asked->second);
    if (!open_forgetful_guards_.empty()) target_flags_.insert(name.getIdentifierInfo());
  }
  void Endif(SourceLocation at, SourceLocation opening) override {
    if (open_target_guards_.erase(opening)) facts_.target_guards.emplace_back(opening, at);
    if (open_forgetful_guards_.erase(opening)) facts_.guards_that_forget_the_host.emplace_back(opening, at);
    if (open_device_guards_.erase(opening)) facts_.device_guards.emplace_back(opening, at);
    if (open_doubtful_guards_.erase(opening)) facts_.doubtful_guards.emplace_back(opening, at);
  }

  void MacroExpands(const Token& name, const clang::MacroDefinition& macro, clang::SourceRange /*range*/,
                    const clang::MacroArgs* /*arguments*/) override {
    if (preprocessor_.isParsingIfOrElifDirective() || expanding_) return;
    const MacroUse use{name.getIdentifierInfo(), name.getLocation()};
    if (is_target_macro(use.name)) {
      if (!in_project(use.at)) return;
      if (use.name->getName().starts_with("__"))
        facts_.uses_target_value = true, facts_.like_host = false;
      else
        facts_.split(catalog::targets_where(use.name->getName()).value(), pass_);
    } else if (is_from_library(macro.getMacroInfo()) && in_project(sources_.getSpellingLoc(use.at)) &&
               !is_stand_in(macro.getMacroInfo()->getDefinitionLoc(), sources_)) {
      facts_.library_macros.push_back(use);
    }
  }

  void InclusionDirective(SourceLocation /*hash*/, const Token& /*directive*/, llvm::StringRef name,
                          bool /*angled*/, clang::CharSourceRange spelling, clang::OptionalFileEntryRef file,
                          llvm::StringRef /*folder*/, llvm::StringRef /*relative*/,
                          const clang::Module* /*module*/, bool /*imported*/,
                          clang::SrcMgr::CharacteristicKind kind) override {
    if (file && clang::SrcMgr::isSystem(kind) && in_project(spelling.getBegin()) &&
        !sources_.isWrittenInCommandLineFile(spelling.getBegin()))
      facts_.library_headers.push_back(
          {preprocessor_.getIdentifierInfo(("<" + name + ">").str()), spelling.getBegin()});
  }

 private:
  // With every macro expanded, apart from those of the target.
  struct Condition {
    std::string text;
    bool asks_target = false;
    bool asks_library = false;
    bool asks_flag = false;                          // one of `target_flags_`
    const clang::IdentifierInfo* unknown = nullptr;  // an undefined name that is not the compiler's
  };

  bool in_project(SourceLocation at) const { return is_in_project(at, sources_); }

  bool is_from_library(const clang::MacroInfo* macro) const {
    return macro && macro->getDefinitionLoc().isValid() &&
           sources_.isInSystemHeader(macro->getDefinitionLoc()) &&
           !sources_.isWrittenInScratchSpace(macro->getDefinitionLoc());
  }

  static bool is_target_macro(const clang::IdentifierInfo* name) {
    const llvm::StringRef text = name->getName();
    return (text.starts_with("__CUDA_ARCH") || text.starts_with("_NV_TARGET_BOOL")) &&
           llvm::is_contained(catalog::target_macros(), text);
  }

  static void add_undefined(Condition& condition, const clang::IdentifierInfo* name) {
    if (!name->getName().starts_with("_")) condition.unknown = name;
  }

  void add_defined(Condition& condition, const Token& token) const {
    clang::IdentifierInfo* name = token.getIdentifierInfo();
    const clang::MacroInfo* macro = preprocessor_.getMacroInfo(name);
    if (is_target_macro(name)) {
      condition.text += "defined " + name->getName().str() + " ";
      condition.asks_target = true;
    } else {
      condition.text += macro ? "1 " : "0 ";
      condition.asks_library |= is_from_library(macro) && may_vary(name->getName());
      if (!macro) add_undefined(condition, name);
      condition.asks_flag |= target_flags_.contains(name);
    }
  }

  // The tokens after the directive's name at `at`, up to the end of its line, and then an end of file.
  std::vector<Token> directive_tokens(SourceLocation at) const {
    const auto [file, offset] = sources_.getDecomposedLoc(at);
    const llvm::StringRef text = sources_.getBufferData(file);
    clang::Lexer lexer(sources_.getLocForStartOfFile(file), preprocessor_.getLangOpts(), text.begin(),
                       text.begin() + offset, text.end());
    lexer.setParsingPreprocessorDirective(true);
    std::vector<Token> tokens;
    Token token;
    lexer.LexFromRawLexer(token);
    do {
      lexer.LexFromRawLexer(token);
      if (token.is(tok::raw_identifier)) preprocessor_.LookUpIdentifierInfo(token);
      tokens.push_back(token);
    } while (!token.isOneOf(tok::eod, tok::eof));
    tokens.back().setKind(tok::eof);
    return tokens;
  }

  void add_token(Condition& condition, Token& token) {
    const clang::IdentifierInfo* name = token.getIdentifierInfo();
    if (name && name->isStr("defined")) {
      preprocessor_.LexUnexpandedToken(token);
      const bool bracketed = token.is(tok::l_paren);
      if (bracketed) preprocessor_.LexUnexpandedToken(token);
      if (token.getIdentifierInfo()) add_defined(condition, token);
      if (bracketed && token.isNot(tok::eof)) preprocessor_.LexUnexpandedToken(token);
      return;
    }
    if (token.is(tok::identifier)) add_undefined(condition, name);
    if (token.is(tok::numeric_constant)) name = target_macro_at(token.getLocation(), preprocessor_);
    const char* sign = tok::getPunctuatorSpelling(token.getKind());  // "&&" for `and` too
    condition.asks_target |= name && is_target_macro(name);
    condition.text += (sign ? sign : name ? name->getName().str() : preprocessor_.getSpelling(token)) + " ";
  }

  // Has the preprocessor expand the directive at `at` a second time, as it keeps nothing of the first.
  Condition expanded(SourceLocation at) {
    const std::vector<Token> tokens = directive_tokens(at);
    Condition condition;
    for (const Token& token : tokens)
      if (const clang::IdentifierInfo* name = token.getIdentifierInfo())
        condition.asks_library |=
            is_from_library(preprocessor_.getMacroInfo(name)) && may_vary(name->getName());
    condition.asks_flag = llvm::any_of(
        tokens, [&](const Token& token) { return target_flags_.contains(token.getIdentifierInfo()); });
    clang::DiagnosticsEngine& diagnostics = preprocessor_.getDiagnostics();
    const bool was_silent = diagnostics.getSuppressAllDiagnostics();
    diagnostics.setSuppressAllDiagnostics(true);
    expanding_ = true;
    preprocessor_.EnterTokenStream(tokens, /*DisableMacroExpansion=*/false, /*IsReinject=*/true);
    for (Token token{}; token.isNot(tok::eof);) {
      preprocessor_.Lex(token);
      if (token.isNot(tok::eof)) add_token(condition, token);
    }
    preprocessor_.RemoveTopOfLexerStack();
    expanding_ = false;
    diagnostics.setSuppressAllDiagnostics(was_silent);
    return condition;
  }

  // An #elif or a nested #if after `#ifndef __CUDA_ARCH__`, or the like, is not read by the host.
  bool is_in_device_guard(SourceLocation opening) const {
    return llvm::any_of(open_device_guards_,
                        [&](SourceLocation guard) { return !open_target_guards_.contains(guard); }) ||
           follows_device_test_.contains(opening);
  }

  void note(SourceLocation opening, const Condition& condition) {
    const bool asks_missing = misses_header_ && condition.unknown;
    if (asks_missing) asked_unknown_[condition.unknown] = opening;
    if (asks_missing || (condition.asks_library && !condition.asks_target))
      open_doubtful_guards_.insert(opening);
    if (condition.asks_flag && !condition.asks_target && !on_host_ && !is_in_device_guard(opening))
      open_forgetful_guards_.insert(opening);
    if (!condition.asks_target || on_host_) return;
    if (!open_device_guards_.insert(opening).second && !open_target_guards_.contains(opening))
      follows_device_test_.insert(opening);
    const std::optional<DormantCondition> dormant = read_dormant_condition(opening, preprocessor_);
    for (const bool calls_give : {false, true}) {
      const auto holds =
          catalog::targets_where(condition.text, calls_give).value_or(catalog::TargetSet(pass_));
      const bool like_host = holds_on_host(condition.text) == holds.contains(pass_);
      if (dormant) {
        facts_.dormant_conditions.push_back(
            {dormant->text, dormant->macros, holds, like_host, facts_.library_headers.size()});
      } else {
        facts_.split(holds, pass_);
        facts_.like_host &= like_host;
      }
      if (holds.empty() || holds == catalog::TargetSet::all()) continue;
      open_target_guards_.insert(opening);
      if (!provides_for_host(condition.text, holds) && !is_in_device_guard(opening))
        open_forgetful_guards_.insert(opening);
    }
  }

  clang::Preprocessor& preprocessor_;
  const clang::SourceManager& sources_;
  catalog::Target pass_;
  bool on_host_;
  PassFacts& facts_;
  llvm::DenseSet<SourceLocation> open_target_guards_;
  llvm::DenseSet<SourceLocation> open_device_guards_;
  llvm::DenseSet<SourceLocation> open_forgetful_guards_;
  llvm::DenseSet<const clang::IdentifierInfo*> target_flags_;  // the macros that were defined under those
  llvm::DenseSet<SourceLocation> follows_device_test_;
  llvm::DenseSet<SourceLocation> open_doubtful_guards_;
  llvm::DenseMap<const clang::IdentifierInfo*, SourceLocation> asked_unknown_;  // the latest guard to ask
  bool misses_header_ = false;
  bool expanding_ = false;
};

}  // namespace

void watch_conditions(clang::Preprocessor& preprocessor, const Pass& pass, PassFacts& facts) {
  preprocessor.addPPCallbacks(std::make_unique<ConditionWatcher>(preprocessor, pass, facts));
}

}  // namespace kernfit::frontend
