#include "builds/make/graph.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/Path.h>

namespace kernfit::builds::make {
namespace {

// How many pattern rules may be chained to make a prerequisite.
constexpr int kMaxChain = 2;

struct BuiltinRule {
  llvm::StringLiteral target, source, recipe;
};

constexpr llvm::StringLiteral kCompileCxx = "$(CXX) $(CXXFLAGS) $(CPPFLAGS) -c -o $@ $<";
constexpr llvm::StringLiteral kLinkCxx =
    "$(CXX) $(CXXFLAGS) $(CPPFLAGS) $(LDFLAGS) $^ $(LOADLIBES) $(LDLIBS) -o $@";
constexpr BuiltinRule kBuiltinRules[] = {
    {"%.o", "%.c", "$(CC) $(CFLAGS) $(CPPFLAGS) -c -o $@ $<"},
    {"%.o", "%.cc", kCompileCxx},
    {"%.o", "%.C", kCompileCxx},
    {"%.o", "%.cpp", kCompileCxx},
    {"%", "%.o", "$(CC) $(LDFLAGS) $^ $(LOADLIBES) $(LDLIBS) -o $@"},
    {"%", "%.c", "$(CC) $(CFLAGS) $(CPPFLAGS) $(LDFLAGS) $^ $(LOADLIBES) $(LDLIBS) -o $@"},
    {"%", "%.cc", kLinkCxx},
    {"%", "%.cpp", kLinkCxx}};

// A rule as it applies to one target.
struct Match {
  const Rule* rule = nullptr;
  std::string stem;
  std::vector<std::string> prerequisites;
};

std::vector<std::string> filled_in(llvm::ArrayRef<std::string> patterns, llvm::StringRef stem,
                                   llvm::StringRef folder = "") {
  std::vector<std::string> names;
  for (const llvm::StringRef pattern : patterns)
    names.push_back(pattern.contains('%')
                        ? (folder + pattern.split('%').first + stem + pattern.split('%').second).str()
                        : pattern.str());
  return names;
}

std::vector<RecipeLine> as_one_line(llvm::ArrayRef<RecipeLine> recipe) {
  RecipeLine all{{}, recipe.front().where, recipe.front().doubt};
  for (const RecipeLine& line : recipe) {
    const Traced text = line.text.slice(line.text.str().ltrim("@-+ \t"));
    (all.text += line.doubt && line.doubt != all.doubt ? doubtful(text, line.doubt) : text) += "\n";
  }
  return {all};
}

class Walker {
 public:
  Walker(Makefile& makefile, llvm::function_ref<void(const RecipeLine&)> visit)
      : makefile_(makefile), visit_(visit) {
    for (const Rule& rule : makefile.rules) index(rule);
    for (const Traced& folder : makefile.value_of("VPATH").assumed().split(" \t:"))
      makefile.search_paths.emplace_back("%", folder.str());
    for (const auto& [target, assignment] : makefile.target_assignments) {
      if (llvm::StringRef(target).contains('%'))
        pattern_assignments_.emplace_back(target, assignment);
      else
        assignments_[target].push_back(assignment);
    }
  }

  void walk() {
    if (const Traced goal = makefile_.value_of(".DEFAULT_GOAL").trim(); !goal.empty())
      update(goal.str().str());
    for (const std::string& goal : goals_) update(goal);
  }

  void walk_call(llvm::function_ref<void(const std::string&)> lacks) {
    lacks_ = lacks;
    for (const auto& [target, source, recipe] : kBuiltinRules)
      patterns_.push_back({{target.str()}, {source.str()}, "", {{Traced(recipe)}}});
    const Traced chosen = makefile_.value_of(".DEFAULT_GOAL").trim();
    if (!chosen.empty()) goals_ = {chosen.str().str()};
    for (const std::string& goal : makefile_.call.goals.empty() ? llvm::ArrayRef(goals_).take_front()
                                                                : llvm::ArrayRef(makefile_.call.goals))
      update(goal);
  }

  void walk_cuda_patterns() {
    for (const Rule& rule : patterns_) {
      if (rule.prerequisites.empty() || !llvm::StringRef(rule.prerequisites[0]).ends_with("%.cu")) continue;
      const std::string pattern = makefile_.path_of(rule.prerequisites[0]);
      for (const std::string& file :
           makefile_.reading.documents.glob(with_stem(Traced(pattern), Traced("*")).str()))
        update(filled_in(rule.targets, match_stem(pattern, file).value_or("")).front());
    }
  }

