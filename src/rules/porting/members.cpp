#include "rules/porting/members.h"

namespace kernfit::rules {
namespace {

using llvm::StringRef;
using Run = SourceText::Run;
constexpr size_t kNone = SourceText::kNone;

bool is_keyword(StringRef word) {
  return llvm::is_contained({"return", "else", "if", "while", "case", "delete", "do", "sizeof"}, word);
}

// Nothing unless a declaration of the name stands here.
std::optional<bool> declares_as(const SourceText& source, size_t name, StringRef type) {
  size_t before = name - 1;
  while (llvm::is_contained({"*", "&", ">", "const"}, source[before])) --before;
  const size_t start = source.statement_start(name);
  if (source[before] == "," && llvm::is_contained({source[start], source[start + 1]}, type) &&
      !source.text({start, name}).contains('('))
    return true;
  if (!source.is_word(before) || is_keyword(source[before]) ||
      !llvm::is_contained({";", ",", ")", "=", "[", "(", "{", ":"}, source[name + 1]))
    return std::nullopt;
  if (source[before] != "auto") return source[before] == type;
  return type == "cudaDeviceProp" &&
         source.text({name, source.statement_end(name)}).contains("DeviceProperties");
}

// The `{` of the innermost block around the token.
size_t block_of(const SourceText& source, size_t token) {
  const int depth = source.tokens()[token].braces;
  if (depth == 0) return kNone;
  while (source.tokens()[token].braces >= depth) --token;
  return token;
}

}  // namespace

Run object_of(const SourceText& source, size_t member) {
  if (source[member - 1] != "." && source[member - 1] != "->") return {};
  size_t begin = member;
  do {
    --begin;
    while (source.opening(begin - 1) != kNone && source[begin - 1] != "}") {
      begin = source.opening(begin - 1);
      if (source[begin] == "(" && source[begin - 1] != "]") break;
    }
    if (source.is_word(begin - 1) && !is_keyword(source[begin - 1])) --begin;
  } while (llvm::is_contained({".", "->", "::"}, source[begin - 1]));
  return {begin, member - 1};
}

bool has_type(ProjectText& project, const SourceText& source, Run object, StringRef type) {
  size_t name = object.end - 1;
  while (source[name] == "]" && source.opening(name) != kNone) name = source.opening(name) - 1;
  if (source[name] == ")") name = source[object.begin] == "(" ? name - 1 : source.opening(name) - 1;
  if (!source.is_word(name)) return false;
  if (type == "cudaDeviceProp" && source[name].ends_with("DeviceProperties") && source[name + 1] == "(")
    return true;
  const llvm::ArrayRef<size_t> same = source.occurrences(source[name]);
  for (const size_t i : llvm::reverse(same.take_front(llvm::lower_bound(same, name) - same.begin())))
    if (const auto answer = declares_as(source, i, type)) return *answer;
  for (const SourceText* each : project.closure(source))
    for (const size_t i : each->occurrences(source[name]))
      if (declares_as(*each, i, type).value_or(false)) return true;
  return false;
}

bool is_written(const SourceText& source, Run expression) {
  const StringRef before = source[expression.begin - 1], after = source[expression.end];
  return llvm::is_contained({"=", "+=", "-=", "*=", "/=", "%=", "|=", "&=", "++", "--"}, after) ||
         before == "++" || before == "--" ||
         (before == "&" && llvm::is_contained({"(", ",", "="}, source[expression.begin - 2]));
}

std::optional<std::string> device_of(const SourceText& source, Run object) {
  const size_t use = object.begin;
  const std::string wanted = (source[object.end] == "." ? "&" : "") + source.text(object).str();
  size_t call = use;
  while (source.tokens()[call].braces > 0 && source[call] != "cudaGetDeviceProperties") --call;
  const std::vector<Run> arguments = source.arguments(call + 1);
  if (source[call] != "cudaGetDeviceProperties" || arguments.size() != 2 ||
      source.text(arguments[0]) != wanted || arguments[1].end != arguments[1].begin + 1 ||
      !source.is_inside(use, source.tokens()[call].branch) || source.closing(block_of(source, call)) < use ||
      llvm::is_contained({"for", "while", "else"}, source[source.statement_start(call)]))
    return std::nullopt;
  // The call must be the first thing that its statement does, and no later line of a loop may come before the
  // use.
  for (size_t i = source.statement_start(call); i < call; ++i)
    if (source[i] == ")" || source[i] == "&&" || source[i] == "||" || source[i] == "?") return std::nullopt;
  size_t last = use;
  for (size_t block = block_of(source, use); block != kNone && block > call; block = block_of(source, block))
    last = source.closing(block);
  const StringRef device = source[arguments[1].begin];
  for (size_t i = arguments[1].end; i < std::min(last, source.tokens().size()); ++i) {
    if (source[i] == device && is_written(source, {i, i + 1})) return std::nullopt;
    if (source[i] == source[use] && is_written(source, {i, i + 1})) return std::nullopt;
  }
  return device.str();
}

}  // namespace kernfit::rules
