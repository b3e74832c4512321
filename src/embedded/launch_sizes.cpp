#include "embedded/launch_sizes.h"

#include <llvm/ADT/StringMap.h>
#include <llvm/ADT/StringSwitch.h>
#include <llvm/Support/CheckedArithmetic.h>

#include <map>

#include "embedded/syntax.h"

namespace kernfit::embedded {
namespace {

using llvm::StringRef;
using Number = std::optional<int64_t>;
using enum LaunchSize::Kind;

constexpr int kMostDepth = 32;
constexpr size_t kLongestExpression = 256;  // in tokens

constexpr std::array<StringRef, 7> kCalls{
    "clSetKernelArg", "clEnqueueNDRangeKernel",    "Local", "LocalMemory",
    "cuLaunchKernel", "cuLaunchCooperativeKernel", "setArg"};

Number size_of_type(StringRef name) {
  name.consume_front("cl_");
  const StringRef scalar = name.rtrim("0123456789");
  int64_t count = 1;
  if (scalar != name) name.drop_front(scalar.size()).getAsInteger(10, count);
  const auto size = llvm::StringSwitch<Number>(scalar)
                        .Cases({"char", "uchar"}, 1)
                        .Cases({"short", "ushort", "half"}, 2)
                        .Cases({"int", "uint", "unsigned", "float"}, 4)
                        .Cases({"double", "ulong", "size_t"}, 8)
                        .Default(std::nullopt);
  return size && count <= 16 ? Number(*size * (count == 3 ? 4 : count)) : std::nullopt;
}

Number apply(StringRef operation, int64_t left, int64_t right) {
  if (operation == "+") return llvm::checkedAdd(left, right);
  if (operation == "-") return llvm::checkedSub(left, right);
  if (operation == "*") return llvm::checkedMul(left, right);
  if (left < 0 || right < 0) return std::nullopt;
  if (operation == "<<") return right < 63 ? llvm::checkedMul(left, int64_t{1} << right) : std::nullopt;
  return right ? Number(left / right) : std::nullopt;
}

class Constants {
 public:
  explicit Constants(const Syntax& syntax) : syntax_(syntax) {
    for (size_t index = 0; index < syntax.size(); ++index)
      if (syntax[index].kind == TokenKind::word && !syntax[index - 1].is_any({".", "->"})) note_use(index);
  }

  Number value_of(TokenRange range, int depth = 0) {
    if (range.empty() || range.size() > kLongestExpression || depth > kMostDepth) return std::nullopt;
    for (const std::initializer_list<StringRef>& level : kPrecedence)
      if (const size_t at = last_of(level, range); at != Syntax::kNone) {
        const Number left = value_of({range.begin, at}, depth + 1);
        const Number right = left ? value_of({at + 1, range.end}, depth + 1) : std::nullopt;
        return right ? apply(syntax_[at].text, *left, *right) : std::nullopt;
      }
    const Token& first = syntax_[range.begin];
    const size_t rest = syntax_.next(range.begin);
    if (first.is("(") && rest == range.end) return value_of(syntax_.inside(range.begin), depth + 1);
    if (first.is("(") && rest == range.begin + 3 &&
        syntax_[range.begin + 1].is_any({"size_t", "int", "unsigned"}))
      return value_of({rest, range.end}, depth + 1);
    if (first.is("sizeof") && range.size() == 4) return size_of_type(syntax_[range.begin + 2].text);
    if (range.size() != 1) return std::nullopt;
    if (int64_t number = 0; !first.text.rtrim("uUlL").getAsInteger(0, number)) return number;
    const auto [known, is_new] = values_.try_emplace(first.text);
    return is_new ? values_[first.text] = value_of(definition_of(first.text), depth + 1) : known->second;
  }

  // Empty if there is not just one.
  TokenRange definition_of(StringRef name) const {
    const Name found = names_.lookup(name);
    return found.definitions == 1 && (found.is_const || !found.may_change) ? found.definition : TokenRange();
  }

