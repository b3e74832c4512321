#include "builds/make/makefile.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/Path.h>

#include "base/error.h"
#include "base/files.h"

namespace kernfit::builds::make {
namespace {

using Kind = Line::Kind;
constexpr size_t kNone = llvm::StringRef::npos;

constexpr std::pair<llvm::StringLiteral, llvm::StringLiteral> kDefaults[] = {
    {"MAKE", "make"}, {"CC", "cc"},         {"CXX", "g++"},       {"AR", "ar"},
    {"RM", "rm -f"},  {"SHELL", "/bin/sh"}, {".RECIPEPREFIX", ""}};

Traced escaped(const Traced& value) {
  return value.str().contains('$') ? value.replaced("$", Traced("$$")) : value;
}

// Reads "NAME = value" and its kin. The name is not expanded yet.
std::optional<Assignment> read_assignment(const Traced& text, Range where) {
  const llvm::StringRef chars = text.str();
  const size_t sign = find_outside(chars, ":=");
  if (sign == kNone || (chars[sign] == ':' && !chars.substr(sign).ltrim(':').starts_with("=")))
    return std::nullopt;
  const size_t equals = chars.find('=', sign);
  const size_t start =
      equals == sign && sign > 0 && llvm::StringRef("+?!").contains(chars[sign - 1]) ? sign - 1 : sign;
  return Assignment{chars.take_front(start).trim().str(),
                    chars[start] == ':' ? ":=" : chars.slice(start, equals + 1).str(),
                    text.slice(chars.substr(equals + 1).ltrim(" \t")), where};
}

std::vector<std::string> names_in(const Traced& list) {
  std::vector<std::string> names;
  for (const Traced& word : list.assumed().split(" \t\n|")) {
    llvm::StringRef name = word.str();
    while (name.size() > 2 && name.consume_front("./")) name = name.ltrim('/');
    names.push_back(name.str());
  }
  return names;
}

}  // namespace

Makefile::Makefile(const MakeCall& call, Reading& reading, Budget& budget)
    : call(call), reading(reading), budget(budget) {
  for (const auto& [name, value] : kDefaults) bind(name, Traced(value));
  for (const char* name : {"MAKE_VERSION", "MAKELEVEL", ".FEATURES"}) bind(name, {Traced::kBenign, {}});
  for (const auto& [name, value] : call.environment) bind(name, value);
  for (const char* name : {"CURDIR", "PWD"}) bind(name, Traced(call.directory));
  for (const auto& [name, value] : call.arguments) {
    bind(name, value);
    overridden_.insert(name);
  }
  if (const Document* document = reading.open(call.file, Dialect::words)) include(*document, {});
}

std::string Makefile::path_of(llvm::StringRef name) const {
  return base::absolute_path(name, call.directory);
}

void Makefile::bind(llvm::StringRef name, const Traced& value) { variables.set(name, escaped(value)); }

llvm::StringRef Makefile::origin_of(const std::string& name) const {
  const Traced* value = variables.find(name);
  if (!value) return "undefined";
  if (call.arguments.contains(name)) return "command line";
  const auto is_default = [&](const auto& row) {
    return row.first == name && row.second == value->str() && !value->origin_at(0);
  };
  return llvm::any_of(kDefaults, is_default) ? "default" : "file";
}

std::map<std::string, Traced> Makefile::exported() {
  if (budget.spent()) return {};
  std::vector<std::string> names(exported_.keys().begin(), exported_.keys().end());
  llvm::append_range(names, llvm::make_first_range(call.environment));
  for (size_t i = 0; exports_all_ && i < assignments.size(); ++i) names.push_back(assignments[i].name);
  std::map<std::string, Traced> values;
  for (const std::string& name : names)
    if (budget.spend(0) && !values.contains(name) && variables.find(name)) values[name] = value_of(name);
  return values;
}

void Makefile::stop(Range where, const std::string& cause) {
  if (gaps.broken_at) return;
  gaps.broken_at =
      where ? where
            : Range{open_files_.empty() ? reading.documents.find(call.file) : open_files_.back(), 0, 0};
  reading.report(gaps.broken_at, cause);
}

void Makefile::include(const Document& document, Range from) {
  if (llvm::count(open_files_, &document) > 1)
    return stop(from, formatted("{0} includes itself", base::display_path(document.path())));
  open_files_.push_back(&document);
  variables.append("MAKEFILE_LIST", escaped(Traced(document.path())), " ");
  run(Traced(whole(document)));
  open_files_.pop_back();
  current_rule_ = nullptr;
}

void Makefile::run(const Traced& text) {
  if (!budget.spend(2 * text.size())) return stop(text.origin_at(0), kOverBudget.str());
  const Script script = parse(text);
  if (script.error) return stop(script.error.where, script.error.cause);
  run(script, 0, script.lines.size());
}

void Makefile::run(const Script& script, size_t begin, size_t end) {
  const Nested nested(depth_);
  for (size_t index = begin; index < end && !gaps.broken_at; ++index) {
    const Line& line = script.lines[index];
    if (nested.too_deep())
      return stop(line.where, formatted("conditionals and includes nest deeper than {0}", kMaxNesting));
    if (!budget.spend(line.text.size())) return stop(line.where, kOverBudget.str());
    if (line.kind == Kind::condition) {
      run_conditional(script, index);
      while (script.lines[index].partner != 0) index = script.lines[index].partner;
    } else if (line.kind == Kind::definition) {
      Assignment definition = read_assignment(line.text, line.where)
                                  .value_or(Assignment{line.text.str().str(), "=", {}, line.where});
      definition.value = line.command;
      run_assignment(std::move(definition));
    } else {
      run_statement(line);
    }
  }
}

void Makefile::assign(const Assignment& assignment) {
  const std::string name = expand(Traced(assignment.name)).str().trim().str();
  const llvm::StringRef operation = assignment.operation;
  if (assignment.overrides) overridden_.insert(name);
  if (overridden_.contains(name) && !assignment.overrides) return;
  const Traced* old = variables.find(name);
  if (operation == "?=" && old && !old->has(Traced::kMaybe)) return;
  if (variables.innermost() == 0) (assignments.emplace_back(assignment)).name = name;
  if (operation == "?=" && old) return variables.set(name, merge(*old, assignment.value, old->doubt()));
  const bool is_simple =
      operation == "+=" ? old && simple_.contains(name) : operation == ":=" || operation == "!=";
  const Traced value = operation == "!=" ? escaped(run_shell(expand(assignment.value)))
                       : is_simple       ? escaped(expand(assignment.value))
                                         : assignment.value;
  if (operation == "+=") return variables.append(name, value, " ");
  if (is_simple)
    simple_.insert(name);
  else
    simple_.erase(name);
  variables.set(name, value);
}

void Makefile::run_include(const Traced& names, bool optional, Range where) {
  for (const Traced& name : expand(names).assumed().split()) {
    std::vector<std::string> paths{path_of(name.str())};
    if (name.str().contains('*')) paths = reading.documents.glob(paths.front());
    for (const std::string& path : paths) {
      // The compiler's lists of headers are many, set nothing, and do not exist before the first build.
      if (llvm::StringRef(path).ends_with(".d")) continue;
      const bool lists_headers = llvm::sys::path::filename(path).contains_insensitive("dep");
      const Document* document =
          lists_headers ? reading.documents.find(path) : reading.open(path, Dialect::words);
      if (document && (!lists_headers || document->text().contains('=')))
        include(*document, where);
      else if (!lists_headers && (!optional || !gaps.lost_at))
        gaps.lost_at = where;
    }
  }
}

bool Makefile::run_directive(const Line& line) {
  const llvm::StringRef word = first_word(line.text.str());
  const Traced rest = line.text.substr(word.size()).trim();
  if (llvm::is_contained({"include", "-include", "sinclude"}, word)) {
    run_include(rest, word != "include", line.where);
  } else if (word == "vpath") {
    const std::vector<Traced> parts = expand(rest).split(" \t:");
    for (size_t i = 1; i < parts.size(); ++i) search_paths.emplace_back(parts[0].str(), parts[i].str());
  } else if (word == "export") {
    exports_all_ |= rest.empty();
    for (const Traced& name : expand(rest).split()) exported_.insert(name.str());
  } else if (word == "undefine") {
    variables.set(expand(rest).str(), std::nullopt);
  }
  return llvm::is_contained({"include", "-include", "sinclude", "vpath", "export", "unexport", "undefine"},
                            word);
}

// Its name still has the words that may stand before it, such as `override`.
void Makefile::run_assignment(Assignment assignment) {
  llvm::StringRef name = assignment.name;
  bool exports = false;
  for (llvm::StringRef word; (word = first_word(name)) != name && is_modifier(word);
       name = name.substr(word.size()).ltrim()) {
    assignment.overrides |= word == "override";
    exports |= word == "export";
  }
  if (exports) exported_.insert(name);
  assignment.name = name.str();
  assign(assignment);
}

void Makefile::run_statement(const Line& line) {
  if (current_rule_ && !line.command.empty())
    return current_rule_->recipe.push_back({line.command, line.where, doubt_});
  current_rule_ = nullptr;
  if (auto assignment = read_assignment(line.text, line.where)) return run_assignment(std::move(*assignment));
  if (!run_directive(line)) run_rule(line);
}

void Makefile::run_rule(const Line& line) {
  Traced text = line.text;
  size_t colon = find_outside(text.str(), ":");
  if (colon == kNone) {
    text = escaped(expand(text));
    colon = text.str().find(':');
    // Make stops here too, but the rest of the file is still worth reading.
    if (colon == kNone && text.certain() && !text.trim().empty() && line.command.empty() && line.where &&
        !doubt_ && !std::exchange(has_stray_line_, true))
      reading.report(line.where,
                     "this line is neither a rule nor an assignment; a command needs a tab before it");
    if (colon == kNone) return;
  }
  Rule rule{.targets = names_in(expand(text.substr(0, colon))), .doubt = doubt_};
  rule.adds_recipe = text.str().substr(colon).starts_with("::");
  exports_all_ |= llvm::is_contained(rule.targets, ".EXPORT_ALL_VARIABLES");
  has_one_shell |= llvm::is_contained(rule.targets, ".ONESHELL");
  Traced rest = text.slice(text.str().substr(colon).ltrim(':'));
  const size_t semicolon = find_outside(rest.str(), ";");
  if (find_outside(rest.str(), "=") < semicolon) {
    if (std::optional<Assignment> assignment = read_assignment(rest, line.where)) {
      assignment->name = llvm::StringRef(assignment->name).substr(assignment->name.rfind(' ') + 1).str();
      if (doubt_) assignment->value = merge(assignment->value, {}, doubt_);
      for (const std::string& target : rule.targets) target_assignments.emplace_back(target, *assignment);
    }
    return;
  }
  if (semicolon != kNone) rule.recipe.push_back({rest.substr(semicolon + 1), line.where, doubt_});
  rest = expand(rest.substr(0, semicolon));
  if (const size_t second = rest.str().find(':'); second != kNone) {
    rule.target_pattern = llvm::join(names_in(rest.substr(0, second)), "");
    rest = rest.substr(second + 1);
  }
  rule.prerequisites = names_in(rest);
  budget.spend(50 * (rule.targets.size() + rule.prerequisites.size()));
  current_rule_ = &rules.emplace_back(std::move(rule));
}

}  // namespace kernfit::builds::make
