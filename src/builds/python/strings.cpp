#include "builds/python/strings.h"

#include <llvm/ADT/StringExtras.h>

#include "builds/eval/regex.h"
#include "flags/spelling.h"

namespace kernfit::builds::python {
namespace {

using llvm::StringRef;

// str.format
Traced formatted_with(const Traced& pattern, const Call& call) {
  Traced result;
  size_t done = 0;
  for (size_t at = pattern.str().find('{'), count = 0; at != StringRef::npos;
       at = pattern.str().find('{', done)) {
    const StringRef name = pattern.str().slice(at + 1, pattern.str().find('}', at));
    size_t position = name.empty() ? count++ : SIZE_MAX;
    llvm::to_integer(name, position);
    result += pattern.substr(done, at - done) + text_of(call.argument(position, name));
    done = at + name.size() + 2;
  }
  return result + pattern.substr(done);
}

// Literals keep their escapes, so that their bytes can be edited.
std::string unescaped(const Traced& text) {
  return text.replaced("\\n", Traced("\n")).replaced("\\\\", Traced("\\")).str().str();
}

Value split(const Traced& text, const Call& call, Heap& heap) {
  if (call.argument(0).as<None>()) return heap.make_strings(text.split());
  llvm::SmallVector<StringRef> parts;
  int most = -1;
  llvm::to_integer(text_of(call.argument(1, "maxsplit")).str(), most);
  text.str().split(parts, unescaped(text_of(call.argument(0))), most);
  std::vector<Traced> texts;
  for (const StringRef part : parts) texts.push_back(text.slice(part));
  return heap.make_strings(texts);
}

}  // namespace

std::optional<Value> call_string_method(const Traced& text, StringRef name, const Call& call, Heap& heap) {
  const Traced first = call.arguments.empty() ? Traced() : text_of(call.argument(0));
  if (name == "format") return String{formatted_with(text, call)};
  if (name == "join") return String{flags::join(heap.texts_of(call.argument(0)), text.str())};
  if (name == "replace" && call.arguments.size() == 2)
    return String{text.replaced(first.str(), text_of(call.argument(1)))};
  if (name == "decode" || name == "encode") return String{text};
  if (!first.certain()) return std::nullopt;
  if (name.ends_with("strip")) {
    const std::string characters = first.empty() ? kSpaces.str() : unescaped(first);
    const StringRef rest = name == "rstrip" ? text.str() : text.str().ltrim(characters);
    return String{text.slice(name == "lstrip" ? rest : rest.rtrim(characters))};
  }
  // The unknown minor version in torch.version.cuda holds no dot.
  if (name == "split" && (text.certain() || (first.str() == "." && !text.has(Traced::kUnknown))) &&
      (call.arguments.empty() || !first.empty()))
    return split(text, call, heap);
  if (!text.certain()) return std::nullopt;
  if (name == "splitlines") return heap.make_strings(text.split("\n"));
  if (name == "lower") return String{text.str() == text.str().lower() ? text : Traced(text.str().lower())};
  if (name == "upper") return String{Traced(text.str().upper())};
  if (name == "find") return number(static_cast<int64_t>(text.str().find(first.str())));
  return std::nullopt;
}

std::optional<Value> call_regex_function(StringRef name, const Call& call, Heap& heap) {
  const Traced pattern = text_of(call.argument(0));
  const Traced text = text_of(call.argument(1));
  if (!pattern.certain() || !text.certain() || call.arguments.size() != 2 ||
      !llvm::is_contained({"search", "match", "findall"}, name))
    return std::nullopt;
  const auto regex = compile_regex("(?-s)" + unescaped(pattern));
  if (!regex) return std::nullopt;
  std::vector<re2::StringPiece> groups(regex->NumberOfCapturingGroups() + 1);
  const re2::StringPiece subject(text.str().begin(), text.size());
  Items matches;
  for (size_t start = 0;
       start <= text.size() && regex->Match(subject, start, text.size(),
                                            name == "match" ? re2::RE2::ANCHOR_START : re2::RE2::UNANCHORED,
                                            groups.data(), static_cast<int>(groups.size()));) {
    std::vector<Traced> texts;
    texts.reserve(groups.size());
    for (const re2::StringPiece group : groups)
      texts.push_back(group.empty() ? Traced() : text.slice({group.data(), group.size()}));
    if (name != "findall") return heap.make_strings(texts);
    if (matches.size() == kMaxEntries) return std::nullopt;
    matches.push_back(
        {texts.size() <= 2 ? String{texts.back()} : heap.make_strings(llvm::ArrayRef(texts).drop_front())});
    start = groups[0].data() - subject.data() + std::max<size_t>(groups[0].size(), 1);
  }
  return name == "findall" ? heap.make_list(std::move(matches)) : None();
}

}  // namespace kernfit::builds::python
