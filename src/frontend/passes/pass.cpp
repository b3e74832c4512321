#include "frontend/passes/pass.h"

#include <clang/Basic/SourceManager.h>
#include <clang/Lex/Preprocessor.h>

#include <set>

#include "catalog/guards.h"
#include "catalog/toolkits.h"

namespace kernfit::frontend {
namespace {

using catalog::Version;

// A macro with one definition for libraries and another for the project. Null is no definition.
struct Switched {
  clang::IdentifierInfo* name = nullptr;
  clang::MacroInfo* for_project = nullptr;
  bool comes_from_library = false;  // the project has it only once a library has defined it
  clang::MacroInfo* for_libraries = nullptr;
};

class MacroSwitch : public clang::PPCallbacks {
 public:
  MacroSwitch(clang::Preprocessor& preprocessor, const Pass& pass)
      : preprocessor_(preprocessor), pass_(pass) {}

  void FileChanged(clang::SourceLocation at, FileChangeReason /*reason*/,
                   clang::SrcMgr::CharacteristicKind kind, clang::FileID /*previous*/) override {
    switch_to(!clang::SrcMgr::isSystem(kind), at);
  }

  // A header of the prelude brings its macros without being entered.
  void FileSkipped(const clang::FileEntryRef& /*file*/, const clang::Token& name,
                   clang::SrcMgr::CharacteristicKind kind) override {
    if (!in_project_ || !clang::SrcMgr::isSystem(kind)) return;
    switch_to(/*in_project=*/false, name.getLocation());
    switch_to(/*in_project=*/true, name.getLocation());
  }

 private:
  void switch_to(bool in_project, clang::SourceLocation at) {
    const clang::SourceManager& sources = preprocessor_.getSourceManager();
    if (in_project == in_project_) return;
    if (macros_.empty()) list_macros();
    in_project_ = in_project;
    for (Switched& macro : macros_) {
      clang::MacroInfo* current = preprocessor_.getMacroInfo(macro.name);
      const bool is_own =
          macro.comes_from_library && current && !sources.isInSystemHeader(current->getDefinitionLoc());
      if (in_project) macro.for_libraries = is_own ? nullptr : current;
      if (macro.comes_from_library && !macro.for_libraries) continue;
      if (!in_project) macro.for_project = current;
      define(macro.name, current, in_project ? macro.for_project : macro.for_libraries, at);
    }
  }

  void define(clang::IdentifierInfo* name, const clang::MacroInfo* current, clang::MacroInfo* wanted,
              clang::SourceLocation at) {
    if (wanted == current) return;
    if (wanted) return static_cast<void>(preprocessor_.appendDefMacroDirective(name, wanted, at));
    preprocessor_.appendMacroDirective(
        name, new (preprocessor_.getPreprocessorAllocator()) clang::UndefMacroDirective(at));
  }

  void add(llvm::StringRef name, llvm::ArrayRef<int> numbers, bool comes_from_library = false) {
    llvm::SmallVector<clang::Token> tokens;
    const auto append = [&](clang::tok::TokenKind kind, const std::string& text) {
      clang::Token& token = tokens.emplace_back();
      token.startToken();
      token.setKind(kind);
      preprocessor_.CreateString(text, token);
    };
    for (const int number : numbers) {
      if (!tokens.empty()) append(clang::tok::comma, ",");
      append(clang::tok::numeric_constant, std::to_string(number));
    }
    Switched& macro =
        macros_.emplace_back(preprocessor_.getIdentifierInfo(name), nullptr, comes_from_library);
    if (tokens.empty()) return;
    macro.for_project = preprocessor_.AllocateMacroInfo(tokens.front().getLocation());
    macro.for_project->setDefinitionEndLoc(tokens.back().getLocation());
    macro.for_project->setTokens(tokens, preprocessor_.getPreprocessorAllocator());
  }

  // A macro that nvcc has defined since some release.
  void add_since(Version release, llvm::StringRef name, llvm::ArrayRef<int> numbers) {
    add(name, pass_.toolkit && *pass_.toolkit < release ? llvm::ArrayRef<int>() : numbers);
  }

  void list_macros() {
    for (const llvm::StringRef name : catalog::target_macros()) {
      const auto value = catalog::macro_value(name, pass_.target);
      const bool is_seen = value && !(pass_.host && name.starts_with("__"));
      const auto numbers = is_seen ? llvm::ArrayRef(*value) : llvm::ArrayRef<int>();
      if (name.ends_with("SPECIFIC__"))
        add_since({12, 9}, name, numbers);
      else
        add(name, numbers, /*comes_from_library=*/!name.starts_with("__"));
    }
    std::set<int> listed;
    const bool is_built = pass_.built.contains(pass_.target);
    for (const catalog::Target target : is_built ? pass_.built.list() : std::vector{pass_.target})
      listed.insert(target.capability * 10);
    add_since({11, 5}, "__CUDA_ARCH_LIST__", llvm::to_vector(listed));
    if (pass_.windows) {
      for (const char* name : {"_WIN32", "_WIN64", "WIN32", "_M_X64", "_M_AMD64"}) add(name, 1);
      add("_MSC_VER", 1930);
      for (const char* name :
           {"__linux__", "__linux", "linux", "__unix__", "__unix", "unix", "__GNUC__", "__clang__"})
        add(name, {});
    }
    if (!pass_.toolkit) return;
    const Version toolkit = *pass_.toolkit;
    add_since({7, 5}, "__CUDACC_VER_MAJOR__", toolkit.major);
    add_since({7, 5}, "__CUDACC_VER_MINOR__", toolkit.minor);
    if (toolkit < Version{9})
      add_since({7, 5}, "__CUDACC_VER__", toolkit.major * 10000 + toolkit.minor * 100);
    for (const char* name : {"CUDA_VERSION", "CUDART_VERSION"})
      add(name, toolkit.major * 1000 + toolkit.minor * 10, /*comes_from_library=*/true);
  }

  clang::Preprocessor& preprocessor_;
  Pass pass_;
  std::vector<Switched> macros_;
  bool in_project_ = false;
};

}  // namespace

void PassFacts::split(catalog::TargetSet holds, catalog::Target pass) {
  if (!llvm::is_contained(conditions, holds)) conditions.push_back(holds);
  alike = holds.contains(pass) ? alike & holds : alike - holds;
}

void define_pass_macros(clang::Preprocessor& preprocessor, const Pass& pass) {
  preprocessor.addPPCallbacks(std::make_unique<MacroSwitch>(preprocessor, pass));
}

const clang::IdentifierInfo* target_macro_at(clang::SourceLocation number,
                                             clang::Preprocessor& preprocessor) {
  const clang::SourceManager& sources = preprocessor.getSourceManager();
  if (!number.isMacroID() || !sources.isWrittenInScratchSpace(sources.getSpellingLoc(number))) return nullptr;
  while (sources.isMacroArgExpansion(number)) number = sources.getImmediateSpellingLoc(number);
  if (!number.isMacroID()) return nullptr;
  llvm::SmallString<64> buffer;
  const llvm::StringRef name = preprocessor.getSpelling(
      sources.getSpellingLoc(sources.getImmediateExpansionRange(number).getBegin()), buffer);
  return llvm::is_contained(catalog::target_macros(), name) ? preprocessor.getIdentifierInfo(name) : nullptr;
}

}  // namespace kernfit::frontend
