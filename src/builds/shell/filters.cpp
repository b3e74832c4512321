// The plain uses of tr, cut, sed, grep, awk, head and tail, with which builds pick a version out of a banner
// or turn "8.6" into "86". Anything beyond them is unknown.

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>

#include "builds/eval/regex.h"
#include "builds/shell/shell.h"

namespace kernfit::builds::shell {
namespace {

using Output = std::optional<Traced>;

// Short options with their values, and the other arguments.
struct Options {
  std::map<char, std::string> given;
  std::vector<llvm::StringRef> operands;

  Options(llvm::ArrayRef<Traced> arguments, llvm::StringRef with_value) {
    while (!arguments.empty()) {
      llvm::StringRef word = arguments.consume_front().str();
      if (word.size() < 2 || !word.consume_front("-")) {
        operands.push_back(word);
        continue;
      }
      for (; !word.empty() && !with_value.contains(word.front()); word = word.drop_front())
        given[word.front()];
      if (!word.empty())
        given[word.front()] =
            word.size() > 1 || arguments.empty() ? word.drop_front() : arguments.consume_front().str();
    }
  }

  bool has(char option) const { return given.contains(option); }
  std::string value(char option) const { return has(option) ? given.at(option) : ""; }
  bool only(llvm::StringRef known) const {
    return llvm::all_of(llvm::make_first_range(given), [&](char option) { return known.contains(option); });
  }
};

std::unique_ptr<re2::RE2> compile(llvm::StringRef pattern, bool extended) {
  std::string translated;
  for (size_t i = 0; i < pattern.size(); ++i) {
    const bool escaped = pattern[i] == '\\' && i + 1 < pattern.size();
    if (escaped) ++i;
    const bool flips = !extended && llvm::StringRef("(){}+?|").contains(pattern[i]);
    if (escaped != flips) translated += '\\';
    translated += pattern[i];
  }
  return compile_regex(translated);
}

// Applies `filter` to each line. It gives nothing to drop the line.
Traced by_line(const Traced& input, llvm::function_ref<Output(const Traced&)> filter) {
  Traced output;
  for (const Traced& line : input.split("\n"))
    if (const Output kept = filter(line)) (output += *kept) += "\n";
  return output;
}

Output field(const Traced& line, llvm::StringRef delimiter, unsigned number) {
  llvm::SmallVector<llvm::StringRef> fields;
  line.str().split(fields, delimiter.empty() ? " " : delimiter, -1, /*KeepEmpty=*/!delimiter.empty());
  return number - 1 < fields.size() ? line.slice(fields[number - 1]) : Traced();
}

std::optional<llvm::StringRef> one_character(llvm::StringRef set) {
  if (set == "\\n" || set == "\\t") return set == "\\n" ? "\n" : "\t";
  return set.size() == 1 ? std::optional(set) : std::nullopt;
}

Output translate(const Options& options, const Traced& input) {
  if (options.operands.size() != (options.has('d') ? 1 : 2) || !options.only("d")) return std::nullopt;
  const llvm::StringRef from = options.operands.front();
  if (from.contains("upper") || from.contains("A-Z"))
    return options.has('d') ? Output() : Traced(input.str().lower());
  if (from.contains("lower") || from.contains("a-z"))
    return options.has('d') ? Output() : Traced(input.str().upper());
  const auto old = one_character(from);
  const auto now = options.has('d') ? "" : one_character(options.operands.back());
  return old && now ? Output(input.replaced(*old, Traced(*now))) : std::nullopt;
}

Output cut(const Options& options, const Traced& input) {
  unsigned number = 0;
  if (!options.operands.empty()) return std::nullopt;
  if (options.has('d') && llvm::to_integer(options.value('f'), number))
    return by_line(input, [&](const Traced& line) {
      return line.str().contains(options.value('d')) ? field(line, options.value('d'), number) : line;
    });
  const std::string columns = options.value('c');
  const auto [from, to] = llvm::StringRef(columns).split('-');
  unsigned last = UINT_MAX;
  if (!llvm::to_integer(from, number) || number == 0 || (!to.empty() && !llvm::to_integer(to, last)))
    return std::nullopt;
  return by_line(input, [&](const Traced& line) {
    return line.substr(number - 1, from.size() == columns.size() ? 1 : last - number + 1);
  });
}

Output sed(const Options& options, const Traced& input) {
  if (options.operands.size() != 1 || !options.only("nEre") || options.operands[0].size() < 4 ||
      options.operands[0][0] != 's')
    return std::nullopt;
  llvm::SmallVector<llvm::StringRef> parts;
  options.operands[0].drop_front(2).split(parts, options.operands[0][1]);
  const auto regex = parts.size() == 3 && parts[2].trim("gp").empty()
                         ? compile(parts[0], options.has('E') || options.has('r'))
                         : nullptr;
  std::string ignored;
  if (!regex || parts[1].contains('&') || !regex->CheckRewriteString(parts[1].str(), &ignored))
    return std::nullopt;
  const bool global = parts[2].contains('g');
  const Traced literal = Traced(parts[0]).replaced("\\.", Traced("."));
  const bool is_literal = parts[0] == "\\." || parts[0].find_first_of("\\.*[^$(+?") == llvm::StringRef::npos;
  return by_line(input, [&](const Traced& line) -> Output {
    std::string text = line.str().str();
    const bool changed = global ? re2::RE2::GlobalReplace(&text, *regex, parts[1].str()) > 0
                                : re2::RE2::Replace(&text, *regex, parts[1].str());
    if (options.has('n') && !(changed && parts[2].contains('p'))) return std::nullopt;
    // A plain replacement keeps the origin of the numbers that it leaves alone.
    const Traced traced = is_literal ? line.replaced(literal.str(), Traced(parts[1])) : line;
    return traced.str() == text ? traced : Traced(text);
  });
}

Output grep(const Options& options, bool extended, const Traced& input) {
  if (options.operands.size() != 1 || !options.only("oEPvq")) return std::nullopt;
  // Perl's \K drops what has matched so far.
  const auto [context, wanted] = options.operands[0].split("\\K");
  const bool in_group = !wanted.empty() && !context.contains('(');
  const auto regex = compile(in_group ? (context + "(" + wanted + ")").str() : options.operands[0].str(),
                             extended || options.has('E') || options.has('P'));
  if (!regex || (in_group && !options.has('P'))) return std::nullopt;
  return by_line(input, [&](const Traced& line) -> Output {
    std::vector<Traced> found;
    re2::StringPiece groups[2];
    const re2::StringPiece text = std::string_view(line.str());
    for (size_t at = 0; regex->Match(text, at, text.size(), re2::RE2::UNANCHORED, groups, in_group ? 2 : 1) &&
                        !groups[0].empty();) {
      const re2::StringPiece part = groups[in_group ? 1 : 0];
      found.emplace_back(llvm::StringRef(part.data(), part.size()));
      at = groups[0].end() - text.begin();
    }
    if (found.empty() != options.has('v')) return std::nullopt;
    return options.has('o') ? join(found, "\n") : line;
  });
}

// awk [-F X] '[/word/] {print $N}'
Output awk(const Options& options, const Traced& input) {
  if (options.operands.size() != 1 || !options.only("F") || options.value('F').size() > 1)
    return std::nullopt;
  llvm::StringRef program = options.operands[0].trim();
  llvm::StringRef word;
  if (program.consume_front("/")) std::tie(word, program) = program.split('/');
  program = program.trim("{}; ");
  unsigned number = 0;
  if (!program.consume_front("print $") || !llvm::to_integer(program, number) || number == 0 ||
      !llvm::all_of(word, llvm::isAlnum))
    return std::nullopt;
  return by_line(input, [&](const Traced& line) {
    return line.str().contains(word) ? field(line, llvm::StringRef(options.value('F')).trim(), number)
                                     : std::nullopt;
  });
}

Output lines_at_end(const Options& options, bool head, const Traced& input) {
  size_t count = options.has('1') ? 1 : 0;
  if (!options.operands.empty() || options.given.size() != 1 ||
      (count == 0 && !llvm::to_integer(options.value('n'), count)))
    return std::nullopt;
  const std::vector<Traced> lines = input.split("\n");
  return join(head ? llvm::ArrayRef(lines).take_front(count) : llvm::ArrayRef(lines).take_back(count), "\n") +
         "\n";
}

}  // namespace

std::optional<Traced> apply_filter(llvm::StringRef program, llvm::ArrayRef<Traced> arguments,
                                   const Traced& input) {
  constexpr size_t kMostBytes = 4096;
  if (input.size() > kMostBytes) return std::nullopt;
  if (program == "tr") return translate({arguments, ""}, input);
  if (program == "cut") return cut({arguments, "dfc"}, input);
  if (program == "sed") return sed({arguments, ""}, input);
  if (program.ends_with("grep")) return grep({arguments, ""}, program == "egrep", input);
  if (program == "awk") return awk({arguments, "F"}, input);
  if (program == "head" || program == "tail") return lines_at_end({arguments, "n"}, program == "head", input);
  return std::nullopt;
}

}  // namespace kernfit::builds::shell
