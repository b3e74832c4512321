// ifeq and its kin, and the merging of their sides where only a build can choose.

#include <llvm/ADT/STLExtras.h>
#include <llvm/Support/SaveAndRestore.h>

#include "base/error.h"
#include "builds/make/makefile.h"

namespace kernfit::builds::make {
namespace {

using Kind = Line::Kind;
constexpr size_t kNone = llvm::StringRef::npos;

// The two sides of "(a,b)" or of "'a' 'b'".
std::optional<std::pair<Traced, Traced>> comparands(const Traced& text) {
  const llvm::StringRef chars = text.str();
  if (!chars.starts_with("(")) {
    const size_t end = chars.empty() ? kNone : chars.find(chars.front(), 1);
    if (end == kNone) return std::nullopt;
    return {{text.substr(1, end - 1), text.substr(end + 1).trim().trim("\"'")}};
  }
  const size_t close = closing_bracket(chars, 0);
  const size_t comma = find_outside(chars, ",");
  if (close == kNone || comma > close) return std::nullopt;
  return {{text.slice(chars.slice(1, comma).rtrim(" \t")),
           text.slice(chars.slice(comma + 1, close).ltrim(" \t"))}};
}

bool is_off(llvm::StringRef value) {
  return llvm::is_contained({"", "0", "no", "off", "false", "n"}, value.trim().lower());
}

}  // namespace

Truth Makefile::evaluate(const Traced& condition) {
  if (condition.empty()) return true;
  const llvm::StringRef keyword = first_word(condition.str());
  const Traced operand = condition.substr(keyword.size()).trim();
  const bool positive = keyword == "ifeq" || keyword == "ifdef";
  if (keyword.ends_with("def")) {
    const Traced name = expand(operand).trim();
    const Traced raw = variables.get(name.str());
    if (raw.empty()) tested.insert(name.str());
    if (!name.certain() || !raw.certain() || raw.str().contains("$(\4")) return std::nullopt;
    return raw.empty() != positive;
  }
  const auto sides = comparands(operand);
  if (!sides) return std::nullopt;
  const Traced left = expand(sides->first);
  const Traced right = expand(sides->second);
  for (const auto& [written, value] : {std::pair(&sides->first, &left), std::pair(&sides->second, &right)})
    if (written->str().starts_with("$") && is_off(value->str())) tested.insert(written->str().trim("$(){}"));
  if (left.certain() && right.certain()) return (left.str() == right.str()) == positive;
  return std::nullopt;
}

// A value that is expanded later cannot be merged by its words, so the part that differs is set aside.
Traced Makefile::merge(const Traced& first, const Traced& second, Range cause) {
  if (first.str() == second.str() || (!first.str().contains('$') && !second.str().contains('$')))
    return either(first, second, cause, " ");
  const size_t same = std::ranges::mismatch(first.str(), second.str()).in1 - first.str().begin();
  size_t shared = 0;
  for (size_t next = 0; next < first.size(); shared = next++) {
    next = std::min(first.size(), find_outside(first.str(), " ", next));
    if (next > same || (next < second.size() && second.str()[next] != ' ')) break;
  }
  alternatives_.push_back({first.substr(shared), second.substr(shared), cause});
  return first.substr(0, shared) + formatted("$(\4{0})", alternatives_.size() - 1);
}

void Makefile::run_conditional(const Script& script, size_t index) {
  const Nested nested(depth_);
  for (; script.lines[index].kind != Kind::end && !nested.too_deep(); index = script.lines[index].partner) {
    const Line& clause = script.lines[index];
    const Truth truth = evaluate(clause.text);
    const bool fails = script.lines[index + 1].text.str().starts_with("$(error");
    if (truth == false || (!truth && fails)) continue;
    if (truth) return run(script, index + 1, clause.partner);
    const llvm::SaveAndRestore outer(doubt_, clause.where);
    const auto merge_values = [&](const Traced* one, const Traced* other) {
      return merge(one ? *one : Traced(), other ? *other : Traced(), clause.where);
    };
    return variables.run_either([&] { run(script, index + 1, clause.partner); },
                                [&] { run_conditional(script, clause.partner); }, merge_values, budget);
  }
}

}  // namespace kernfit::builds::make
