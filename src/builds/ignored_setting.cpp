#include "builds/ignored_setting.h"

#include <llvm/ADT/STLExtras.h>

#include <set>

#include "base/error.h"
#include "base/files.h"
#include "builds/edit/target_edits.h"
#include "builds/eval/reading.h"
#include "catalog/lists.h"
#include "flags/spelling.h"
#include "report/rule_ids.h"

namespace kernfit::builds {
namespace {

BuildTargets read_setting(const Traced& value) {
  if (!has_target_flag(value.str())) return read_cmake_architectures(value, {});
  return read_arguments(Compiler::nvcc, split_words(join(value.split(";"), " ")), "/", {}).targets;
}

std::set<catalog::Target> targets_of(const BuildTargets& targets) {
  std::set<catalog::Target> built;
  for (const catalog::Image& image : images_of(targets)) built.insert(image.target);
  return built;
}

}  // namespace

bool is_target_variable(llvm::StringRef name) {
  static constexpr llvm::StringLiteral kNames[] = {"CMAKE_CUDA_ARCHITECTURES",
                                                   "CMAKE_CUDA_ARCHITECTURE",
                                                   "CMAKE_CUDA_ARCH",
                                                   "CMAKE_CUDA_ARCHS",
                                                   "CUDA_ARCHITECTURES",
                                                   "CUDAARCHS",
                                                   "ENV{CUDAARCHS}",
                                                   "CUDA_ARCH",
                                                   "CUDA_ARCH_BIN",
                                                   "CUDA_ARCH_LIST",
                                                   "TORCH_CUDA_ARCH_LIST",
                                                   "CMAKE_CUDA_FLAGS",
                                                   "CUDA_NVCC_FLAGS",
                                                   "NVCC_FLAGS",
                                                   "NVCCFLAGS",
                                                   "CUDA_FLAGS"};
  return llvm::is_contained(kNames, name);
}

std::vector<catalog::Image> images_meant(const Traced& value) {
  if (!value.certain()) return {};
  const BuildTargets targets = read_setting(value);
  std::vector<catalog::Image> images;
  for (const TargetEntry& entry : targets.entries) {
    llvm::append_range(images, entry.images);
    if (entry.malformed.empty()) continue;
    for (const catalog::Target target : intended_targets(entry))
      llvm::append_range(images, simple_entry({}, target, true, true).images);
  }
  return images;
}

std::vector<catalog::Image> with_ptx_of_default(llvm::ArrayRef<catalog::Image> meant,
                                                const BuildTargets& targets) {
  std::vector<catalog::Image> images = meant;
  const auto is_ptx = [](const catalog::Image& image) { return image.kind == catalog::ImageKind::ptx; };
  if (targets.origin == TargetOrigin::nvcc_default && !meant.empty() && llvm::none_of(meant, is_ptx))
    images.push_back(
        {catalog::ImageKind::ptx, {std::ranges::max(meant, {}, &catalog::Image::target).target.capability}});
  return images;
}

bool builds_all(const BuildTargets& targets, llvm::ArrayRef<catalog::Image> images) {
  const std::set<catalog::Target> built = targets_of(targets);
  return llvm::all_of(images, [&](const catalog::Image& image) { return built.contains(image.target); });
}

bool has_clear_meaning(const Traced& value) {
  return !value.str().contains("native") &&
         llvm::all_of(read_setting(value).entries, [](const TargetEntry& entry) {
           return entry.malformed.empty() || !intended_targets(entry).empty();
         });
}

bool is_target_word(const Traced& word) {
  const llvm::StringRef text = word.str();
  static constexpr llvm::StringLiteral kOpenings[] = {"-arch",           "-code", "-gencode", "--gpu-",
                                                      "--generate-code", "arch=", "sm_",      "compute_"};
  return !text.contains('$') &&
         llvm::any_of(kOpenings, [&](llvm::StringRef opening) { return text.starts_with(opening); });
}

report::Finding ignored_finding(report::Location setting, std::string message, const Unit& affected) {
  std::string outcome = catalog::join_targets(targets_of(affected.targets));
  if (affected.targets.origin == TargetOrigin::nvcc_default)
    outcome = "nvcc's default" + (outcome.empty() ? "" : ", " + outcome);
  report::Finding finding{
      .rule = report::Rule::target_ignored, .message = std::move(message), .where = std::move(setting)};
  if (!outcome.empty())
    finding.notes.push_back({formatted("{0} is built for {1}", base::display_path(affected.file), outcome)});
  return finding;
}

void offer_fix(report::Finding& finding, std::string description, std::vector<report::Edit> edits) {
  finding.fix = report::Fix{report::Safety::safe, "", std::move(description), std::move(edits)};
}

void mark_unsafe(report::Finding& finding, std::string effect) {
  if (!finding.fix) return;
  finding.fix->safety = report::Safety::unsafe;
  finding.fix->effect = std::move(effect);
}

}  // namespace kernfit::builds
