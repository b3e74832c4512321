// The conditions of if() and while(), in three-valued logic.

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>

#include "builds/cmake/commands.h"

namespace kernfit::builds::cmake {
namespace {

struct Word {
  Traced value;
  bool quoted = false;
};

std::strong_ordering compare_versions(llvm::StringRef a, llvm::StringRef b) {
  while (!a.empty() || !b.empty()) {
    uint64_t parts[2] = {0, 0};
    for (const auto [text, part] : {std::pair(&a, &parts[0]), std::pair(&b, &parts[1])})
      if (text->consumeInteger(10, *part) || !text->consume_front(".")) *text = "";
    if (parts[0] != parts[1]) return parts[0] <=> parts[1];
  }
  return std::strong_ordering::equal;
}

bool holds(llvm::StringRef relation, std::partial_ordering order) {
  return (relation.starts_with("LESS") && order < 0) || (relation.starts_with("GREATER") && order > 0) ||
         (relation.ends_with("EQUAL") && order == 0);
}

// Like sscanf, reads the number that the text starts with.
std::optional<double> leading_number(llvm::StringRef text) {
  const std::string copy = text.take_front(64).str();
  char* end = nullptr;
  const double number = std::strtod(copy.c_str(), &end);
  return end == copy.c_str() ? std::nullopt : std::optional(number);
}

bool is_binary(llvm::StringRef word) {
  if (!word.consume_front("VERSION_")) word.consume_front("STR");
  return llvm::is_contained({"EQUAL", "LESS", "LESS_EQUAL", "GREATER", "GREATER_EQUAL", "MATCHES", "IN_LIST",
                             "PATH_EQUAL", "IS_NEWER_THAN"},
                            word);
}

bool is_unary(llvm::StringRef word) {
  return llvm::is_contained({"DEFINED", "EXISTS", "COMMAND", "POLICY", "TARGET", "TEST", "IS_DIRECTORY",
                             "IS_ABSOLUTE", "IS_SYMLINK", "IS_READABLE"},
                            word);
}

// Items that may be absent leave a doubt only about themselves.
Truth is_listed(llvm::StringRef item, const Traced& list) {
  if (list.has(Traced::kUnknown) || list.has(Traced::kBenign)) return std::nullopt;
  if (!list.str().contains(item.take_until([](char c) { return c == ';' || llvm::isSpace(c); })))
    return false;
  if (has_word(split_list(list, /*keep_empty=*/true), item)) return true;
  return list.certain() ? Truth(false) : std::nullopt;
}

class Condition {
 public:
  Condition(Interpreter& cmake, std::vector<Word> words) : cmake_(cmake), words_(std::move(words)) {}

  // CMake gives AND and OR the same rank.
  Truth evaluate() {
    Truth result = negation();
    while (peek() == "AND" || peek() == "OR") {
      const bool conjunction = words_[at_++].value.str() == "AND";
      const Truth right = negation();
      result = conjunction ? both(result, right) : any(result, right);
    }
    return at_ < words_.size() && peek() != ")" ? std::nullopt : result;
  }

 private:
  llvm::StringRef peek(size_t ahead = 0) const {
    return at_ + ahead < words_.size() && !words_[at_ + ahead].quoted ? words_[at_ + ahead].value.str() : "";
  }

  Truth negation() {
    bool negate = false;
    for (; peek() == "NOT"; ++at_) negate = !negate;
    const Truth value = test();
    return negate ? negated(value) : value;
  }

  Truth test() {
    const Nested nested(depth_);
    if (at_ >= words_.size() || peek() == ")" || peek() == "AND" || peek() == "OR") return false;
    if (nested.too_deep()) return std::nullopt;
    if (peek() == "(") {
      ++at_;
      const Truth inner = evaluate();
      ++at_;
      return inner;
    }
    const size_t left = words_.size() - at_;
    const size_t start = at_;
    if (left >= 3 && is_binary(peek(1)))
      return at_ += 3, binary(words_[start], words_[start + 1].value.str(), words_[start + 2]);
    if (left >= 2 && is_unary(peek()))
      return at_ += 2, unary(words_[start].value.str(), words_[start + 1].value);
    // What remains of `${EMPTY} MATCHES x`.
    if (left >= 2 && peek() == "MATCHES") return at_ += 2, false;
    return truth_of(words_[at_++]);
  }

  Truth truth_of(const Word& word) {
    const llvm::StringRef text = word.value.str();
    if (!word.value.certain()) return std::nullopt;
    if (is_false_constant(text)) return false;
    if (is_true_constant(text)) return true;
    if (double number = 0; llvm::to_float(text, number)) return number != 0;
    if (word.quoted) return false;
    const Traced value = cmake_.get(text);
    // A path that is only partly known is still not a false constant.
    if (!value.certain())
      return !value.has(Traced::kMaybe) && value.str().contains('/') ? Truth(true) : std::nullopt;
    if (is_false_constant(value.str())) cmake_.model.switches_off.insert(text);
    return !is_false_constant(value.str());
  }

