// The shell's word expansion: quotes, parameters, substitutions, field splitting and wildcards.

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>

#include "base/files.h"
#include "builds/shell/shell.h"

namespace kernfit::builds::shell {
namespace {

// The length of the parameter's name that `text` starts with.
size_t name_length(llvm::StringRef text) {
  if (text.empty()) return 0;
  return llvm::isDigit(text.front()) || llvm::StringRef("@*#?$!").contains(text.front())
             ? 1
             : text.take_while(base::is_word_byte).size();
}

// The length of the reference that `rest` starts with; 0 if there is none.
size_t reference_length(llvm::StringRef rest) {
  if (rest.starts_with("`") || rest.starts_with("$(") || rest.starts_with("${"))
    return std::min(rest.size(), skip_nested(rest, 0));
  const size_t name = rest.starts_with("$") ? name_length(rest.drop_front()) : 0;
  return name == 0 ? 0 : name + 1;
}

// ${name%pattern} and ${name#pattern}, doubled for the longest match.
Traced without_match(const Traced& value, llvm::StringRef operation, llvm::StringRef pattern) {
  constexpr size_t kLongest = 1000;
  if (value.size() > kLongest) return {Traced::kUnknown, value.origin_at(0)};
  for (size_t step = 0; step <= value.size(); ++step) {
    const size_t length = operation.size() == 2 ? value.size() - step : step;
    if (operation.front() == '#' && matches_pattern(pattern, value.str().take_front(length)))
      return value.substr(length);
    if (operation.front() == '%' && matches_pattern(pattern, value.str().take_back(length)))
      return value.substr(0, value.size() - length);
  }
  return value;
}

// The words that bash makes of sm_{70,80}. Ranges and nested braces are unknown.
std::vector<Traced> expand_braces(const Traced& word) {
  const llvm::StringRef text = word.str();
  const size_t open = text.find('{');
  const llvm::StringRef inside = text.substr(open).substr(1).split('}').first;
  const bool is_plain = text.take_front(open).find_first_of("$\"'`\\") == llvm::StringRef::npos;
  if (!is_plain || !text.substr(open).contains('}') || (!inside.contains(',') && !inside.contains("..")))
    return {word};
  if (!inside.contains(',') || text.count('{') > 1) return {Traced(Traced::kUnknown, word.origin_at(open))};
  std::vector<Traced> words;
  for (const llvm::StringRef item : llvm::split(inside, ','))
    words.push_back(word.substr(0, open) + word.slice(item) + word.substr(open + inside.size() + 2));
  return words;
}

}  // namespace

// Beside white space. Scripts set IFS to these for lists of targets.
std::string Shell::field_separators() const {
  std::string separators;
  if (const Traced* given = variables.find("IFS"))
    llvm::copy_if(given->str(), std::back_inserter(separators),
                  [](char c) { return llvm::StringRef(",;:").contains(c); });
  return separators;
}

Traced Shell::expand_parameter(const Traced& inner, llvm::StringRef so_far) {
  const llvm::StringRef name = inner.str().take_front(name_length(inner.str()));
  llvm::StringRef rest = inner.str().drop_front(name.size());
  if (!rest.consume_front("[@]") && !rest.consume_front("[*]") && name == "BASH_SOURCE")
    rest.consume_front("[0]");
  const Range where = inner.origin_at(0);
  if (name == "?") return last_success_ ? Traced(*last_success_ ? "0" : "1") : Traced(Traced::kBenign, where);
  const Traced* found = variables.find(name == "*" ? "@" : name == "BASH_SOURCE" ? "0" : name);
  Traced value = found ? *found : name == "#" ? Traced("0") : Traced();
  budget_.spend(value.size());
  if (const std::string glue = field_separators();
      !glue.empty() && (name == "*" || inner.str().contains("[*]")))
    value = value.replaced(" ", Traced(glue.substr(0, 1)));
  // A second word in its place would shift the arguments after it.
  if (found && !name.empty() && llvm::isDigit(name.front()) && !value.str().contains(' '))
    reading_.single_uses.note(value);
  if (rest.empty() || rest.starts_with(":?"))
    return found || !awaits_target(so_far) ? value : Traced(Traced::kUnknown, where);
  const bool is_set = rest.starts_with(":") ? !value.empty() : found != nullptr;
  const auto operand = [&](size_t skipped) { return expand_word(inner.slice(rest.substr(skipped))); };
  const size_t sign = rest.starts_with(":") ? 1 : 0;
  if (rest.substr(sign).starts_with("-")) return is_set ? value : operand(sign + 1);
  if (rest.substr(sign).starts_with("+")) return is_set ? operand(sign + 1) : Traced();
  if (rest.substr(sign).starts_with("=")) {
    if (!is_set) variables.set(name, operand(sign + 1));
    return variables.get(name);
  }
  const llvm::StringRef operation = rest.take_front(rest.size() > 1 && rest[0] == rest[1] ? 2 : 1);
  if (operation.front() == '%' || operation.front() == '#')
    return without_match(value, operation, operand(operation.size()).str());
  const Traced arguments = operand(operation.size());
  const llvm::StringRef from = arguments.str().split('/').first;
  if (operation.front() == '/' && from.find_first_of("*?[#%") == llvm::StringRef::npos &&
      (operation == "//" || value.str().count(from) <= 1))
    return value.replaced(from, arguments.substr(from.size() + 1));
  return {Traced::kUnknown, where};
}

Traced Shell::substitute(const Traced& reference, llvm::StringRef so_far) {
  const Nested nested(depth_);
  const llvm::StringRef text = reference.str();
  if (nested.too_deep() || text.starts_with("$((")) return {Traced::kBenign, reference.origin_at(0)};
  if (text.starts_with("${")) return expand_parameter(reference.substr(2, text.size() - 3), so_far);
  if (!text.starts_with("`") && !text.starts_with("$(")) return expand_parameter(reference.substr(1), so_far);
  const size_t opening = text.starts_with("`") ? 1 : 2;
  const SyntaxError outer_error = error;
  Traced output;
  variables.run_aside([&] { output = run(reference.substr(opening, text.size() - opening - 1)).output; });
  error = outer_error;
  return output.trim("\n");
}

void Shell::expand_fields(const Traced& word, bool split, std::vector<Traced>& fields) {
  const llvm::StringRef text = word.str();
  Traced field;
  const bool may_vanish = text.contains('@');
  const size_t unquoted_size = text.trim('"').size();
  bool present = false;
  bool quoted = false;
  const auto end_field = [&] {
    if (std::exchange(present, false) || !field.empty()) fields.push_back(std::exchange(field, {}));
  };
  for (size_t at = 0; at < text.size() && !budget_.spent();) {
    const llvm::StringRef rest = text.substr(at);
    size_t length = reference_length(rest);
    if (length != 0) {
      const llvm::StringRef before = !field.empty() || fields.empty() ? field.str()
                                     : fields.back().str() == "-arch" ? "-arch "
                                                                      : "";
      const Traced value = substitute(word.substr(at, length), before);
      const bool is_list = rest.take_front(length).contains('@');
      if (value.empty() && length == unquoted_size && !variables.find(rest.take_front(length).trim("${}")))
        unset_word = word.origin_at(at);
      if (!split || (quoted && !is_list)) {
        field += value;
      } else {
        const std::string separators = kSpaces.str() + (quoted ? "" : field_separators());
        for (size_t start = 0; start <= value.size() && budget_.spend(0);) {
          const size_t end = std::min(value.size(), value.str().find_first_of(separators, start));
          field += value.substr(start, end - start);
          if (end < value.size()) end_field();
          start = end + 1;
        }
      }
    } else if (rest.front() == '"') {
      quoted = !quoted;
      present = !may_vanish;
      length = 1;
    } else if (rest.front() == '\'' && !quoted) {
      length = std::min(rest.size(), rest.find('\'', 1)) + 1;
      field += word.substr(at + 1, length - 2);
      present = true;
    } else if (rest.starts_with("\\\n") || rest.starts_with("\\\r\n")) {
      length = rest.find('\n') + 1;
    } else if (rest.size() > 1 && rest.front() == '\\' &&
               (!quoted || llvm::StringRef("\"\\$`").contains(rest[1]))) {
      field += word.substr(at + 1, 1);
      length = 2;
    } else {
      length = std::min(rest.size(), rest.find_first_of("$`\"'\\", 1));
      field += word.substr(at, length);
    }
    at += length;
  }
  end_field();
}

Traced Shell::expand_word(const Traced& word) {
  std::vector<Traced> fields;
  expand_fields(word, /*split=*/false, fields);
  return join(fields, "");
}

std::vector<Traced> Shell::expand_words(llvm::ArrayRef<Traced> words) {
  std::vector<Traced> unbraced;
  for (const Traced& word : words)
    if (budget_.spend(word.str().contains('{') ? word.size() * word.str().count(',') : 0))
      llvm::append_range(unbraced, expand_braces(word));
  std::vector<Traced> fields;
  for (const Traced& word : unbraced) {
    const size_t first = fields.size();
    expand_fields(word, /*split=*/true, fields);
    if (fields.size() != first + 1 || !fields.back().str().contains('*') ||
        word.str().rtrim().ends_with("\"") || word.str().contains('\''))
      continue;
    if (!budget_.spend(10'000)) break;
    const std::vector<std::string> matches =
        reading_.documents.glob(base::absolute_path(fields.back().str(), directory()));
    if (!matches.empty()) fields.pop_back();
    for (const std::string& match : matches) fields.emplace_back(match);
  }
  return fields;
}

}  // namespace kernfit::builds::shell
