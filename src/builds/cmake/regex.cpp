#include "builds/eval/regex.h"

#include <llvm/ADT/StringExtras.h>

#include "builds/cmake/interpreter.h"

namespace kernfit::builds::cmake {
namespace {

// In CMake's dialect braces are plain, a backslash is plain within brackets, and "\d" is a "d".
std::string in_re2_syntax(llvm::StringRef pattern) {
  std::string result;
  size_t class_start = 0;  // of the members, while within brackets
  for (size_t i = 0; i < pattern.size(); ++i) {
    const char c = pattern[i];
    if (class_start != 0) {
      if (c == ']' && i > class_start) class_start = 0;
      if (class_start != 0 && llvm::StringRef("\\[]").contains(c)) result += '\\';
    } else if (c == '[') {
      class_start = i + (pattern.substr(i).starts_with("[^") ? 2 : 1);
    } else if (c == '\\' && i + 1 < pattern.size()) {
      if (llvm::isPunct(pattern[++i])) result += '\\';
    } else if (c == '{' || c == '}') {
      result += '\\';
    }
    result += pattern[i];
  }
  return result;
}

}  // namespace

ParseCache::ParseCache() = default;
ParseCache::~ParseCache() = default;

const Script& ParseCache::script(const Document& document) {
  const auto [entry, is_new] = scripts_.try_emplace(&document);
  if (is_new) entry->second = parse(document);
  return entry->second;
}

const re2::RE2* ParseCache::regex(llvm::StringRef pattern) {
  constexpr size_t kMostKept = 1000;
  if (patterns_.size() > kMostKept) patterns_.clear();
  std::unique_ptr<re2::RE2>& compiled = patterns_[pattern];
  if (!compiled) compiled = compile_regex(in_re2_syntax(pattern));
  return compiled.get();
}

std::vector<llvm::StringRef> match_regex(Interpreter& cmake, llvm::StringRef pattern, const Traced& text,
                                         size_t start) {
  constexpr int kMostGroups = 10;
  const re2::RE2* regex = cmake.budget.spend(10 * pattern.size()) ? cmake.parsed.regex(pattern) : nullptr;
  if (!regex) return {};
  re2::StringPiece pieces[kMostGroups];
  const int count = std::min(kMostGroups, regex->NumberOfCapturingGroups() + 1);
  const llvm::StringRef rest = text.str().substr(start);
  const bool matched =
      regex->Match({rest.data(), rest.size()}, 0, rest.size(), re2::RE2::UNANCHORED, pieces, count);
  std::vector<llvm::StringRef> groups;
  for (int i = 0; i < count; ++i) {
    const llvm::StringRef group =
        matched && !pieces[i].empty()
            ? llvm::StringRef(pieces[i].data(), pieces[i].size())
            : llvm::StringRef(matched && i == 0 ? pieces[0].data() : rest.data(), 0);
    cmake.variables.set("CMAKE_MATCH_" + std::to_string(i), text.slice(group));
    if (matched) groups.push_back(group);
  }
  return groups;
}

void set_unknown_matches(Interpreter& cmake, const Traced& mark) {
  constexpr int kGroupsInUse = 4;
  for (int i = 0; i < kGroupsInUse; ++i) cmake.variables.set("CMAKE_MATCH_" + std::to_string(i), mark);
}

}  // namespace kernfit::builds::cmake
