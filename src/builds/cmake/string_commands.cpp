#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>

#include "builds/cmake/commands.h"

namespace kernfit::builds::cmake {
namespace {

// Calls `visit` with the groups of each match, from left to right.
void for_each_match(Interpreter& cmake, const Traced& pattern, const Traced& input,
                    llvm::function_ref<void(llvm::ArrayRef<llvm::StringRef>)> visit) {
  for (size_t at = 0; at < input.size();) {
    const std::vector<llvm::StringRef> groups = match_regex(cmake, pattern.str(), input, at);
    if (groups.empty() || groups[0].empty()) return;
    visit(groups);
    at = groups[0].end() - input.str().begin();
  }
}

Traced filled_in(const Traced& replacement, const Traced& input, llvm::ArrayRef<llvm::StringRef> groups) {
  Traced result;
  const llvm::StringRef text = replacement.str();
  size_t done = 0;
  for (size_t at = text.find('\\'); at < text.size() && at + 1 < text.size(); at = text.find('\\', done)) {
    result += replacement.substr(done, at - done);
    const size_t group = text[at + 1] - '0';
    if (!llvm::isDigit(text[at + 1]))
      result += text[at + 1] == 'n' ? "\n" : text.substr(at + 1, 1);
    else if (group < groups.size())
      result += input.slice(groups[group]);
    done = at + 2;
  }
  return result + replacement.substr(done);
}

void run_regex(Interpreter& cmake, Arguments arguments) {
  const llvm::StringRef mode = arguments[0].str();
  const size_t output = mode == "REPLACE" ? 3 : 2;
  if (arguments.size() <= output) return;
  const Traced input = join(arguments.drop_front(output + 1), "");
  Traced result;
  if (mode == "REPLACE") {
    result = replace_regex(cmake, arguments[1], arguments[2], input);
  } else if (!input.certain() || !arguments[1].certain()) {
    result = (input + arguments[1]).as_unknown();
    set_unknown_matches(cmake, result);
  } else if (mode == "MATCH") {
    if (const auto groups = match_regex(cmake, arguments[1].str(), input); !groups.empty())
      result = input.slice(groups[0]);
  } else {
    for_each_match(cmake, arguments[1], input,
                   [&](auto groups) { (result += result.empty() ? "" : ";") += input.slice(groups[0]); });
  }
  cmake.variables.set(arguments[output].str(), std::move(result));
}

// Keeps the origin of text that does not change, such as a number.
Traced recased(const Traced& input, const std::string& text) {
  return text == input.str() ? input : Traced(text);
}

// The subcommands whose last argument takes the result. Nothing if it is not modelled.
std::optional<Traced> compute(llvm::StringRef verb, Arguments inputs) {
  if (inputs.empty()) return std::nullopt;
  const llvm::StringRef text = inputs[0].str();
  if (verb == "STRIP") return inputs[0].trim();
  if (verb == "TOUPPER") return recased(inputs[0], text.upper());
  if (verb == "TOLOWER") return recased(inputs[0], text.lower());
  if (!all_certain(inputs)) return std::nullopt;
  if (verb == "LENGTH") return Traced(std::to_string(text.size()));
  if (verb == "FIND" && inputs.size() == 2)
    return Traced(std::to_string(static_cast<int64_t>(text.find(inputs[1].str()))));
  if (verb == "SUBSTRING" && inputs.size() == 3 && to_integer(inputs[1]) && to_integer(inputs[2]))
    return inputs[0].substr(*to_integer(inputs[1]), *to_integer(inputs[2]));
  if (verb == "COMPARE" && inputs.size() == 3 && (text == "EQUAL" || text == "NOTEQUAL"))
    return Traced((inputs[1].str() == inputs[2].str()) == (text == "EQUAL") ? "1" : "0");
  return std::nullopt;
}

}  // namespace

Traced replace_regex(Interpreter& cmake, const Traced& pattern, const Traced& replacement,
                     const Traced& input) {
  const Traced plain = input.assumed();
  if (!plain.certain() || !pattern.certain()) return (input + pattern + replacement).as_unknown();
  Traced result;
  size_t done = 0;
  for_each_match(cmake, pattern, plain, [&](auto groups) {
    const size_t start = groups[0].begin() - plain.str().begin();
    result += plain.substr(done, start - done);
    result += filled_in(replacement, plain, groups);
    cmake.budget.spend(replacement.size());
    done = start + groups[0].size();
  });
  result += plain.substr(done);
  return input.certain() ? result : doubtful(result, input.doubt());
}

void run_string(Interpreter& cmake, Arguments arguments) {
  const llvm::StringRef verb = arguments.consume_front().str();
  const auto rest = [&](size_t start, llvm::StringRef glue = "") {
    return join(arguments.drop_front(start), glue);
  };
  Variables& variables = cmake.variables;
  if (verb == "REGEX") return run_regex(cmake, arguments);
  if (verb == "APPEND") {
    note_assignment(cmake, arguments[0].str(), rest(1));
    return variables.append(arguments[0].str(), rest(1), "");
  }
  if (verb == "PREPEND") return variables.set(arguments[0].str(), rest(1) + cmake.get(arguments[0].str()));
  if (verb == "CONCAT") return variables.set(arguments[0].str(), rest(1));
  if (verb == "JOIN" && arguments.size() >= 2)
    return variables.set(arguments[1].str(), rest(2, arguments[0].str()));
  if (verb == "REPLACE" && arguments.size() >= 3)
    return variables.set(arguments[2].str(), arguments[0].has(Traced::kUnknown)
                                                 ? arguments[0].as_unknown()
                                                 : rest(3).replaced(arguments[0].str(), arguments[1]));
  const bool output_first = llvm::is_contained({"TIMESTAMP", "UUID", "JSON", "MD5", "SHA1", "SHA256"}, verb);
  const size_t output = output_first ? 0
                        : verb == "CONFIGURE" || verb == "FIND"
                            ? std::min<size_t>(verb == "FIND" ? 2 : 1, arguments.size() - 1)
                            : arguments.size() - 1;
  const std::optional<Traced> result =
      output + 1 == arguments.size() ? compute(verb, arguments.drop_back()) : std::nullopt;
  if (!result) cmake.reading.trace(arguments);
  variables.set(arguments[output].str(),
                result.value_or((cmake.mark(Traced::kBenign) + rest(0)).as_unknown()));
}

void run_separate_arguments(Interpreter& cmake, Arguments arguments) {
  const llvm::StringRef name = arguments[0].str();
  cmake.variables.set(
      name, join(arguments.size() < 3 ? cmake.get(name).split(" ") : split_words(arguments.back()), ";"));
}

}  // namespace kernfit::builds::cmake
