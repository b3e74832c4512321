#include "explain/scan/prefilter.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>

#include <string_view>

#include "explain/scan/notation.h"

namespace kernfit::explain {
namespace {

using llvm::StringRef;

std::shared_ptr<const Prefilter> prefilter_for_class(StringRef name) {
  static llvm::StringMap<std::shared_ptr<const Prefilter>> known;
  if (!known.contains(name)) known.try_emplace(name, prefilter_for(class_sources().at(name)));
  return known.at(name);
}

bool makes_optional(StringRef rest) { return rest.find_first_of("?*") == 0 || rest.starts_with("{0"); }

// Reads alternatives up to the end of the group that `source` is in.
std::shared_ptr<const Prefilter> read_group(StringRef& source) {
  Prefilter prefilter{{{}}};
  bool in_word = false;
  while (!source.empty() && !source.consume_front(")")) {
    const StringRef token = first_token(source);
    source = source.drop_front(token.size());
    std::shared_ptr<const Prefilter> part;
    if (token == "|") prefilter.branches.emplace_back();
    if (names_class(token)) part = prefilter_for_class(token.trim("{}"));
    if (token == "(") {
      if (source.starts_with("?")) source = source.drop_front(source.find_first_of(":>") + 1);
      part = read_group(source);
    }
    Prefilter::Branch& branch = prefilter.branches.back();
    const bool is_needed = !makes_optional(source);
    if (part && is_needed) branch.parts.push_back(std::move(part));
    const bool is_letter =
        is_needed && (llvm::isAlnum(token.front()) || StringRef("#<>=!_-:").contains(token.front()));
    if (is_letter && !in_word) branch.words.emplace_back();
    if (is_letter) branch.words.back() += llvm::toLower(token.front());
    in_word = is_letter;
  }
  return std::make_shared<const Prefilter>(std::move(prefilter));
}

}  // namespace

bool Prefilter::passes(StringRef lower_case_text) const {
  const auto has = [&](const std::string& word) {
    return std::string_view(lower_case_text).find(word) != std::string_view::npos;
  };
  return llvm::any_of(branches, [&](const Branch& branch) {
    return llvm::all_of(branch.words, has) &&
           llvm::all_of(branch.parts, [&](const auto& part) { return part->passes(lower_case_text); });
  });
}

std::shared_ptr<const Prefilter> prefilter_for(StringRef pattern) { return read_group(pattern); }

}  // namespace kernfit::explain
