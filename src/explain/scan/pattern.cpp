#include "explain/scan/pattern.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/ADT/StringMap.h>
#include <re2/re2.h>

#include <vector>

#include "explain/scan/notation.h"

namespace kernfit::explain {
namespace {

using llvm::StringRef;

// With less, RE2 gives up its automaton for the larger statements. It takes only what it uses.
constexpr int kBytesPerPattern = 1 << 20;

bool is_literal(StringRef token) {
  if (token.front() == '\\') return !llvm::isAlnum(token.back());
  return token.find_first_of(".^$|()[{?*+") != 0;
}

size_t letters_in(StringRef text) {
  return llvm::count_if(text, [](char c) { return llvm::isAlnum(c) || c == '-'; });
}

std::string expression_of(StringRef source) {
  std::string expression;
  while (!source.empty()) {
    const StringRef token = first_token(source);
    source = source.drop_front(token.size());
    if (token == " ")
      expression += R"((?:\s*))";
    else if (token == "~")
      expression += R"((?:[\s_]*))";
    else if (token == "'" || token == "\"")
      expression += R"((?:\\?["'`]))";
    else if (names_class(token))
      expression += "(?:" + expression_of(class_sources().at(token.trim("{}"))) + ")";
    else
      expression += token;
  }
  return expression;
}

}  // namespace

std::string Pattern::anchor() const {
  std::string longest;
  std::string run;
  int depth = 0;
  for (StringRef source = source_; !source.empty();) {
    const StringRef token = first_token(source);
    source = source.drop_front(token.size());
    depth += (token == "(") - (token == ")");
    const bool repeats = source.find_first_of("?*+{") == 0 && !names_class(source);
    const bool is_plain = depth == 0 && is_literal(token) && !repeats;
    if (is_plain) run += token.back();
    if (is_plain && !source.empty()) continue;
    if (letters_in(run) > letters_in(longest)) longest = run;
    run.clear();
  }
  return longest;
}

const re2::RE2& Pattern::compiled() const {
  if (!compiled_) {
    re2::RE2::Options options(re2::RE2::Latin1);
    options.set_case_sensitive(false);
    options.set_log_errors(false);
    options.set_max_mem(kBytesPerPattern);
    compiled_ = std::make_shared<const re2::RE2>(expression_of(source_), options);
  }
  return *compiled_;
}

bool Pattern::may_occur_in(StringRef text) const {
  if (!prefilter_) prefilter_ = prefilter_for(source_);
  return prefilter_->passes(text.lower());
}

std::string Pattern::error() const { return compiled().error(); }

bool Pattern::occurs_in(StringRef text) const {
  return may_occur_in(text) && re2::RE2::PartialMatch({text.data(), text.size()}, compiled());
}

std::optional<Match> Pattern::find(StringRef text, size_t from) const {
  if (!may_occur_in(text.substr(from))) return std::nullopt;
  const re2::RE2& regex = compiled();
  std::vector<re2::StringPiece> groups(regex.NumberOfCapturingGroups() + 1);
  if (!regex.Match({text.data(), text.size()}, from, text.size(), re2::RE2::UNANCHORED, groups.data(),
                   groups.size()))
    return std::nullopt;
  Match match;
  match.begin = groups[0].data() - text.data();
  match.end = match.begin + groups[0].size();
  for (const auto& [name, index] : regex.NamedCapturingGroups()) {
    std::string caught = StringRef(groups[index].data(), groups[index].size()).trim().str();
    std::ranges::replace(caught, '\n', ' ');
    if (!caught.empty()) match.captures[name] = std::move(caught);
  }
  return match;
}

const Pattern& words(StringRef name) {
  static const auto classes = [] {
    llvm::StringMap<Pattern> all;
    for (const auto& [key, source] : class_sources()) all.try_emplace(key, source);
    return all;
  }();
  return classes.at(name);
}

}  // namespace kernfit::explain