 private:
  struct Name {
    TokenRange definition;
    int definitions = 0;  // and parameters of this name
    bool is_const = false;
    bool may_change = false;
  };

  static constexpr std::initializer_list<StringRef> kShift{"<<"}, kSum{"+", "-"}, kProduct{"*", "/", "//"};
  static constexpr std::array kPrecedence{kShift, kSum, kProduct};

  size_t last_of(std::initializer_list<StringRef> operators, TokenRange range) const {
    size_t last = Syntax::kNone;
    for (size_t index = range.begin; index < range.end; index = syntax_.next(index))
      if (syntax_[index].is_any(operators)) last = index;
    return last;
  }

  void note_use(size_t index) {
    Name& name = names_[syntax_[index].text];
    const Token& before = syntax_[index - 1];
    if (syntax_.directive_name(index - 2) == "define") {
      const TokenRange body{index + 1, syntax_.inside(index - 2).end};
      // A bare sum would take apart the product that it is used in.
      const bool is_whole = last_of({"+", "-", "<<"}, body) == Syntax::kNone;
      name = {is_whole ? body : TokenRange(), name.definitions + 1, true};
      return;
    }
    const bool is_subscripted = syntax_[index + 1].is("[");
    const size_t end = is_subscripted ? syntax_.next(index + 1) : index + 1;
    const Token& after = syntax_[end];
    const size_t bracket = syntax_.parent(index);
    const bool is_in_call = syntax_[bracket].is("(") && syntax_[bracket - 1].kind == TokenKind::word;
    const bool ends_item = after.is_any({",", ")"});
    if (after.is("=")) {
      const bool is_whole = !is_in_call && (!is_subscripted || syntax_[end + 1].is("{")) &&
                            !(syntax_.python() && before.is(","));
      name.definition = is_whole ? syntax_.expression_at(end + 1) : TokenRange();
      name.is_const = before.is("const") || syntax_[index - 2].is_any({"const", "constexpr"});
      ++name.definitions;
    } else if (syntax_.python()) {
      // A parameter, or a target of `for`, `import` or an unpacking.
      name.definitions += syntax_[bracket - 2].is("def") || after.is("in") ||
                          before.is_any({"import", "as"}) || (after.is(",") && bracket == Syntax::kNone);
    } else if (before.kind == TokenKind::word && (ends_item || before.is("ifndef"))) {
      ++name.definitions;
    } else if (is_in_call && ends_item && before.is_any({"(", ","})) {
      name.may_change |= !only_reads(syntax_[bracket - 1].text);
    }
    name.may_change |= after.is_any({"++", "--", "+=", "-=", "*=", "/=", "%=", "&=", "|=", "^="}) ||
                       (after.is_any({"<<", ">>", ">", "//"}) && syntax_[end + 1].is_any({"=", ">="})) ||
                       before.is_any({"++", "--", ">>"}) || (before.is(">") && syntax_[index - 2].is(">")) ||
                       (before.is("&") && !(is_in_call && only_reads(syntax_[bracket - 1].text)));
  }

  static bool only_reads(StringRef function) {
    return llvm::is_contained(kCalls, function) || function.ends_with("printf") || function == "sizeof";
  }

  const Syntax& syntax_;
  llvm::StringMap<Name> names_;
  llvm::StringMap<Number> values_;
};

class Reader {
 public:
  explicit Reader(const Syntax& syntax) : syntax_(syntax), constants_(syntax) {}

  std::vector<LaunchSize> read() && {
    for (size_t index = 0; index < syntax_.size(); ++index)
      if (llvm::is_contained(kCalls, syntax_[index].text) && syntax_[index + 1].is("("))
        read_call(index, syntax_.split(syntax_.inside(index + 1)));
    return std::move(sizes_);
  }

 private:
  base::Span span_of(TokenRange range) const {
    const size_t start = syntax_[range.begin].offset;
    return {start, std::max(syntax_[range.end - 1].end(), start) - start};
  }