  Truth unary(llvm::StringRef test, const Traced& operand) {
    const llvm::StringRef text = operand.str();
    if (!operand.certain()) return std::nullopt;
    if (test == "DEFINED") return is_defined(text);
    if (test == "POLICY") return true;
    if (test == "COMMAND") return cmake_.defines_command(text) ? Truth(true) : std::nullopt;
    if (test == "IS_ABSOLUTE") return text.starts_with("/");
    if (test == "IS_DIRECTORY") return cmake_.reading.documents.is_directory(text);
    if (test == "EXISTS") return cmake_.reading.documents.exists(text);
    if (test != "TARGET") return std::nullopt;
    if (cmake_.model.targets_by_name.contains(text)) return true;
    return text.contains("::") ? std::nullopt : Truth(false);
  }

  Truth is_defined(llvm::StringRef name) {
    if (name.consume_front("CACHE{"))
      return cmake_.variables.find(name.drop_back(name.empty() ? 0 : 1), Variables::kGlobal) != nullptr;
    const std::optional<Traced> value = cmake_.lookup(name);
    if (!value) cmake_.model.switches_off.insert(name);
    if (!value || value->certain() || cmake_.model.is_default(*value)) return value.has_value();
    return value->has(Traced::kMaybe) || !cmake_.variables.find(name) ? std::nullopt : Truth(true);
  }

  Traced value_of(const Word& word) {
    return word.quoted || !word.value.certain() ? word.value
                                                : cmake_.lookup(word.value.str()).value_or(word.value);
  }

  // Known if every release that could be running agrees.
  Truth compare_cmake_version(llvm::StringRef relation, llvm::StringRef version) {
    const bool oldest = holds(relation, compare_versions(to_string(cmake_.oldest_cmake), version));
    if (relation == "EQUAL")
      return compare_versions(to_string(cmake_.oldest_cmake), version) > 0 ? Truth(false) : std::nullopt;
    return oldest == holds(relation, std::strong_ordering::greater) ? Truth(oldest) : std::nullopt;
  }

  Truth binary(const Word& left_word, llvm::StringRef relation, const Word& right_word) {
    const Traced left = value_of(left_word);
    const Traced right = relation == "MATCHES"   ? right_word.value
                         : relation == "IN_LIST" ? cmake_.get(right_word.value.str())
                                                 : value_of(right_word);
    const bool is_version = relation.consume_front("VERSION_");
    if (is_version && right.certain() && left.has(Traced::kBenign) && left.size() == 1 &&
        !cmake_.variables.find("CMAKE_VERSION") &&
        (left_word.value.str() == "CMAKE_VERSION" ||
         (left.doubt() == cmake_.command().range &&
          cmake_.command().range.text().contains("${CMAKE_VERSION}"))))
      return compare_cmake_version(relation, right.str());
    if (relation == "IN_LIST" && left.certain()) return is_listed(left.str(), right);
    if (!left.certain() || !right.certain() || relation == "IS_NEWER_THAN") {
      if (relation == "MATCHES") set_unknown_matches(cmake_, left.as_unknown());
      return std::nullopt;
    }
    if (relation == "MATCHES") return !match_regex(cmake_, right.str(), left).empty();
    if (is_version) return holds(relation, compare_versions(left.str(), right.str()));
    if (relation.consume_front("STR") || relation.consume_front("PATH_"))
      return holds(relation, left.str().compare(right.str()) <=> 0);
    const auto a = leading_number(left.str());
    const auto b = leading_number(right.str());
    return a && b && holds(relation, *a <=> *b);
  }

  Interpreter& cmake_;
  std::vector<Word> words_;
  size_t at_ = 0;
  int depth_ = 0;
};

}  // namespace

Truth evaluate_condition(Interpreter& cmake, const Command& command) {
  std::vector<Word> words;
  words.reserve(command.arguments.size());
  for (const Argument& argument : command.arguments) {
    Traced value = cmake.expand(argument);
    if (argument.kind != Argument::Kind::unquoted || !value.certain()) {
      words.push_back({std::move(value), true});
      continue;
    }
    // A list in its place would be several operands.
    if (argument.text.text().contains('$') && !value.str().contains(';'))
      cmake.reading.single_uses.note(value);
    // if(${USE_CUDA}) asks about the variable as much as if(USE_CUDA) does.
    if (llvm::StringRef name = argument.text.text();
        is_false_constant(value.str()) && name.consume_front("${") && name.consume_back("}"))
      cmake.model.switches_off.insert(name);
    if (value.str().contains(';'))
      for (Traced& item : split_list(value)) words.push_back({std::move(item)});
    else if (!value.empty())
      words.push_back({std::move(value)});
  }
  return Condition(cmake, std::move(words)).evaluate();
}

Truth evaluate_condition(Interpreter& cmake, Arguments words) {
  std::vector<Word> unquoted;
  for (const Traced& word : words) unquoted.push_back({word});
  return Condition(cmake, std::move(unquoted)).evaluate();
}

}  // namespace kernfit::builds::cmake
