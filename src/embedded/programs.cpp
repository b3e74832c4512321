// One walk through the file's tokens follows its strings (statements.h) and its API calls (api_calls.h).
// That gives many texts with a kernel in them: a literal, the constant that holds it, that constant after a
// preamble, the argument of clCreateProgramWithSource. Each kernel is reported in the fullest one.

#include "embedded/programs.h"

#include <llvm/ADT/DenseSet.h>

#include <algorithm>

#include "base/error.h"
#include "embedded/api_calls.h"
#include "embedded/kernels.h"
#include "embedded/literals.h"
#include "embedded/placeholders.h"

namespace kernfit::embedded {
namespace {

using llvm::StringRef;
using Kind = Value::Kind;

// A buffer with this much room to spare takes any fix.
constexpr size_t kAmpleRoom = 1024;

// A text with a kernel that is not seen to be passed to the kernel compiler.
struct Candidate {
  Value value;
  size_t end = 0;  // the token at which it was complete
};

bool prints(StringRef function) {
  return llvm::is_contained({"print", "printf", "fprintf", "puts", "fputs", "warn", "warning", "error",
                             "info", "debug", "add_argument", "static_assert"},
                            function) ||
         function.ends_with("Error") || function.ends_with("_error") || function == "Exception";
}

// The items of a list may be one program, its lines, or a program each.
Value list_as_text(const Variable& variable, bool python) {
  if (variable.value.kind != Kind::list || (!variable.iterated && !python)) return joined(variable.value);
  Value newline{.kind = Kind::text, .extent = Extent::fragment};
  newline.text.add("\n", {}, Piece::Kind::supplied);
  return joined(variable.value, newline);
}

// Whether the text breaks off, or starts, within a function.
bool is_cut_off(StringRef text) {
  const std::vector<Token> tokens = code_tokens(text);
  return std::ranges::count(tokens, StringRef("{"), &Token::text) !=
         std::ranges::count(tokens, StringRef("}"), &Token::text);
}

Program program_of(const Text& text, Extent extent, const KernelLanguage& language) {
  Program program{.written = with_stand_ins(text), .extent = text.has_holes() ? Extent::fragment : extent};
  program.lost_newlines = find_lost_newlines(program.written, language);
  program.text = with_newlines(program.written, program.lost_newlines);
  if (program.extent == Extent::presumed && is_cut_off(program.text.bytes()))
    program.extent = Extent::fragment;
  return program;
}

class Reader {
 public:
  Reader(StringRef text, Language host, const KernelLanguage& language)
      : syntax_(text, host),
        language_(language),
        evaluator_(syntax_, language),
        statements_(evaluator_),
        calls_(language.api_calls(statements_)) {}

  llvm::Expected<HostFile> run() {
    for (size_t i = 0; i <= syntax_.size(); ++i) i = visit(i);
    if (evaluator_.exhausted())
      return failure("the strings that it builds take more than {0} MiB", Evaluator::kMaxMemory >> 20);
    add_created_programs();
    add_other_programs();
    std::ranges::sort(file_.programs, {},
                      [](const Program& program) { return program.text.source_of({}).offset; });
    if (!file_.programs.empty()) add_lengths();
    add_other_strings();
    calls_->finish(file_, macros_);
    return std::move(file_);
  }

 private:
  // Returns the last token that it has dealt with.
  size_t visit(size_t index) {
    statements_.visit(index);
    calls_->visit(index);
    const Token& token = syntax_[index];
    if (const auto macro = evaluator_.stringified_at(index)) {
      const size_t end = syntax_.next(index + 1);
      const StringRef code = syntax_.text().slice(token.offset, syntax_[end - 1].end());
      if (!language_.find_kernels(code).empty()) {
        macros_.push_back(*macro);
        // One term of a sum is a fragment. It is used only if the whole sum cannot be evaluated.
        if (add_candidate({index, end}) && (syntax_[index - 1].is("+") || syntax_[end].is("+")))
          candidates_.back().value.extent = Extent::fragment;
      }
      return end - 1;
    }
    if (token.kind != TokenKind::string) return index;
    if (language_.may_hold_kernel(token.text))
      visit_kernel_literal(index);
    else
      literals_.push_back(index);
    return index;
  }

  void visit_kernel_literal(size_t index) {
    const size_t bracket = syntax_.parent(index);
    if (index < read_until_.lookup(bracket + 1)) return;
    TokenRange expression = syntax_.expression_around(index);
    read_until_[bracket + 1] = expression.end;
    const Token& before = syntax_[expression.begin - 1];
    const bool is_docstring =
        syntax_.python() && (expression.begin == 0 || before.kind == TokenKind::line_end);
    if (is_docstring || before.is("<<") || (syntax_[bracket].is("(") && prints(syntax_[bracket - 1].text)))
      return;
    if (add_candidate(expression)) return;
    // What is done to the literals is not understood, as in `"..." if x else "..."`.
    for (size_t i = index; i < expression.end; i = syntax_.next(i)) {
      TokenRange literals{i, i};
      while (syntax_[literals.end].kind == TokenKind::string) ++literals.end;
      if (literals.empty()) continue;
      add_candidate(literals);
      i = literals.end - 1;
    }
  }

