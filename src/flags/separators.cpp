#include "flags/separators.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>

namespace kernfit::flags {
namespace {

using llvm::StringRef;

// How far around an entry the text is read. An entry further along its line takes no neighbour.
constexpr size_t kReach = 4096;

bool ends_line(char c) { return c == '\n' || c == '\r'; }

StringRef last_line(StringRef text) {
  return text.substr(std::max(text.rfind('\n') + 1, base::bom_length(text)));
}

struct Surroundings {
  Range range;
  StringRef earlier;  // the text up to the entry
  StringRef before;   // the part of that on the entry's line
  StringRef after;
  char quote = 0;           // that is open at the entry
  StringRef word = before;  // the part of `before` that the shell takes for one word with the entry

  explicit Surroundings(Range range)
      : range(range),
        earlier(range.before().take_back(kReach)),
        before(last_line(earlier)),
        after(range.after().take_front(kReach).take_until(ends_line)) {
    for (size_t i = 0; i < before.size(); ++i) {
      if (before[i] == '\\')
        ++i;
      else if (quote ? before[i] == quote : before[i] == '"' || before[i] == '\'')
        quote = quote ? '\0' : before[i];
      else if (!quote && llvm::isSpace(before[i]))
        word = before.substr(i + 1);
    }
  }

  bool fills_quotes() const { return quote && before.back() == quote && after.starts_with({&quote, 1}); }
  bool beside(char c) const { return before.ends_with({&c, 1}) || after.starts_with({&c, 1}); }
  // A line break like the one before the entry's line, and what that line starts with.
  std::string new_line() const {
    const StringRef above = earlier.drop_back(before.size());
    return ((above.empty() ? range.document->newline() : base::line_ending(above.take_back(2))) + before)
        .str();
  }
};

bool is_flag(Notation notation) {
  return notation == Notation::arch_flag || notation == Notation::gencode_flag ||
         notation == Notation::clang_flag;
}

// What parts the numbers of a string such as "70, 80". Only whoever splits it knows what else would do.
StringRef gap_between_numbers(const Surroundings& around) {
  const StringRef left = around.before.rtrim(" ,;");
  const StringRef right = around.after.ltrim(" ,;");
  if (!left.empty() && llvm::isDigit(left.back())) return around.before.substr(left.size());
  return !right.empty() && llvm::isDigit(right.front()) ? around.after.drop_back(right.size()) : "";
}

// A line break and the entry's indentation, if the entry has a line to itself.
std::string line_separator(const Surroundings& around) {
  if (!around.before.trim().empty()) return "";
  return around.earlier.rtrim().ends_with("\\") ? " \\" + around.new_line() : "";
}

std::string cmake_separator(const Surroundings& around, Notation notation, bool listed) {
  // A comma would end the parameter.
  if (is_flag(notation) && around.before.contains("$<IF:")) return "";
  const bool in_list = is_in_list_command(around.range);
  if (std::string separator = line_separator(around); !separator.empty()) return separator;
  if (in_list && listed && around.before.trim().empty() && around.after.trim().empty())
    return around.new_line();
  if (around.beside(';')) return around.quote || in_list ? ";" : "\\;";
  if (!listed) return around.quote ? " " : "\\ ";
  if (!around.quote) return !in_list ? "\\;" : around.before.ends_with(":") ? ";" : " ";
  const bool has_spaces =
      around.beside(' ') || (around.range.text().contains(' ') && !around.range.text().contains('"'));
  if (notation != Notation::cmake && has_spaces) return " ";
  return is_flag(notation) && around.fills_quotes() && in_list ? "\" \"" : ";";
}

// Whether `earlier` ends within a list, a tuple or a set, and not within a call or a subscript.
bool ends_in_python_list(StringRef earlier) {
  for (int depth = 0; !earlier.empty(); earlier = earlier.drop_back()) {
    depth += int{StringRef(")]}").contains(earlier.back())} - int{StringRef("([{").contains(earlier.back())};
    if (depth >= 0) continue;
    const StringRef head = earlier.drop_back();
    return head.empty() || !(base::is_word_byte(head.back()) || StringRef(")]").contains(head.back()));
  }
  return false;
}

std::string python_separator(const Surroundings& around, Notation notation) {
  if (around.beside(';') || (notation == Notation::dotted && !around.beside(' '))) return ";";
  if (around.quote && !around.fills_quotes()) return around.beside(' ') ? " " : "";
  const std::string quote(around.quote ? 1 : 0, around.quote);
  const StringRef earlier = around.earlier.drop_back(quote.size()).rtrim();
  const StringRef later = around.after.drop_front(quote.size()).split('#').first.trim();
  if (earlier.ends_with(".append("))
    return later == ")" && !around.before.contains(':') ? quote + ")" + around.new_line() : "";
  const bool starts_item =
      (!earlier.empty() && StringRef("[(,").contains(earlier.back())) || around.before.trim() == quote;
  const bool ends_item = later.empty() || StringRef(",])}").contains(later.front());
  const bool only_groups = earlier.ends_with("(") && !later.starts_with(",");
  return starts_item && ends_item && !only_groups && ends_in_python_list(earlier) ? quote + ", " + quote : "";
}

// Whether the shell reads this line of a makefile with the entry in a word such as NAME=VALUE.
bool is_in_recipe_assignment(const Surroundings& around) {
  return around.before.starts_with("\t") &&
         (around.after.contains("$$") || around.before.contains("MAKE") || around.before.contains("make "));
}

// For makefiles, scripts, presets and the command lines of IDE projects.
std::string word_separator(const Surroundings& around, Notation notation) {
  if (std::string separator = line_separator(around); !separator.empty()) return separator;
  if (notation == Notation::cmake) return around.quote ? ";" : "\\;";
  if (notation == Notation::dotted && around.quote) return around.beside(' ') ? " " : ";";
  const Dialect dialect = around.range.document->dialect();
  const bool script =
      dialect == Dialect::shell || (dialect == Dialect::words && is_in_recipe_assignment(around));
  // Without quotes, a space would end the assignment.
  const bool is_assigned = script && around.word.contains('=') && !around.word.contains("=(");
  if (notation == Notation::dotted && (is_assigned || around.word.ends_with("\\;"))) return "\\;";
  if (is_assigned) return around.quote ? " " : "";
  if (!around.fills_quotes() || !is_flag(notation) || dialect == Dialect::json) return " ";
  if (dialect == Dialect::xml && around.before.ends_with("=\"")) return " ";
  const bool is_list_of_arguments = script && around.before.contains('[') &&
                                    around.before.split('[').first.trim().equals_insensitive("RUN");
  return is_list_of_arguments ? "\", \"" : std::string{around.quote, ' ', around.quote};
}

}  // namespace

bool is_quoted(Range range) { return Surroundings(range).quote != 0; }

bool is_in_list_command(Range range) {
  for (StringRef earlier = range.before().take_back(kReach); !earlier.empty();
       earlier = earlier.contains('\n') ? earlier.rsplit('\n').first : "") {
    const StringRef line = last_line(earlier).ltrim();
    const std::string name = line.take_while(base::is_word_byte).lower();
    if (name.empty() || !line.substr(name.size()).ltrim().starts_with("(")) continue;
    return llvm::is_contained(
        {"set", "list", "set_property", "foreach", "target_compile_options", "add_compile_options",
         "add_definitions", "add_custom_command", "add_custom_target", "cuda_add_executable",
         "cuda_add_library", "cuda_compile", "cuda_wrap_srcs", "cuda_select_nvcc_arch_flags"},
        name);
  }
  return false;
}

std::string separator_for(Range range, Notation notation, bool listed) {
  if (notation == Notation::msbuild) return ";";
  const Surroundings around(range);
  if (around.before.size() == kReach) return "";
  if (notation == Notation::eclipse) return (range.document->newline() + range.indentation()).str();
  if (notation == Notation::number) {
    const StringRef gap = gap_between_numbers(around);
    if (around.quote ? !gap.empty() : gap == ",") return gap.str();
  }
  if (range.document->dialect() == Dialect::cmake) return cmake_separator(around, notation, listed);
  if (range.document->dialect() == Dialect::python) return python_separator(around, notation);
  return word_separator(around, notation);
}

}  // namespace kernfit::flags
