#include "frontend/sharing/header_graph.h"

#include <clang/Lex/Preprocessor.h>
#include <llvm/Support/Path.h>

#include "frontend/parser/file_system.h"

namespace kernfit::frontend {
namespace {

using clang::MacroDefinition;
using clang::SourceLocation;
using clang::Token;

std::string path_of(clang::FileEntryRef file) {
  llvm::SmallString<256> path = file.getName();
  llvm::sys::path::remove_dots(path, /*remove_dot_dot=*/true);
  return path.str().str();
}

void add(HeaderGraph::Numbers& numbers, unsigned number) {
  if (!llvm::is_contained(numbers, number)) numbers.push_back(number);
}

// A built-in model stands for a library that includes both of kDevicePassHeaders.
bool brings(llvm::StringRef name, clang::FileEntryRef file, llvm::StringRef header) {
  return name == header || (header != kCubKernelHeader && file.getName().starts_with(kBuiltinRoot) &&
                            !file.getName().starts_with(kClangHeaders));
}

class WatchedHeaders : public clang::PPCallbacks {
 public:
  explicit WatchedHeaders(llvm::StringSet<>& included) : included_(included) {}

  void InclusionDirective(SourceLocation /*hash*/, const Token& /*directive*/, llvm::StringRef name,
                          bool /*angled*/, clang::CharSourceRange /*spelling*/,
                          clang::OptionalFileEntryRef file, llvm::StringRef /*folder*/,
                          llvm::StringRef /*relative*/, const clang::Module* /*module*/, bool /*imported*/,
                          clang::SrcMgr::CharacteristicKind /*kind*/) override {
    for (const llvm::StringRef header : kWatchedHeaders)
      if (file ? brings(name, *file, header) : header != kCubKernelHeader) included_.insert(header);
  }

 private:
  llvm::StringSet<>& included_;
};

class Recorder : public clang::PPCallbacks {
 public:
  Recorder(clang::Preprocessor& preprocessor, HeaderGraph& graph, const bool& recording)
      : sources_(preprocessor.getSourceManager()), graph_(graph), recording_(recording) {
    for (const clang::FileEntry* file : preprocessor.getIncludedFiles()) numbers_[file] = std::nullopt;
  }

  void InclusionDirective(SourceLocation /*hash*/, const Token& /*directive*/, llvm::StringRef name,
                          bool /*angled*/, clang::CharSourceRange /*spelling*/,
                          clang::OptionalFileEntryRef file, llvm::StringRef /*folder*/,
                          llvm::StringRef /*relative*/, const clang::Module* /*module*/, bool /*imported*/,
                          clang::SrcMgr::CharacteristicKind /*kind*/) override {
    if (!recording_ || !file) return;
    const auto [entry, is_new] = numbers_.try_emplace(&file->getFileEntry(), graph_.headers.size());
    if (is_new) {
      graph_.by_path[path_of(*file)] = graph_.headers.size();
      graph_.headers.emplace_back();
    }
    if (entry->second && current()) add(graph_.headers[*current()].includes, *entry->second);
    for (const llvm::StringRef header : kWatchedHeaders)
      if (current() && brings(name, *file, header)) add(graph_.bringers[header.str()], *current());
  }

  void FileChanged(SourceLocation at, FileChangeReason reason, clang::SrcMgr::CharacteristicKind /*kind*/,
                   clang::FileID /*previous*/) override {
    if (recording_ && reason == EnterFile) open_.push_back(number_at(at) ? number_at(at) : current());
    if (recording_ && reason == ExitFile && !open_.empty()) open_.pop_back();
  }

  void Defined(const Token& name, const MacroDefinition& macro, clang::SourceRange /*range*/) override {
    ask(name, macro);
  }
  void Ifdef(SourceLocation /*at*/, const Token& name, const MacroDefinition& macro) override {
    ask(name, macro);
  }
  void Ifndef(SourceLocation /*at*/, const Token& name, const MacroDefinition& macro) override {
    ask(name, macro);
  }

 private:
  std::optional<unsigned> current() const { return open_.empty() ? std::nullopt : open_.back(); }
  std::optional<unsigned> number_at(SourceLocation at) const {
    return numbers_.lookup(sources_.getFileEntryForID(sources_.getFileID(at)));
  }

  void ask(const Token& name, const MacroDefinition& macro) {
    const std::optional<unsigned> asker = current();
    if (!recording_ || !asker) return;
    const llvm::StringRef text = name.getIdentifierInfo()->getName();
    if (const auto definer = macro ? number_at(macro.getMacroInfo()->getDefinitionLoc()) : std::nullopt)
      add(graph_.headers[*asker].consults, *definer);
    else if (!macro || llvm::is_contained(graph_.configuration, text))
      if (HeaderGraph::Numbers& askers = graph_.askers[text.str()]; askers.empty() || askers.back() != *asker)
        askers.push_back(*asker);
  }

  const clang::SourceManager& sources_;
  HeaderGraph& graph_;
  const bool& recording_;
  llvm::DenseMap<const clang::FileEntry*, std::optional<unsigned>> numbers_;
  std::vector<std::optional<unsigned>> open_;
};

}  // namespace

std::optional<unsigned> HeaderGraph::find(clang::FileEntryRef file) const {
  const auto found = by_path.find(path_of(file));
  return found == by_path.end() ? std::nullopt : std::optional(found->second);
}

void watch_headers(clang::Preprocessor& preprocessor, llvm::StringSet<>& included) {
  preprocessor.addPPCallbacks(std::make_unique<WatchedHeaders>(included));
}

void record_headers(clang::Preprocessor& preprocessor, HeaderGraph& graph, const bool& recording) {
  preprocessor.addPPCallbacks(std::make_unique<Recorder>(preprocessor, graph, recording));
}

}  // namespace kernfit::frontend
