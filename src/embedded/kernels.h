#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "embedded/lexer.h"

// What can be told of kernel code from its tokens alone. Everything here takes linear time.
namespace kernfit::embedded {

struct Kernel {
  size_t offset = 0;  // of its qualifier, such as `__kernel`
  llvm::StringRef name;
};

class ApiCalls;
class Statements;

// What the search for programs in a host file needs to know of a kernel language.
struct KernelLanguage {
  // A quick test that every literal with a kernel's qualifier passes.
  bool (*may_hold_kernel)(llvm::StringRef literal);
  // The kernel whose definition begins at `offset`, if one does.
  std::optional<Kernel> (*kernel_at)(llvm::StringRef text, size_t offset);
  // Every kernel definition, also those that a comment, a directive or an #if hides.
  std::vector<Kernel> (*find_kernels)(llvm::StringRef text);
  // The reader of the host API that compiles this language.
  std::unique_ptr<ApiCalls> (*api_calls)(Statements& statements);
};

// The next token but comments and line ends. Among a stringifying macro's arguments, `\n` is a line end too.
Token next_code(llvm::StringRef text, const Token& token);

// Whether the text before the first kernel reads as sentences, as in a help text with an example.
bool is_prose(llvm::StringRef text);

// Whether `word` stands in `text` as a whole name.
bool mentions(llvm::StringRef text, llvm::StringRef word);

// Whether `test` holds for the text before and after some such occurrence.
bool any_mention(llvm::StringRef text, llvm::StringRef word, bool (*test)(llvm::StringRef, llvm::StringRef));

// From the end of the statement before `offset` to the end of the one that it lies in.
llvm::StringRef statement_around(llvm::StringRef text, size_t offset);

}  // namespace kernfit::embedded
