#pragma once

#include <llvm/ADT/ArrayRef.h>
#include <llvm/Support/Error.h>

#include <memory>
#include <string>
#include <vector>

#include "frontend/parser/file_system.h"
#include "frontend/parser/parsed.h"

namespace clang {
class Sema;
class Token;
}  // namespace clang

namespace kernfit::frontend {

// How much of library headers is parsed.
struct LibraryReading {
  bool lazy = false;    // only the declarations that are mentioned; see lazy/lazy_libraries.h
  bool bodies = false;  // function bodies too, which is several times slower
};

// What nvcc accepts, and Clang reads properly only when told to. Each may misread other code.
struct Leniency {
  bool static_redeclarations = false;  // a function template that is declared plain, and defined static
  bool missing_template = false;       // `A<T>::f<N>(x)` for `A<T>::template f<N>(x)`
  bool unmatched_definitions = false;  // see qualified_definitions.h

  bool operator==(const Leniency&) const = default;
};

// Clang, reading one translation unit piece by piece. Between two pieces it is at the top level, so a
// process may fork there and continue with different files. Clang may crash on bad input, so use it in a
// forked job.
class Parser {
 public:
  // `arguments` are as for `clang -cc1`, without a file. `precompiled` is empty, or comes from a parser with
  // the same arguments. Every path that is looked up on disk is recorded in `inputs`.
  static llvm::Expected<Parser> start(const std::vector<std::string>& arguments, FileView files,
                                      base::Inputs& inputs, LibraryReading reading = {},
                                      llvm::StringRef precompiled = "");
  Parser(Parser&&) noexcept;
  Parser& operator=(Parser&&) noexcept;
  ~Parser();

  // Reads text, and all that it includes, as a library's.
  void read_library_text(llvm::StringRef text, llvm::StringRef name = "<libraries>");
  // Reads text as if the project's flags had put it in front of the file.
  void read_command_line(llvm::StringRef text);
  // Reads a project header ahead of its #include. Fails unless it stands alone, and has a guard that makes
  // that #include do nothing.
  llvm::Error read_header(const std::string& path);

  // Adds the project's folders, once: `first` in front of the libraries', and `last` behind them.
  void search_also(llvm::ArrayRef<std::string> first, llvm::ArrayRef<std::string> last);

  void allow(Leniency leniency);

  // When libraries are read lazily, nothing is parsed before `catch_up` or `finish`, and a class gets only
  // the members that have been mentioned or expected by then.
  void expect(llvm::ArrayRef<clang::Token> tokens);
  void catch_up();
  bool missed_a_member() const;
  bool lacks_a_name() const;
  // How many of these errors are about a name that no library declares, even in what was left out.
  size_t count_unknown_names(llvm::ArrayRef<Problem> problems);

  // `hook` gets the start of each declaration at the top level, and at last an invalid location.
  void before_each_declaration(std::function<void(clang::SourceLocation)> hook);

  clang::Preprocessor& preprocessor();
  clang::ASTContext& ast();
  clang::Sema& sema();
  // Those of the project so far, as in Parsed.
  llvm::ArrayRef<const clang::Decl*> declarations() const;
  bool is_precompiled() const;
  const std::vector<Problem>& problems() const;

  // All that has been read, as a precompiled header. The parser is of no further use.
  std::string precompiled();

  // Reads the main file as far as an offset from `boundary_before`, or further than the last call did. False
  // if it cannot be split there, or no longer begins as it did; the parser is then of no further use.
  // Libraries must not be read lazily.
  bool read_up_to(const std::string& path, llvm::StringRef text, size_t offset);
  // After `read_up_to`, gives the text that `finish` goes on with. False if that does not begin alike.
  bool continue_with(llvm::StringRef text);

  // Reads the main file and ends the unit. Errors in the code are in Parsed::problems; this fails only if the
  // file cannot be opened. The result lives as long as the parser.
  llvm::Expected<Parsed> finish(const std::string& path, const Embedding* embedding = nullptr);

 private:
  class Clang;

  explicit Parser(std::unique_ptr<Clang> clang);

  std::unique_ptr<Clang> clang_;
};

// The text that does what these -D and -U arguments do.
std::string macro_directives(llvm::ArrayRef<std::string> arguments);

// The text that does what -include does with these files.
std::string include_directives(llvm::ArrayRef<std::string> files);

}  // namespace kernfit::frontend
