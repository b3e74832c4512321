#include "catalog/pytorch.h"

#include "catalog/table.h"

namespace kernfit::catalog {
namespace {

std::vector<llvm::StringRef> meanings(llvm::StringRef spelling, std::optional<Version> torch) {
  std::vector<llvm::StringRef> found;
  for_each_row("pytorch_architectures.tsv", [&](const Row& row) {
    if (row["spelling"] == spelling && (!torch || (*torch >= row.version("first").value_or(*torch) &&
                                                   *torch <= row.version("last").value_or(*torch))))
      found.push_back(row["means"]);
  });
  return found;
}

}  // namespace

bool pytorch_takes(llvm::StringRef number, std::optional<Version> torch) {
  return llvm::is_contained(meanings(number, torch), "");
}

std::optional<std::string> pytorch_architecture(llvm::StringRef name, std::optional<Version> torch) {
  const std::vector<llvm::StringRef> found = meanings(name, torch);
  if (found.size() > 1) return std::nullopt;
  return found.empty() ? "" : found.front().str();
}

}  // namespace kernfit::catalog
