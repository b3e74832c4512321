#pragma once

#include <llvm/ADT/StringMap.h>

#include <optional>
#include <string>
#include <vector>

// What can be told of OpenCL C from its tokens alone. Everything here takes linear time.
namespace kernfit::embedded {

struct Kernel {
  size_t offset = 0;  // of `__kernel`
  llvm::StringRef name;
};

// The kernel whose definition begins at `offset`, if one does.
std::optional<Kernel> kernel_at(llvm::StringRef text, size_t offset);

// Every kernel definition, also those that a comment, a directive or an #if hides.
std::vector<Kernel> find_kernels(llvm::StringRef text);

// Whether the text before the first kernel reads as sentences, as in a help text with an example.
bool is_prose(llvm::StringRef text);

// Whether `word` stands in `text` as a whole name.
bool mentions(llvm::StringRef text, llvm::StringRef word);

// Whether some other file's `text` could supply `name` to a program: by -D, #define or a string of just that
// name, or by a declaration that starts at the left margin.
bool may_define(llvm::StringRef text, llvm::StringRef name);

enum class KernelLookup { absent, present, not_a_kernel, unknown };

// The kernels of a program, in whichever branch of an #if.
class KernelIndex {
 public:
  explicit KernelIndex(llvm::StringRef text);

  // Unknown where a macro or a header could define the kernel.
  KernelLookup look_up(llvm::StringRef name) const;
  const std::vector<std::string>& names() const { return names_; }

 private:
  llvm::StringMap<KernelLookup> words_;
  std::vector<std::string> names_;
  bool open_ended_ = false;
};

// From the end of the statement before `offset` to the end of the one that it lies in.
llvm::StringRef statement_around(llvm::StringRef text, size_t offset);

// Whether the text has a `#pragma OPENCL EXTENSION` that enables `extension`.
bool enables_extension(llvm::StringRef text, llvm::StringRef extension);

}  // namespace kernfit::embedded
