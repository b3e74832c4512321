#include "builds/cmake/syntax.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>

#include "base/error.h"

namespace kernfit::builds::cmake {
namespace {

// Whether a command takes any number of arguments. In another, such as a function of the project's own, one
// more or one fewer would shift the rest.
bool takes_list(llvm::StringRef command) {
  return llvm::is_contained(
      {"set", "list", "set_property", "foreach", "target_compile_options", "add_compile_options",
       "add_definitions", "add_custom_command", "add_custom_target", "cuda_add_executable",
       "cuda_add_library", "cuda_compile", "cuda_wrap_srcs", "cuda_select_nvcc_arch_flags",
       "target_link_libraries", "link_libraries"},
      command);
}

void record_arguments(const Command& command) {
  const bool in_list = takes_list(command.name);
  for (const auto& [text, kind] : command.arguments) {
    if (text.text().find_first_of("-0123456789") == llvm::StringRef::npos) continue;  // it holds no target
    const char* next = kind == Argument::Kind::unquoted ? " " : "\" \"";
    record_literal(text, kind == Argument::Kind::unquoted ? '\0' : '"',
                   in_list && kind != Argument::Kind::bracket ? next : "");
  }
}

class Parser {
 public:
  explicit Parser(const Document& document)
      : document_(document), text_(document.text()), at_(whole(document).offset) {}

  Script parse() {
    while (skip_blanks() && read_command()) link_block();
    if (!script_.error && !open_.empty()) {
      const Command& command = script_.commands[open_.back()];
      fail(command.range.offset, formatted("this {0}() is never ended", command.name));
    }
    if (script_.error) script_.commands.clear();
    return std::move(script_);
  }

 private:
  bool fail(size_t offset, std::string cause) {
    script_.error.keep_first({&document_, offset, 1}, std::move(cause));
    at_ = text_.size();
    return false;
  }

  // The content of "[==[ ... ]==]", if that starts here.
  std::optional<FileSpan> read_bracket() {
    const size_t equals = text_.find_first_not_of('=', at_ + 1);
    if (!text_.substr(at_).starts_with("[") || !text_.substr(equals).starts_with("[")) return std::nullopt;
    const std::string closing = "]" + std::string(equals - at_ - 1, '=') + "]";
    const size_t end = text_.find(closing, equals);
    if (end == llvm::StringRef::npos) {
      fail(at_, "this bracket is never closed");
      return FileSpan();
    }
    at_ = end + closing.size();
    return FileSpan{&document_, equals + 1, end - equals - 1};
  }

  // Skips white space and comments. False at the end of the file.
  bool skip_blanks() {
    while (at_ < text_.size()) {
      if (text_[at_] != '#' && !llvm::isSpace(text_[at_])) return true;
      if (text_[at_++] == '#' && !read_bracket()) at_ = text_.find('\n', at_);
    }
    return false;
  }

  bool skip_quoted() {
    const size_t start = at_;
    for (++at_; at_ < text_.size() && text_[at_] != '"'; ++at_)
      if (text_[at_] == '\\') ++at_;
    return at_++ < text_.size() || fail(start, "this quotation is never closed");
  }

  static size_t end_of_quoted_part(llvm::StringRef text) {
    size_t end = 1;
    while ((end = text.find_first_of("\"\n()#\\", end)) < text.size() && text[end] == '\\') end += 2;
    return end;
  }

  // An unquoted argument may hold quoted parts and make-style references: -DNAME="a b", $(VAR).
  FileSpan read_unquoted() {
    const size_t start = at_;
    while (at_ < text_.size() && !llvm::isSpace(text_[at_]) && !llvm::StringRef("()#").contains(text_[at_])) {
      const llvm::StringRef rest = text_.substr(at_);
      const size_t close = rest.front() == '"'      ? end_of_quoted_part(rest)
                           : rest.starts_with("$(") ? rest.find_first_of("() \n", 2)
                                                    : 0;
      const char expected = rest.front() == '"' ? '"' : ')';
      if (close != 0 && close < rest.size() && rest[close] == expected)
        at_ += close + 1;
      else if (rest.front() == '"')
        break;
      else
        at_ += rest.front() == '\\' ? 2 : 1;
    }
    at_ = std::min(at_, text_.size());
    return {&document_, start, at_ - start};
  }

  Argument read_argument() {
    const size_t start = at_;
    if (text_[at_] == '(' || text_[at_] == ')') return {{&document_, at_++, 1}};
    if (const auto content = read_bracket()) return {*content, Argument::Kind::bracket};
    if (text_[at_] != '"') return {read_unquoted()};
    if (!skip_quoted()) return {};
    return {{&document_, start + 1, at_ - start - 2}, Argument::Kind::quoted};
  }

  bool read_command() {
    const size_t start = at_;
    const llvm::StringRef name = text_.substr(at_).take_while(base::is_word_byte);
    at_ = text_.find_first_not_of(" \t", at_ + name.size());
    if (name.empty() || !text_.substr(at_).starts_with("(")) return fail(start, "expected a command");
    ++at_;
    Command command{.name = name.lower()};
    for (int depth = 1; skip_blanks();) {
      depth += int{text_[at_] == '('} - int{text_[at_] == ')'};
      if (depth == 0) {
        command.range = {&document_, start, ++at_ - start};
        record_arguments(command);
        script_.commands.push_back(std::move(command));
        return true;
      }
      command.arguments.push_back(read_argument());
    }
    return fail(start, formatted("the arguments of {0}( are never closed", name));
  }

  void link_block() {
    static constexpr llvm::StringLiteral kBlocks[] = {"if", "foreach", "while", "function", "macro", "block"};
    const size_t index = script_.commands.size() - 1;
    Command& command = script_.commands.back();
    llvm::StringRef block = command.name;
    const bool continues = block == "else" || block == "elseif";
    const bool ends = block.consume_front("end") && llvm::is_contained(kBlocks, block);
    if (continues || ends) {
      Command* opener = open_.empty() ? nullptr : &script_.commands[open_.back()];
      const bool in_if = opener && llvm::is_contained({"if", "elseif", "else"}, opener->name);
      if (!opener || (continues || block == "if" ? !in_if : opener->name != block)) {
        fail(command.range.offset, formatted("this {0}() belongs to no open block", command.name));
        return;
      }
      opener->partner = index;
      open_.pop_back();
    }
    command.depth = static_cast<int>(open_.size());
    if (continues || llvm::is_contained(kBlocks, command.name)) open_.push_back(index);
  }

  const Document& document_;
  llvm::StringRef text_;
  size_t at_;
  Script script_;
  std::vector<size_t> open_;
};

}  // namespace

Script parse(const Document& document) { return Parser(document).parse(); }

size_t block_end(const Script& script, size_t index) {
  while (script.commands[index].partner != 0) index = script.commands[index].partner;
  return index;
}

bool is_fatal(const Command& command) {
  return command.name == "message" && !command.arguments.empty() &&
         llvm::is_contained({"FATAL_ERROR", "SEND_ERROR"}, command.arguments.front().text.text());
}

}  // namespace kernfit::builds::cmake
