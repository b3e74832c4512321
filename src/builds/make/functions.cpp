// make's functions on words and file names.

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/ADT/StringSwitch.h>

#include <filesystem>

#include "base/files.h"
#include "builds/make/makefile.h"

namespace kernfit::builds::make {
namespace {

using Words = std::vector<Traced>;

// Maps each word, which stays doubtful if it was. An empty result drops the word.
Traced map_words(const Traced& list, llvm::function_ref<Traced(Traced)> map) {
  Traced result;
  for (const Traced& word : list.split()) {
    const Traced mapped = map(word.assumed());
    if (!mapped.empty())
      (result += result.empty() ? "" : " ") +=
          word.has(Traced::kMaybe) ? doubtful(mapped, word.doubt()) : mapped;
  }
  return result;
}

Traced listed(Traced word) {
  word.mark_listed();
  return word;
}

size_t suffix_start(llvm::StringRef name) {
  const size_t at = name.find_last_of("./");
  return at != llvm::StringRef::npos && name[at] == '.' ? at : name.size();
}

Traced filter(const Traced& patterns, const Traced& list, bool keep_matches, Budget& budget) {
  const Words all = patterns.split();
  return map_words(list, [&](Traced word) {
    if (!word.certain() || !budget.spend(all.size())) return word;
    const auto match = llvm::find_if(all, [&](const Traced& pattern) {
      return match_stem(pattern.assumed().str(), word.str()).has_value();
    });
    if (match != all.end() ? !match->certain() : !patterns.assumed().certain())
      return doubtful(word, patterns.doubt());
    return (match != all.end()) == keep_matches ? word : Traced();
  });
}

Traced wildcard(const Traced& pattern, Makefile& makefile) {
  if (!pattern.certain() || !makefile.budget.spend(1'000)) return {Traced::kBenign, pattern.doubt()};
  const bool absolute = pattern.str().starts_with("/");
  const std::string prefix = absolute ? "" : makefile.call.directory + "/";
  Words matches;
  for (const std::string& path : makefile.reading.documents.glob(prefix + pattern.str().str()))
    matches.emplace_back(path.substr(prefix.size()));
  return join(matches, " ");
}

// The functions that depend on a word's position, and so need every word to be certain.
std::optional<Traced> select(llvm::StringRef name, llvm::ArrayRef<Traced> arguments) {
  Words words = arguments.back().split();
  const auto number = [&](size_t index) {
    size_t value = 0;
    return llvm::to_integer(arguments[index].str().trim(), value) ? value : 0;
  };
  if (name == "firstword" && !words.empty() && words.front().certain()) return words.front();
  if (name == "lastword" && !words.empty() && words.back().certain()) return words.back();
  if (const Traced all = join(arguments, ""); !all.certain())
    return words.size() == 1 && all.str().contains("nvcc") ? words.front() : all.as_unknown();
  if (name == "words") return Traced(std::to_string(words.size()));
  if (name == "findstring") return arguments[1].str().contains(arguments[0].str()) ? arguments[0] : Traced();
  if (name == "firstword" || name == "lastword") return Traced();
  const size_t first = number(0);
  const size_t last = std::min(words.size(), name == "word" ? first : number(1));
  return first == 0 || first > last ? Traced()
                                    : join(llvm::ArrayRef(words).slice(first - 1, last - first + 1), " ");
}

}  // namespace

size_t arity_of(llvm::StringRef name) {
  static constexpr std::pair<llvm::StringLiteral, size_t> kArities[] = {
      {" strip sort words firstword lastword dir notdir suffix basename wildcard realpath abspath shell "
       "eval value origin flavor info warning error file let intcmp guile ",
       1},
      {" findstring filter filter-out word addsuffix addprefix join ", 2},
      {" subst patsubst wordlist if foreach ", 3},
      {" call or and ", SIZE_MAX}};
  const std::string padded = " " + name.str() + " ";
  for (const auto& [names, arity] : kArities)
    if (names.contains(padded)) return arity;
  return 0;
}

std::optional<Traced> call_text_function(llvm::StringRef name, llvm::ArrayRef<Traced> arguments,
                                         Makefile& makefile) {
  if (arguments.size() < arity_of(name)) return std::nullopt;
  const Traced& list = arguments.back();
  const Traced& first = arguments.front();
  if (!makefile.budget.spend(list.size() * (name.starts_with("add") || name == "patsubst"
                                                ? 1 + arguments.drop_back().back().size() / 8
                                                : 1)))
    return std::nullopt;
  if (name == "subst") return list.replaced(first.str(), arguments[1]);
  if (name == "strip") return join(list.split(), " ");
  if (name == "filter" || name == "filter-out") return filter(first, list, name == "filter", makefile.budget);
  if (name == "addprefix")
    return map_words(list, [&](Traced word) { return first + listed(std::move(word)); });
  if (name == "addsuffix")
    return map_words(list, [&](Traced word) { return listed(std::move(word)) + first; });
  if (name == "notdir")
    return map_words(list, [](const Traced& word) { return word.substr(word.str().rfind('/') + 1); });
  if (name == "dir")
    return map_words(list, [](const Traced& word) {
      return word.str().contains('/') ? word.substr(0, word.str().rfind('/') + 1)
             : word.certain()         ? Traced("./")
                                      : word + "/";
    });
  if (name == "suffix")
    return map_words(list, [](const Traced& word) { return word.substr(suffix_start(word.str())); });
  if (name == "basename")
    return map_words(list, [](const Traced& word) { return word.substr(0, suffix_start(word.str())); });
  if (name == "wildcard")
    return map_words(list, [&](const Traced& word) { return wildcard(word, makefile); });
  if (name == "abspath" || name == "realpath")
    return map_words(list, [&](const Traced& word) {
      if (!word.certain()) return word;
      // What is absent here may exist on the machine that builds.
      const Traced path(makefile.path_of(word.str()));
      return name == "abspath" || makefile.reading.documents.exists(path.str())
                 ? path
                 : doubtful(path, word.origin_at(0));
    });
  if (name == "patsubst") {
    return map_words(list, [&](const Traced& word) {
      const auto stem = match_stem(first.str().trim(), word.str());
      return stem ? with_stem(arguments[1], listed(word.slice(*stem))) : word;
    });
  }
  if (name == "sort") {
    Words words = list.split();
    llvm::stable_sort(words, [](const Traced& a, const Traced& b) { return a.str() < b.str(); });
    words.erase(llvm::unique(words, [](const Traced& a, const Traced& b) { return a.str() == b.str(); }),
                words.end());
    // What is unknown could sort anywhere.
    return list.certain() ? join(words, " ") : doubtful(join(words, " "), list.doubt());
  }
  return llvm::is_contained({"join", "file", "flavor", "let", "intcmp", "guile"}, name)
             ? std::nullopt
             : select(name, arguments);
}

}  // namespace kernfit::builds::make