 private:
  void index(const Rule& rule) {
    if (llvm::is_contained(rule.targets, ".PHONY")) phony_.insert_range(rule.prerequisites);
    for (const llvm::StringRef target : rule.targets) {
      const bool is_suffix_rule = target.starts_with(".") && !target.contains('/') &&
                                  rule.prerequisites.empty() && !rule.recipe.empty() &&
                                  target.lower() == target;
      if (target.contains('%') && !rule.recipe.empty()) {
        patterns_.push_back(rule);
        patterns_.back().targets = {target.str()};
      } else if (is_suffix_rule) {
        const size_t second = target.find('.', 1);
        patterns_.push_back({{"%" + target.substr(second).str()},
                             {"%" + target.take_front(second).str()},
                             "",
                             rule.recipe,
                             rule.doubt});
      } else if (!target.contains('%') && makefile_.budget.spend(0)) {
        explicit_[target].push_back(&rule);
        if (!target.starts_with(".") || target.contains('/')) goals_.push_back(target.str());
      }
    }
  }

  // Most names that pattern rules ask for do not exist, so each folder is listed once.
  bool exists(llvm::StringRef name) {
    const size_t slash = name.rfind('/') + 1;
    const auto [listing, is_new] = listings_.try_emplace(name.take_front(slash));
    if (is_new && makefile_.budget.spend(1'000))
      for (const std::string& file :
           makefile_.reading.documents.glob(makefile_.path_of(name.take_front(slash)) + "/*"))
        listing->second.insert(llvm::sys::path::filename(file));
    return listing->second.contains(name.substr(slash));
  }

  // The name under which a prerequisite exists, after a search of vpath's folders.
  std::optional<std::string> find_file(const std::string& name) {
    makefile_.budget.spend(50 * makefile_.search_paths.size());
    if (exists(name)) return name;
    for (const auto& [pattern, folder] : makefile_.search_paths)
      if (match_stem(pattern, name) && exists(folder + "/" + name)) return folder + "/" + name;
    return std::nullopt;
  }

  // Replaces each name such as *.c by the files that match it, if there are any.
  std::vector<std::string> globbed(llvm::ArrayRef<std::string> names) {
    std::vector<std::string> files;
    for (const llvm::StringRef name : names) {
      const size_t before = files.size();
      const size_t folder = name.take_front(name.find_first_of("*?[")).rfind('/') + 1;
      if (name.find_first_of("*?[") != llvm::StringRef::npos && makefile_.budget.spend(1'000))
        for (const std::string& file : makefile_.reading.documents.glob(makefile_.path_of(name)))
          files.push_back(name.take_front(folder).str() +
                          file.substr(makefile_.path_of(name.take_front(folder)).size() + 1));
      if (files.size() == before) files.push_back(name.str());
    }
    return files;
  }

  bool can_make(const std::string& name, int chain) {
    return explicit_.contains(name) || updated_.contains(name) || !Traced(name).certain() ||
           find_file(name) || (chain < kMaxChain && !match_patterns(name, chain + 1).empty());
  }

  // The pattern rule with the shortest stem, and its rivals from the other side of an undecided conditional.
  std::vector<Match> match_patterns(llvm::StringRef target, int chain) {
    std::vector<Match> matches;
    for (const Rule& rule : patterns_) {
      const llvm::StringRef pattern = rule.targets.front();
      if (!makefile_.budget.spend(0) || (pattern == "%" && chain > 0)) continue;
      // No built-in rule links a name such as main.cu.
      if (pattern == "%" && !rule.recipe.front().where && llvm::sys::path::has_extension(target)) continue;
      const llvm::StringRef folder = pattern.contains('/') ? "" : target.take_front(target.rfind('/') + 1);
      const auto stem = match_stem(pattern, target.drop_front(folder.size()));
      if (!stem || stem->empty()) continue;
      // Only the source decides: a header or a folder that is missing is made by something that is not
      // followed.
      const std::vector<std::string> source =
          globbed(filled_in(llvm::ArrayRef(rule.prerequisites).take_front(), *stem, folder));
      if (!source.empty() && !can_make(source.front(), pattern == "%" ? kMaxChain : chain)) continue;
      Match match{&rule, (folder + *stem).str(), globbed(filled_in(rule.prerequisites, *stem, folder))};
      const bool is_built_in = !rule.recipe.front().where;
      const bool redefines = !matches.empty() && !is_built_in && matches[0].rule->targets == rule.targets &&
                             matches[0].rule->prerequisites == rule.prerequisites;
      if (!matches.empty() && (match.stem.size() < matches[0].stem.size() || (redefines && !rule.doubt)))
        matches.clear();
      if (matches.empty() || (rule.doubt && match.stem.size() == matches[0].stem.size()))
        matches.push_back(std::move(match));
    }
    return matches;
  }

  void run_recipe(const std::string& target, const Match& match, llvm::ArrayRef<std::string> others) {
    std::vector<std::string> sources;
    llvm::StringSet<> seen;
    for (const std::string& name : llvm::concat<const std::string>(match.prerequisites, others))
      if (seen.insert(name).second) sources.push_back(find_file(name).value_or(name));
    const std::string all = llvm::join(sources, " ");
    const std::string stem = match.stem.empty() ? target.substr(0, target.rfind('.')) : match.stem;
    for (const auto& [name, value] :
         {std::pair("@", target), {"<", sources.empty() ? "" : sources.front()}, {"*", stem}}) {
      makefile_.bind(name, Traced(value));
      makefile_.bind(std::string(name) + "F", Traced(llvm::sys::path::filename(value)));
      makefile_.bind(
          std::string(name) + "D",
          Traced(llvm::sys::path::has_parent_path(value) ? llvm::sys::path::parent_path(value) : "."));
    }
    for (const char* name : {"^", "+", "?"}) makefile_.bind(name, Traced(all));
    // $(eval) in a recipe may add rules, so the lines are not read from the rule itself.
    const std::vector<RecipeLine> lines =
        makefile_.has_one_shell ? as_one_line(match.rule->recipe) : match.rule->recipe;
    for (const RecipeLine& line : lines) visit_(line);
  }

  void update(const std::string& target) {
    const Nested nested(depth_);
    if (nested.too_deep() || !makefile_.budget.spend(pattern_assignments_.size()) ||
        !updated_.insert(target).second)
      return;
    std::vector<Match> recipes;
    std::vector<std::string> others;
    for (const Rule* rule : explicit_.lookup(target)) {
      const llvm::StringRef stem =
          rule->target_pattern.empty() ? "" : match_stem(rule->target_pattern, target).value_or("");
      Match match{rule, stem.str(), globbed(filled_in(rule->prerequisites, stem))};
      makefile_.budget.spend(20 * match.prerequisites.size());
      if (rule->recipe.empty()) {
        llvm::append_range(others, match.prerequisites);
        continue;
      }
      if (!rule->doubt && !rule->adds_recipe)
        for (const Match& replaced : std::exchange(recipes, {}))
          llvm::append_range(others, replaced.prerequisites);
      recipes.push_back(std::move(match));
    }
    makefile_.variables.push_scope();
    for (const auto& [pattern, assignment] : pattern_assignments_)
      if (match_stem(pattern, target)) makefile_.assign(assignment);
    for (const Assignment& assignment : assignments_.lookup(target)) makefile_.assign(assignment);
    for (const std::string& name : others) update(name);
    if (recipes.empty() && !phony_.contains(target)) {
      recipes = match_patterns(target, 0);
      if (lacks_ && recipes.empty() && !explicit_.contains(target) && !find_file(target)) lacks_(target);
    }
    for (const Match& match : recipes) {
      for (const std::string& name : match.prerequisites) update(name);
      run_recipe(target, match, others);
    }
    makefile_.variables.pop_scope();
  }

  Makefile& makefile_;
  llvm::function_ref<void(const RecipeLine&)> visit_;
  llvm::StringMap<std::vector<const Rule*>> explicit_;
  std::deque<Rule> patterns_;
  std::vector<std::string> goals_;
  llvm::StringMap<std::vector<Assignment>> assignments_;
  std::vector<std::pair<std::string, Assignment>> pattern_assignments_;
  llvm::StringMap<llvm::StringSet<>> listings_;
  llvm::function_ref<void(const std::string&)> lacks_;
  llvm::StringSet<> updated_;
  llvm::StringSet<> phony_;
  int depth_ = 0;
};

}  // namespace

void walk_goals(Makefile& makefile, llvm::function_ref<void(const RecipeLine&)> visit) {
  Walker(makefile, visit).walk();
}

void walk_call(Makefile& makefile, llvm::function_ref<void(const RecipeLine&)> visit,
               llvm::function_ref<void(const std::string&)> lacks) {
  Walker(makefile, visit).walk_call(lacks);
}

void walk_cuda_patterns(Makefile& makefile, llvm::function_ref<void(const RecipeLine&)> visit) {
  Walker(makefile, visit).walk_cuda_patterns();
}

}  // namespace kernfit::builds::make
