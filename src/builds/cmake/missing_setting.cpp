#include "builds/cmake/missing_setting.h"

#include <llvm/ADT/SmallPtrSet.h>

#include "flags/edit_site.h"

namespace kernfit::builds::cmake {
namespace {

// A place on a line of its own before `command`.
EditSite line_before(FileSpan command, Notation notation, llvm::StringRef opening, llvm::StringRef closing) {
  const std::string next_line = (command.document->newline() + command.indentation()).str();
  const auto indented = [&](llvm::StringRef text) {
    return Traced(text).replaced("\n", Traced(next_line)).str().str();
  };
  return insertion_site(command.front(), notation, " ", indented(opening), indented(closing) + next_line);
}

// The command that enables CUDA or, where a variable set there would not reach `user`, the add_subdirectory()
// that leads to it.
FileSpan enabling_command(const Model& model, const Directory& user) {
  llvm::SmallPtrSet<const Directory*, 8> above_user;
  for (const Directory* directory = &user; directory; directory = directory->parent)
    above_user.insert(directory);
  FileSpan command = model.cuda_enabled_by->range;
  for (const Directory* directory = model.cuda_enabled_in; !above_user.contains(directory);
       directory = directory->parent)
    command = directory->added_by;
  return command;
}

}  // namespace

EditSite find_cuda_insertion(FileSpan call) {
  return line_before(call, Notation::gencode_flag, "list(APPEND CUDA_NVCC_FLAGS ", ")");
}

Setting place_for_options(FileSpan enabling) {
  const std::string opening =
      (enabling.document->newline() + enabling.indentation() + "string(APPEND CMAKE_CUDA_FLAGS \" ").str();
  return {.site = insertion_site(enabling.back(), Notation::gencode_flag, " ", opening, "\")")};
}

void offer_setting(BuildTargets& targets, const Target& target, FileSpan first_call, const Model& model,
                   bool has_cache) {
  if (target.find_cuda_flags) {
    targets.where = first_call.location();
    targets.insertion = find_cuda_insertion(first_call);
    return;
  }
  const Traced list = target.properties.get("CUDA_ARCHITECTURES");
  if (list.origin() && !model.is_default(list)) {
    targets.where = list.origin().location();
    const bool quoted = list.origin().before().ends_with("\"");
    targets.insertion =
        insertion_site(list.origin(), Notation::cmake, ";", quoted ? "" : "\"", quoted ? "" : "\"");
    return;
  }
  // The guard leaves users their -D option, but a cache that already holds the default would defeat it.
  const FileSpan enabling = enabling_command(model, *target.directory);
  targets.insertion =
      has_cache ? line_before(enabling, Notation::cmake, "set(CMAKE_CUDA_ARCHITECTURES ", ")")
                : line_before(enabling, Notation::cmake,
                              "if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES)\n  set(CMAKE_CUDA_ARCHITECTURES ",
                              ")\nendif()");
}

}  // namespace kernfit::builds::cmake
