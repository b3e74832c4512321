#pragma once

#include <llvm/ADT/StringMap.h>

#include <map>
#include <memory>

#include "rules/checks.h"
#include "rules/porting/source_text.h"

namespace kernfit::rules {

// Whether the host compiler reads a piece of code.
enum class Compiled { never, perhaps, always };

// A project's C, C++ and CUDA files as tokens, and what can be told of them without a preprocessor. A file is
// read when it is first asked about.
class ProjectText {
 public:
  explicit ProjectText(const Project& project) : project_(project) {}

  const Project& project() const { return project_; }
  const SourceText& file(const std::string& path);
  const std::vector<std::string>& all_files();

  // The project's file that an #include most likely means; empty for a library's header.
  std::string resolve(const SourceText& includer, llvm::StringRef header);
  // The file, and all of the project that it includes, whichever way its conditions go.
  const std::vector<const SourceText*>& closure(const SourceText& source);
  bool includes(const SourceText& source, llvm::StringRef header_prefix);

  // By the conditions around it, under the project's toolkit. A macro that a build or a library may define
  // gives `perhaps`. A version that kernfit does not know gives `never`: the author has thought of it.
  Compiled compiled(const SourceText& source, size_t token);

  // The sources, headers and build files in which this text stands as a whole word.
  const std::vector<std::string>& files_with(llvm::StringRef word);

  // Whether the project itself declares this name, as a shim or for a thing of its own.
  bool declares(const SourceText& source, llvm::StringRef name);
  // Whether anything outside a macro's definition names it.
  bool is_expanded(llvm::StringRef macro);

  // The edits that make support/`name` a header of the project, and include it before each of these tokens.
  // A new header goes into the deepest folder that holds all of `users`.
  using Place = std::pair<const SourceText*, size_t>;
  std::vector<report::Edit> include_support(llvm::StringRef name, llvm::ArrayRef<Place> places,
                                            llvm::ArrayRef<std::string> users);
  // The same header as `source` would spell it, and the edit that creates it unless it is there.
  std::pair<std::string, std::optional<report::Edit>> support_header(llvm::StringRef name,
                                                                     const SourceText& source,
                                                                     llvm::ArrayRef<std::string> users);

 private:
  struct Macro {
    enum { undefined, defined, unknown } state = unknown;
    std::string value = "1";
  };

  void index_words();
  Macro macro(const SourceText& source, llvm::StringRef name, size_t before);
  Compiled holds(const SourceText& source, const SourceText::Directive& condition, bool& is_doubtful);
  Compiled compiled_branch(const SourceText& source, size_t branch);

  const Project& project_;
  std::map<std::string, SourceText> files_;
  std::map<const SourceText*, std::vector<const SourceText*>> closures_;
  std::map<std::pair<const SourceText*, size_t>, Compiled> branches_;
  std::map<std::pair<const SourceText*, std::string>, bool> declared_;
  llvm::StringMap<std::vector<std::string>> by_name_, by_word_;
  llvm::StringMap<bool> expanded_;
  std::optional<std::vector<std::string>> all_files_;
  std::optional<std::vector<std::pair<std::string, std::string>>> all_text_;
  llvm::DenseMap<llvm::StringRef, llvm::SmallVector<unsigned, 2>> words_;  // which of those have each
};

// The text of a file in support/.
llvm::StringRef support_text(llvm::StringRef name);

// Whether it is named as a C, C++ or CUDA source or header.
bool is_c_family(llvm::StringRef file);
bool is_cuda_source(llvm::StringRef file);

// Whether a text has a word that CUDA or one of its libraries brings. It costs about a nanosecond a byte.
bool mentions_cuda(llvm::StringRef text);

}  // namespace kernfit::rules
