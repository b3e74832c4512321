#include "builds/make/makefile.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/Path.h>
#include <llvm/Support/SaveAndRestore.h>

#include "base/error.h"
#include "base/files.h"
#include "builds/shell/shell.h"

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
std::optional<Assignment> read_assignment(const Traced& text, FileSpan where) {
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

// Not so in `nvcc -arch=sm_52`, a command that has lost its tab.
bool is_one_name(llvm::StringRef name) {
  return is_modifier(first_word(name)) || first_word(name) == "private" || find_outside(name, " \t") == kNone;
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

// The two sides of "(a,b)" or of "'a' 'b'".
std::optional<std::pair<Traced, Traced>> comparands(const Traced& text) {
  const llvm::StringRef chars = text.str();
  if (!chars.starts_with("(")) {
    const size_t end = chars.empty() ? kNone : chars.find(chars.front(), 1);
    if (end == kNone) return std::nullopt;
    return {{text.substr(1, end - 1), text.substr(end + 1).trim().trim("\"'")}};
  }
  const size_t close = closing_bracket(chars, 0);
  const size_t comma = find_outside(chars, ",");
  if (close == kNone || comma > close) return std::nullopt;
  return {{text.slice(chars.slice(1, comma).rtrim(" \t")),
           text.slice(chars.slice(comma + 1, close).ltrim(" \t"))}};
}

bool is_off(llvm::StringRef value) {
  return llvm::is_contained({"", "0", "no", "off", "false", "n"}, value.trim().lower());
}

std::vector<Traced> split_arguments(const Traced& text, size_t most) {
  std::vector<Traced> arguments;
  const llvm::StringRef chars = text.str();
  size_t start = 0;
  for (size_t at = find_outside(chars, ",("); at != kNone && arguments.size() + 1 < most;
       at = find_outside(chars, ",(", at + 1)) {
    if (chars[at] == '(') {
      at = std::min(chars.size(), closing_bracket(chars, at));
    } else {
      arguments.push_back(text.substr(start, at - start));
      start = at + 1;
    }
  }
  arguments.push_back(text.substr(start));
  return arguments;
}

// Whether text is not empty, as $(if) asks.
Truth is_present(const Traced& value) {
  const std::vector<Traced> words = value.split();
  if (words.empty()) return false;
  const auto surely_there = [](const Traced& word) {
    return !word.has(Traced::kMaybe) && !word.str().trim("\1\2").empty();
  };
  return llvm::any_of(words, surely_there) ? Truth(true) : std::nullopt;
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

void Makefile::stop(FileSpan where, const std::string& cause) {
  if (gaps.error_at) return;
  gaps.error_at =
      where ? where
            : FileSpan{open_files_.empty() ? reading.documents.find(call.file) : open_files_.back(), 0, 0};
  reading.report(gaps.error_at, cause);
}

void Makefile::include(const Document& document, FileSpan from) {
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
  for (size_t index = begin; index < end && !gaps.error_at; ++index) {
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

void Makefile::run_include(const Traced& names, bool optional, FileSpan where) {
  for (const Traced& name : expand(names).assumed().split()) {
    std::vector<std::string> paths{path_of(name.str())};
    if (name.str().contains('*')) paths = reading.documents.glob(paths.front());
    for (const std::string& path : paths) {
      // The compiler's lists of headers are many, set nothing, and do not exist before the first build.
      if (llvm::StringRef(path).ends_with(".d")) continue;
      const bool lists_headers = llvm::sys::path::filename(path).contains_insensitive("dep");
      const Document* document =
          lists_headers ? reading.documents.find(path) : reading.open(path, Dialect::words);
      if (!document && !optional && !lists_headers && reading.steps)
        reading.steps->push_back(
            {Step::Kind::include, {name}, call.directory, where, doubt_ || !name.certain()});
      if (document && (!lists_headers || document->text().contains('=')))
        include(*document, where);
      else if (!lists_headers && (!optional || !gaps.skipped_at))
        gaps.skipped_at = where;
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

// `assignment.name` may still start with `override` or `export`.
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
  if (auto assignment = read_assignment(line.text, line.where); assignment && is_one_name(assignment->name))
    return run_assignment(std::move(*assignment));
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

std::pair<Traced, std::vector<std::string>> Makefile::expand_tested(const Traced& text) {
  if (!reading.traces) return {expand(text), {}};
  llvm::StringSet<> earlier = std::exchange(referenced, {});
  Traced value = expand(text);
  std::vector<std::string> names;
  for (const llvm::StringRef name : referenced.keys())
    if (const Traced raw = variables.get(name);
        !name.empty() && llvm::isAlpha(name[0]) && (raw.empty() || raw.origin()) && !raw.str().contains('$'))
      names.push_back(name.str());
  llvm::sort(names);
  earlier.insert_range(referenced.keys());
  referenced = std::move(earlier);
  return {std::move(value), std::move(names)};
}

Truth Makefile::evaluate(const Traced& condition) {
  if (condition.empty()) return true;
  const llvm::StringRef keyword = first_word(condition.str());
  const Traced operand = condition.substr(keyword.size()).trim();
  const bool positive = keyword == "ifeq" || keyword == "ifdef";
  if (keyword.ends_with("def")) {
    const Traced name = expand(operand).trim();
    const Traced raw = variables.get(name.str());
    if (raw.empty()) tested.insert(name.str());
    // A test for the compiler is no switch, as nothing builds without one.
    if (reading.traces && name.certain() && !raw.str().ends_with("nvcc"))
      switches.emplace_back(name.str(), raw.empty() ? "1" : "");
    if (!name.certain() || !raw.certain() || raw.str().contains("$(\4")) return std::nullopt;
    return raw.empty() != positive;
  }
  const auto sides = comparands(operand);
  if (!sides) return std::nullopt;
  const auto [left, in_left] = expand_tested(sides->first);
  const auto [right, in_right] = expand_tested(sides->second);
  for (const auto& [names, other] : {std::pair(&in_left, &right), std::pair(&in_right, &left)})
    for (const std::string& name : *names)
      switches.emplace_back(name, left.str() != right.str() ? other->str()
                                  : is_off(other->str())    ? "1"
                                                            : "0");
  for (const auto& [written, value] : {std::pair(&sides->first, &left), std::pair(&sides->second, &right)})
    if (written->str().starts_with("$") && is_off(value->str())) tested.insert(written->str().trim("$(){}"));
  if (left.certain() && right.certain()) return (left.str() == right.str()) == positive;
  return std::nullopt;
}

// A value that is expanded later cannot be merged by its words, so the part that differs is set aside.
Traced Makefile::merge(const Traced& first, const Traced& second, FileSpan cause) {
  if (first.str() == second.str() || (!first.str().contains('$') && !second.str().contains('$')))
    return either(first, second, cause, " ");
  const size_t same = std::ranges::mismatch(first.str(), second.str()).in1 - first.str().begin();
  size_t shared = 0;
  for (size_t next = 0; next < first.size(); shared = next++) {
    next = std::min(first.size(), find_outside(first.str(), " ", next));
    if (next > same || (next < second.size() && second.str()[next] != ' ')) break;
  }
  alternatives_.push_back({first.substr(shared), second.substr(shared), cause});
  return first.substr(0, shared) + formatted("$(\4{0})", alternatives_.size() - 1);
}

void Makefile::run_conditional(const Script& script, size_t index) {
  const Nested nested(depth_);
  for (; script.lines[index].kind != Kind::end && !nested.too_deep(); index = script.lines[index].partner) {
    const Line& clause = script.lines[index];
    const Truth truth = evaluate(clause.text);
    const bool fails = script.lines[index + 1].text.str().starts_with("$(error");
    if (truth == false || (!truth && fails)) continue;
    if (truth) return run(script, index + 1, clause.partner);
    const llvm::SaveAndRestore outer(doubt_, clause.where);
    const auto merge_values = [&](const Traced* one, const Traced* other) {
      return merge(one ? *one : Traced(), other ? *other : Traced(), clause.where);
    };
    return variables.run_either([&] { run(script, index + 1, clause.partner); },
                                [&] { run_conditional(script, clause.partner); }, merge_values, budget);
  }
}

Traced Makefile::expand(const Traced& text) {
  const Nested nested(depth_);
  const llvm::StringRef chars = text.str();
  if (nested.too_deep()) {
    stop(text.origin_at(0), formatted("references nest deeper than {0}", kMaxNesting));
    budget.exhaust();  // a recursion that branches would only get this deep again and again
  }
  if (!budget.spend(text.size())) stop(text.origin_at(0), kOverBudget.str());
  if (budget.spent()) return {Traced::kUnknown, gaps.error_at};
  if (!chars.contains('$')) return text;
  Traced result;
  size_t done = 0;
  for (size_t at = chars.find('$'); at < chars.size() && at + 1 < chars.size(); at = chars.find('$', done)) {
    result += text.substr(done, at - done);
    const bool bracketed = chars[at + 1] == '(' || chars[at + 1] == '{';
    const size_t last = bracketed ? closing_bracket(chars, at + 1) : at + 1;
    if (last == kNone) {
      stop(text.origin_at(at), "this reference is never closed");
      return {Traced::kUnknown, gaps.error_at};
    }
    const Traced inner = bracketed ? text.substr(at + 2, last - at - 2) : text.substr(last, 1);
    const Traced value = !bracketed && inner.str() == "$" ? inner : expand_reference(inner, result.str());
    budget.spend(value.size());
    result += value;
    done = last + 1;
  }
  return std::move(result += text.substr(done));
}

Traced Makefile::value_of(llvm::StringRef name) {
  referenced.insert(name);
  Traced raw = variables.get(name);
  if (!raw.str().contains('$')) return raw;
  if (!expanding_.insert(name).second) {
    stop(raw.origin_at(0), formatted("the variable {0} refers to itself", name));
    return {Traced::kUnknown, gaps.error_at};
  }
  Traced value = expand(raw);
  expanding_.erase(name);
  return value;
}

Traced Makefile::expand_reference(const Traced& inner, llvm::StringRef so_far) {
  const llvm::StringRef text = inner.str();
  if (size_t index = 0;
      text.starts_with("\4") && llvm::to_integer(text.drop_front(), index) && index < alternatives_.size()) {
    const Alternatives& choice = alternatives_[index];
    return either(expand(choice.first), expand(choice.second), choice.cause, " ");
  }
  if (const llvm::StringRef word = text.take_until(llvm::isSpace);
      word.size() < text.size() && arity_of(word) != 0)
    return call_function(word, inner.slice(text.drop_front(word.size()).ltrim()))
        .value_or(Traced(Traced::kUnknown, inner.origin_at(0)));
  const Traced name = expand(inner);
  const auto [variable, substitution] = name.str().split(':');
  if (!name.certain()) return {Traced::kUnknown, name.doubt()};
  if (!variables.find(variable) && awaits_target(so_far)) return {Traced::kUnknown, inner.origin_at(0)};
  if (!substitution.contains('=')) {
    const size_t undefined_before = undefined_reads_;
    undefined_reads_ += variables.find(variable) ? 0 : 1;
    Traced value = value_of(name.str());
    // With `SM = $(subst .,,$(CARD))`, the target comes from the user's command line just as well.
    const bool is_left_to_user =
        value.empty() && undefined_reads_ > undefined_before && awaits_target(so_far);
    return is_left_to_user ? Traced(Traced::kUnknown, inner.origin_at(0)) : std::move(value);
  }
  const Traced percent(substitution.split('=').first.contains('%') ? "" : "%");
  const size_t equals = name.str().find('=', variable.size());
  return *call_text_function(
      "patsubst",
      {percent + substitution.split('=').first, percent + name.substr(equals + 1), value_of(variable)},
      *this);
}

Traced Makefile::run_shell(const Traced& command) {
  const Traced output = shell::Shell(reading, budget, call.directory).run(command).output;
  return output.slice(output.str().rtrim('\n')).replaced("\n", Traced(" "));
}

std::optional<Traced> Makefile::call_control_function(llvm::StringRef name,
                                                      llvm::ArrayRef<Traced> arguments) {
  const auto argument = [&](size_t index) {
    return index < arguments.size() ? expand(arguments[index]) : Traced();
  };
  if (name == "if") {
    const auto [condition, names] = expand_tested(arguments.front());
    const Truth truth = is_present(condition);
    for (const std::string& variable : names)
      if (variables.get(variable).empty()) switches.emplace_back(variable, "1");
    return truth ? argument(*truth ? 1 : 2) : either(argument(1), argument(2), condition.doubt(), " ");
  }
  if (name == "or" || name == "and") {
    Traced value;
    for (size_t i = 0; i < arguments.size(); ++i) {
      const Truth truth = is_present(value = argument(i).trim());
      if (!truth) return Traced(Traced::kUnknown, value.doubt());
      if (*truth == (name == "or")) break;
    }
    return value;
  }
  if (name != "foreach") return std::nullopt;
  const Traced variable = argument(0).trim();
  const Variables::Value outer = variables.saved(variable.str());
  std::vector<Traced> results;
  for (Traced& item : argument(1).split()) {
    item.mark_listed();
    bind(variable.str(), item.assumed());
    results.push_back(item.has(Traced::kMaybe) ? doubtful(argument(2), item.doubt()) : argument(2));
    if (budget.spent()) break;
  }
  variables.set(variable.str(), outer);
  return join(results, " ");
}

std::optional<Traced> Makefile::call_function(llvm::StringRef name, const Traced& text) {
  std::vector<Traced> arguments = split_arguments(text, arity_of(name));
  if (name == "info" || name == "warning") return Traced();
  if (name == "error") {
    reading.trace_failure(text.origin() ? text.origin() : text.origin_at(0));
    // The user must be giving make something that is not seen here.
    if (!doubt_ && !open_files_.empty()) {
      gaps.skipped_at = text.origin_at(0);
      reading.note_unknown_step(gaps.skipped_at, "a plain `make` stops at this error");
    }
    return Traced();
  }
  if (auto result = call_control_function(name, arguments)) return result;
  for (Traced& argument : arguments) argument = expand(argument);
  const Traced first = arguments.front().trim();
  if (name == "shell") return run_shell(first);
  if (name == "value") return variables.get(first.str());
  if (name == "origin") return Traced(origin_of(first.str().str()));
  if (name == "eval") {
    const llvm::SaveAndRestore<Rule*> outer(current_rule_, nullptr);
    run(arguments.front());
    return Traced();
  }
  if (llvm::is_contained({"join", "file", "let", "intcmp", "guile"}, name)) reading.trace(arguments);
  return name == "call" ? call_variable(arguments) : call_text_function(name, arguments, *this);
}

Traced Makefile::call_variable(llvm::ArrayRef<Traced> arguments) {
  constexpr size_t kMostArguments = 9;
  std::vector<Variables::Value> outer;
  for (size_t i = 1; i <= kMostArguments; ++i) {
    outer.push_back(variables.saved(std::to_string(i)));
    bind(std::to_string(i), i < arguments.size() ? arguments[i] : Traced());
  }
  Traced result = expand(variables.get(arguments.front().str().trim()));
  for (size_t i = 1; i <= kMostArguments; ++i) variables.set(std::to_string(i), std::move(outer[i - 1]));
  return result;
}

}  // namespace kernfit::builds::make