  bool add_candidate(TokenRange expression) {
    Value value = evaluator_.evaluate(expression);
    if (value.kind != Kind::text) return false;
    candidates_.push_back({std::move(value), expression.end});
    return true;
  }

  // Whether the program has a kernel that none before it had.
  bool claim_kernels(const Text& text) {
    bool fresh = false;
    for (const Kernel& kernel : language_.find_kernels(text.bytes()))
      fresh |= claimed_.insert(text.source_of({kernel.offset, 1}).offset).second;
    return fresh;
  }

  void add_created_programs() {
    for (const ApiCalls::Creation& creation : calls_->creations()) {
      Program program = program_of(creation.source.text, creation.source.extent, language_);
      for (const Options& options : creation.builds)
        if (!llvm::is_contained(program.builds, options)) program.builds.push_back(options);
      if (program.builds.empty()) program.builds.emplace_back();
      program.requests = creation.requests;
      program.is_torch_extension = creation.is_torch_extension;
      claim_kernels(program.written);
      const bool known =
          creation.source.kind == Kind::text && !creation.source.text.bytes().empty() &&
          (program.extent == Extent::whole || !language_.find_kernels(program.written.bytes()).empty());
      if (!known) program.written = program.text = {};
      (known ? file_.programs : file_.loaded).push_back(std::move(program));
    }
  }

  void add_other_programs() {
    for (const Variable& variable : evaluator_.variables().history())
      if (Value value = list_as_text(variable, syntax_.python());
          language_.may_hold_kernel(value.text.bytes()))
        candidates_.push_back({std::move(value), variable.expression.end});
    std::ranges::sort(candidates_, std::greater(), [](const Candidate& candidate) {
      return std::pair(candidate.end, candidate.value.text.memory());
    });
    for (const auto& [value, end] : candidates_) {
      const Text text = with_evident_holes(value.text);
      if (!claim_kernels(with_stand_ins(text)) || is_prose(text.bytes())) continue;
      Program program = program_of(text, std::max(value.extent, Extent::presumed), language_);
      program.builds.emplace_back();
      file_.programs.push_back(std::move(program));
    }
  }

  void add_length(size_t number, const Text& text, bool capacity) {
    const Token& token = syntax_[number];
    size_t value = 0;
    StringRef(token.text).consumeInteger(0, value);
    if (value >= text.bytes().size() + kAmpleRoom) return;
    const StringRef digits = token.text.rtrim("uUlLzZ");
    const bool decimal = llvm::all_of(digits, llvm::isDigit) && !digits.starts_with("0");
    Length length{.number = {token.offset, decimal ? digits.size() : 0}, .capacity = capacity};
    for (const Piece& piece : text.pieces()) length.literals.push_back(piece.quoting.literal);
    std::ranges::sort(length.literals);
    length.literals.erase(llvm::unique(length.literals), length.literals.end());
    file_.lengths.push_back(std::move(length));
  }

  void add_lengths() {
    for (const auto& [number, text] :
         llvm::concat<const Statements::StringLength>(calls_->lengths(), statements_.lengths()))
      add_length(number, text, false);
    for (const Variable& variable : evaluator_.variables().history())
      if (variable.capacity != Syntax::kNone) add_length(variable.capacity, variable.value.text, true);
  }

  void add_other_strings() {
    llvm::DenseSet<size_t> in_programs;
    for (const Program& program : file_.programs)
      for (const Piece& piece : program.text.pieces()) in_programs.insert(piece.quoting.literal.offset);
    for (const size_t index : literals_)
      if (!in_programs.contains(syntax_[index].offset))
        file_.strings += '"' + decode_literal(syntax_[index], syntax_.language()).bytes().str() + "\"\n";
  }

  Syntax syntax_;
  const KernelLanguage& language_;
  Evaluator evaluator_;
  Statements statements_;
  std::unique_ptr<ApiCalls> calls_;
  HostFile file_;
  std::vector<Stringified> macros_;
  std::vector<Candidate> candidates_;
  std::vector<size_t> literals_;
  llvm::DenseMap<size_t, size_t> read_until_;  // by the token after a bracket
  llvm::DenseSet<size_t> claimed_;             // offsets of kernels in the host file
};

}  // namespace

llvm::Expected<HostFile> read_host_file(StringRef text, Language host, const KernelLanguage& language) {
  return Reader(text, host, language).run();
}

}  // namespace kernfit::embedded
