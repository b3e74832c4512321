#include "builds/ide/msbuild_condition.h"

#include <llvm/ADT/StringExtras.h>

#include "builds/eval/reading.h"

namespace kernfit::builds::ide {
namespace {

struct Condition {
  const Traced& text;
  llvm::function_ref<Traced(const Traced&)> expand;
  llvm::function_ref<bool(llvm::StringRef)> exists;
  llvm::StringRef rest = text.str();
  int depth = 0;

  bool take(llvm::StringRef token) { return (rest = rest.ltrim()).consume_front_insensitive(token); }

  Traced operand() {
    const bool quoted = take("'");
    size_t end = quoted                   ? rest.find('\'')
                 : rest.starts_with("$(") ? rest.find(')') + 1
                                          : rest.find_first_of(" =!<>)");
    end = std::min(end, rest.size());
    const Traced value = expand(text.slice(rest.take_front(end)));
    rest = rest.substr(end + (quoted ? 1 : 0));
    return value;
  }

  Truth test() {
    const Nested nested(depth);
    if (nested.too_deep()) return std::nullopt;
    if (take("!")) return negated(test());
    if (take("(")) {
      const Truth inner = alternatives();
      return take(")") ? inner : std::nullopt;
    }
    if (take("exists")) {
      const Traced file = take("(") ? operand() : Traced();
      return take(")") ? Truth(exists(file.str())) : std::nullopt;
    }
    const Traced left = operand();
    const bool equal = take("==");
    const Traced right = equal || take("!=") ? operand() : Traced("false");
    return left.certain() && right.certain() ? Truth(left.str().equals_insensitive(right.str()) == equal)
                                             : std::nullopt;
  }

  Truth conjunction() {
    Truth result = test();
    while (take("and")) result = both(result, test());
    return result;
  }

  Truth alternatives() {
    Truth result = conjunction();
    while (take("or")) result = any(result, conjunction());
    return result;
  }
};

}  // namespace

Truth evaluate_condition(const Traced& text, llvm::function_ref<Traced(const Traced&)> expand,
                         llvm::function_ref<bool(llvm::StringRef)> exists) {
  if (text.empty()) return true;
  Condition condition{text, expand, exists};
  const Truth result = condition.alternatives();
  return condition.rest.trim().empty() ? result : std::nullopt;
}

}  // namespace kernfit::builds::ide
