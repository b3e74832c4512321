#include "catalog/cures.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringMap.h>

#include <cassert>

#include "base/error.h"
#include "base/text.h"
#include "catalog/feature_tables.h"

namespace kernfit::catalog {

using llvm::StringRef;

std::vector<std::string> cures_for(StringRef kind) {
  std::vector<std::string> cures;
  for_each_row("log_answers.tsv", [&](const Row& row) {
    if (row["kind"] != kind) return;
    for (const char* column : {"cure", "caution"})
      if (!row[column].empty()) cures.push_back(row[column].str());
  });
  assert(!cures.empty());
  return cures;
}

std::optional<LibraryRemoval> library_removal(StringRef name) {
  static const auto removals = [] {
    llvm::StringMap<LibraryRemoval> all;
    for_each_row("features/repairs.tsv", [&](const Row& row) {
      if (row["library"].empty() || row["library"].ends_with("deprecated")) return;
      all.try_emplace(row["old"].split('(').first,
                      LibraryRemoval{row["library"], row["new"] == "?" ? "" : row["new"].split('(').first,
                                     !row["unless"].empty()});
    });
    return all;
  }();
  const auto found = removals.find(name);
  return found == removals.end() ? std::nullopt : std::optional(found->second);
}

StringRef header_declaring(StringRef name) {
  static const NamePatterns<StringRef> headers("features/includes.tsv",
                                               [](const Row& row) { return row["header"]; });
  const auto found = headers.matches(name);
  return found.empty() ? "" : *found.front();
}

StringRef opencl_call_cure(StringRef message) {
  const bool is_ambiguous = message.ends_with("is ambiguous");
  if (message.contains("call to 'atomic_") && (is_ambiguous || message.starts_with("no matching")))
    return "OpenCL's atomic_add and its relatives take an int or uint in __global or __local memory; for a "
           "float, loop on atomic_cmpxchg of its bits, and do not cast the pointer";
  return is_ambiguous ? "cast the arguments to one type: OpenCL's built-in functions do not mix types, not "
                        "even int and uint"
                      : "";
}

StringRef opencl_builtin_cure(StringRef name) {
  StringRef cure;
  for_each_row("opencl-builtins.tsv", [&](const Row& row) {
    if (base::starts_with_any(name, row.list("prefixes", ' '))) cure = row["cure"];
  });
  return cure;
}

std::string opencl_equivalent(StringRef name) {
  if (llvm::is_contained({"threadIdx", "blockIdx", "blockDim", "gridDim"}, name))
    return "that is CUDA; OpenCL has get_global_id, get_local_id and get_group_id";
  if (name == "__syncthreads") return "that is CUDA; OpenCL has barrier(CLK_LOCAL_MEM_FENCE)";
  if (!name.consume_back("f")) return "";
  const bool is_math = llvm::is_contained(
      {"sqrt", "rsqrt", "cbrt", "exp",  "exp2", "expm1", "log",   "log2",  "log10", "log1p", "pow",
       "sin",  "cos",   "tan",  "asin", "acos", "atan",  "atan2", "sinh",  "cosh",  "tanh",  "erf",
       "fabs", "fmin",  "fmax", "fmod", "fma",  "floor", "ceil",  "round", "trunc", "hypot", "sincos"},
      name);
  return is_math ? formatted("OpenCL has no f-suffixed functions: {0} takes float too", name) : "";
}

}  // namespace kernfit::catalog
