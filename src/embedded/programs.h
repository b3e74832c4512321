#pragma once

#include <llvm/Support/Error.h>

#include <string>
#include <vector>

#include "embedded/lost_newlines.h"
#include "embedded/text.h"
#include "embedded/values.h"

// Finds the programs of a kernel language in a C, C++ or Python file, and what the file does with them.
namespace kernfit::embedded {

// A kernel that the host asks for by name.
struct Request {
  std::string name;
  Span where;
};

// What the host passes to the kernel compiler.
struct Options {
  std::string known;      // the options that are constant
  bool complete = false;  // there are no others

  Span where;

  bool operator==(const Options& other) const { return known == other.known && complete == other.complete; }
};

struct Program {
  Text written;  // as the kernel compiler gets it, with stand-ins at its holes
  std::vector<LostNewline> lost_newlines;
  Text text;  // as it was meant: the same with those newlines
  Extent extent = Extent::presumed;
  std::vector<Options> builds;  // one for each way it is built; at least one
  std::vector<Request> requests;
  bool is_torch_extension = false;
};

// A number in the host file that must grow with a string.
struct Length {
  Span number;                 // empty if it is not written here, and so cannot be changed
  std::vector<Span> literals;  // that it measures, sorted
  bool capacity = false;       // a buffer's size, which need not shrink
};

// A directive meant for the kernel that the host's preprocessor reads instead.
struct StrayDirective {
  Span span;
  bool stringified = false;      // it stands among the arguments of a stringifying macro
  bool host_needs_it = false;    // a #define whose macro the host code uses too
  std::vector<Span> companions;  // the #else and #endif of an #if
};

struct HostFile {
  std::vector<Program> programs;  // in file order
  std::vector<Length> lengths;
  std::vector<StrayDirective> stray_directives;

  // For programs that are read from files at run time.
  std::vector<std::string> kernel_files;  // the names of kernel files, as written
  std::vector<Program> loaded;            // with no text
  std::string strings;                    // the literals that are in no program, each decoded and in quotes
};

// Fails only where the strings that the file builds are too large.
llvm::Expected<HostFile> read_host_file(llvm::StringRef text, Language host, const KernelLanguage& language);

}  // namespace kernfit::embedded