  StringRef text_of(TokenRange range) const {
    return syntax_.text().substr(span_of(range).offset, span_of(range).length);
  }

  bool is_null(TokenRange range) const {
    return range.size() == 1 && syntax_[range.begin].is_any({"NULL", "nullptr", "0"});
  }

  void add(LaunchSize::Kind kind, llvm::ArrayRef<TokenRange> axes, TokenRange place) {
    LaunchSize found{.kind = kind, .where = span_of(place)};
    for (const auto& [size, axis] : llvm::zip(found.size, axes))
      size = std::max<int64_t>(constants_.value_of(axis).value_or(1), 1);
    sizes_.push_back(found);
  }

  // The arguments that one block of statements gives to one kernel add up.
  void add_argument(size_t call, StringRef kernel, TokenRange number, TokenRange bytes) {
    add(local_memory, bytes, bytes);
    auto& arguments = arguments_[{syntax_.block_end(call), kernel}];
    int64_t& total = sizes_.back().size[0];
    arguments[constants_.value_of(number).value_or(-1) % 64] = std::exchange(total, 0);
    for (const int64_t each : llvm::make_second_range(arguments))
      total = llvm::checkedAdd(total, each).value_or(total);
  }

  void read_call(size_t call, llvm::ArrayRef<TokenRange> given) {
    const StringRef name = syntax_[call].text;
    if (name == "clSetKernelArg" && given.size() == 4 && is_null(given[3])) {
      add_argument(call, text_of(given[0]), given[1], given[2]);
    } else if (name == "setArg" && given.size() == 3 && is_null(given[2])) {
      add_argument(call, syntax_[call - 2].text, given[0], given[1]);
    } else if (name.starts_with("Local") && given.size() == 1 &&
               syntax_[call - 2].is_any({"cl", "pyopencl"})) {
      add(local_memory, given, given[0]);
    } else if (name == "clEnqueueNDRangeKernel" && given.size() == 9) {
      arguments_.clear();
      const bool is_address = syntax_[given[5].begin].is("&");
      if (given[5].size() != 1U + is_address) return;
      const TokenRange local = constants_.definition_of(syntax_[given[5].end - 1].text);
      const auto axes = syntax_[local.begin].is("{") ? syntax_.split(syntax_.inside(local.begin))
                                                     : llvm::SmallVector<TokenRange>{local};
      if (!local.empty())
        add(work_group, llvm::ArrayRef(axes).take_front(constants_.value_of(given[2]).value_or(1)), given[5]);
    } else if (name.starts_with("cuLaunch") && given.size() >= 10) {
      add(grid, given.slice(1, 3), {given[1].begin, given[3].end});
      add(block, given.slice(4, 3), {given[4].begin, given[6].end});
      add(shared_memory, given[7], given[7]);
    }
  }

  const Syntax& syntax_;
  Constants constants_;
  std::vector<LaunchSize> sizes_;
  std::map<std::pair<size_t, StringRef>, std::map<int64_t, int64_t>> arguments_;
};

}  // namespace

std::vector<LaunchSize> launch_sizes(StringRef text, Language language) {
  const auto has_any = [&](std::initializer_list<StringRef> words) {
    return llvm::any_of(words, [&](StringRef word) { return find_fast(text, word) != StringRef::npos; });
  };
  if (!has_any({"clSetKernelArg", "NDRange", "LocalMemory", "cuLaunch"}) ||
      has_any({"LOCAL_MEM_SIZE", "WORK_GROUP_SIZE,", "WORK_GROUP_SIZE>", "local_mem_size",
               "MAX_THREADS_PER_BLOCK", "MAX_SHARED_MEMORY", "COMPUTE_CAPABILITY"}))
    return {};
  const Syntax syntax(text, language);
  return Reader(syntax).read();
}

}  // namespace kernfit::embedded
