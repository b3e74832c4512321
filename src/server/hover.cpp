#include "server/hover.h"

#include <llvm/ADT/MapVector.h>

#include "base/error.h"
#include "catalog/feature_advice.h"
#include "catalog/load.h"
#include "catalog/toolkits.h"
#include "rules/pages.h"
#include "server/cursor.h"

namespace kernfit::server {
namespace {

using catalog::TargetSet;
using llvm::StringRef;

// The user's own text, which must not become Markdown.
std::string code(StringRef text) {
  std::string plain = base::printable(text);
  std::ranges::replace_if(plain, [](char c) { return c == '`' || c == '\n'; }, ' ');
  return "`" + plain + "`";
}

// "Ampere (8.6 and 8.7), Ada and Hopper": generations, with capabilities where not all of one are meant.
std::string generations(llvm::function_ref<bool(int capability)> is_meant) {
  struct Generation {
    std::vector<std::string> meant;
    bool whole = true;
  };
  llvm::MapVector<StringRef, Generation> all;
  for (const catalog::TargetInfo& info : catalog::all_targets()) {
    if (info.target.suffix != catalog::Suffix::none) continue;
    Generation& generation = all[info.architecture];
    if (is_meant(info.target.capability))
      generation.meant.push_back(catalog::capability_string(info.target.capability));
    else
      generation.whole = false;
  }
  std::vector<std::string> names;
  for (const auto& [name, generation] : all)
    if (!generation.meant.empty())
      names.push_back(generation.whole ? name.str()
                                       : formatted("{0} ({1})", name, base::join_words(generation.meant)));
  return names.empty() ? "none" : base::join_words(names);
}

std::string describe(const catalog::Feature& feature, const catalog::Platform& platform) {
  std::string text = formatted(
      "{0} compiles for {1}.\n\n- Cards: {2}\n", code(feature.name), to_string(feature.targets),
      generations([&](int capability) { return can_do(catalog::gpu_of_capability(capability), feature); }));
  for (const catalog::Gpu& card : platform.gpus)
    text += formatted("- {0}: {1}\n", describe(card), can_do(card, feature) ? "can run it" : "cannot run it");
  return feature.alternative.empty() ? text
                                     : formatted("{0}- On other targets: {1}\n", text, feature.alternative);
}

std::string describe_name(StringRef written, const catalog::Platform& platform) {
  std::string text;
  for (const std::string& name : {written.str(), "nvcuda::" + written.str()}) {
    if (const auto feature = catalog::find_feature(name, {}, platform.toolkit))
      text += describe(*feature, platform);
    if (const auto api = catalog::find_api(name); api && (api->removed || !text.empty())) {
      if (api->added) text += formatted("\n{0} came with CUDA {1}.", code(api->name), to_string(*api->added));
      if (api->removed)
        text += formatted("\n{0} was removed in CUDA {1}.", code(api->name), to_string(*api->removed));
    }
    if (!text.empty()) break;
  }
  return text;
}

std::string describe_ptx(StringRef ptx, const catalog::Platform& platform) {
  std::vector<std::string> parts;
  for (const StringRef instruction : catalog::instructions_in(ptx))
    if (const auto feature = catalog::find_instruction(instruction, platform.toolkit))
      if (std::string part = describe(*feature, platform); !llvm::is_contained(parts, part))
        parts.push_back(std::move(part));
  return parts.empty() ? "kernfit knows of no target that lacks these instructions."
                       : llvm::join(parts, "\n");
}

std::string describe_launch(llvm::ArrayRef<BuiltAs> builds, const catalog::Platform& platform) {
  std::vector<std::string> parts;
  for (const BuiltAs& built : builds) {
    const auto loading = [&](catalog::Load how) {
      return generations([&](int capability) {
        return catalog::loads(built.images, capability, platform.driver).result == how;
      });
    };
    std::string& text = parts.emplace_back("The targets that this file is built for are unknown.\n\n");
    if (!built.images.empty())
      text = formatted("This file is built as {0} ({1}).\n\n- Loads on: {2}\n- Loads through JIT on: {3}\n",
                       catalog::describe(built.images), code(built.origin), loading(catalog::Load::native),
                       loading(catalog::Load::jit));
    if (built.supports) text += formatted("- Its code supports {0}\n", to_string(TargetSet(*built.supports)));
    for (const std::string& verdict : built.verdicts) text += "- " + verdict + "\n";
  }
  return llvm::join(parts, "\n");
}

}  // namespace

std::optional<lsp::Hover> hover_at(const std::string& file, const Text& text, size_t offset,
                                   const Review& review, const catalog::Platform& platform) {
  std::vector<std::string> parts;
  base::Span span = name_at(text.bytes(), offset);
  if (const auto ptx = inline_ptx_at(text.bytes(), offset)) {
    span = ptx->statement;
    parts.push_back(describe_ptx(ptx->code, platform));
  } else if (const auto launch = launch_at(text.bytes(), offset)) {
    span = *launch;
    parts.push_back(describe_launch(review.builds, platform));
  } else if (span.length > 0) {
    parts.push_back(describe_name(text.bytes().substr(span.offset, span.length), platform));
  }
  for (const report::Finding& finding : review.findings)
    if (finding.where.file == file && text.span(finding.where).contains(offset) &&
        !llvm::is_contained(parts, rules::page(finding.rule)))
      parts.push_back(rules::page(finding.rule).str());
  std::erase(parts, "");
  if (parts.empty()) return std::nullopt;
  lsp::Hover hover(text.range(span));
  hover.contents.value = llvm::join(parts, "\n\n---\n\n");
  return hover;
}

}  // namespace kernfit::server
