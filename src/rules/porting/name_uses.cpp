#include "rules/porting/name_uses.h"

#include "base/error.h"
#include "base/file_kinds.h"
#include "rules/porting/members.h"
#include "rules/porting/repair_table.h"

namespace kernfit::rules {
namespace {

using llvm::StringRef;
using report::Fix;
using report::Safety;
using Run = SourceText::Run;
constexpr size_t kNone = SourceText::kNone;

// cudaMalloc, cuInit, cublasCreate, CUFFT_SUCCESS; not `current` or `cutoff`.
bool has_library_spelling(StringRef word) {
  if (word.starts_with("CU")) return word.contains('_');
  if (!word.consume_front("cu")) return word == "__CUDACC_VER__";
  for (const StringRef library : {"da", "blas", "fft", "sparse", "solver", "dnn", "rand"})
    if (word.consume_front(library)) break;
  return !word.empty() && llvm::isUpper(word.front());
}

bool is_library_namespace(StringRef word) { return word == "thrust" || word == "cub"; }

bool ends_flow(const SourceText& source, size_t last) {
  while (last > 0 && source.tokens()[last].directive != kNone) --last;
  if (source[last] == "{") return true;
  if (source[last] != ";") return false;
  size_t first = source.statement_start(last);
  while (first < last && (source[first] == "case" || source[first] == "default"))
    for (bool ended = false; !ended; ++first) ended = first + 1 >= last || source[first] == ":";
  return source[first] == "return" || source[first] == "break";
}

// The statements go too, unless another case falls through to them.
std::optional<Fix> delete_case(const SourceText& source, size_t value) {
  if (value < 2 || source[value - 1] != "case" || source[value + 1] != ":") return std::nullopt;
  size_t end = value + 2;
  while (end < source.tokens().size() && !llvm::is_contained({"case", "default", "}", "#"}, source[end]))
    end = (source[end] == "{" ? std::min(source.closing(end), source.tokens().size() - 1) : end) + 1;
  const bool is_unreachable =
      ends_flow(source, value - 2) && (source[end] != "#" || ends_flow(source, end - 1));
  return Fix{
      Safety::safe, "", "delete the case", {source.erase({value - 1, is_unreachable ? end : value + 2})}};
}

// A macro may quote its argument, as `#define NAME(x) case x: return #x` does, so the name has to stay.
std::optional<Fix> define_constant(const SourceText& source, size_t name, StringRef value) {
  if (source[name - 1] != "(" || !llvm::is_contained({")", ","}, source[name + 1]) ||
      !source.is_word(name - 2) || !base::looks_like_macro(source[name - 2]))
    return std::nullopt;
  return Fix{Safety::safe,
             "",
             "define the name",
             {source.insert_above(source.outermost_start(name),
                                  formatted("#define {0} {1}\n", source[name], value))}};
}

// Whether the token is all of a macro's body, as in `#define csr2csc cusparseDcsr2csc`.
bool is_alias(const SourceText& source, size_t token) {
  if (source.macro_around(token).empty()) return false;
  const Run definition = source.directives()[source.tokens()[token].directive].tokens;
  return token == definition.begin + 3 && token + 1 == definition.end;
}

// thrust::unary_function and binary_function only ever gave a functor some typedefs.
std::optional<Fix> delete_base(ProjectText& project, const SourceText& source, size_t name) {
  const size_t close = source.closing(name + 1);
  if (!source[name].ends_with("ary_function") || close == kNone) return std::nullopt;
  size_t before = name - (source[name - 1] == "::" ? 3 : 1);
  while (llvm::is_contained({"public", "private", "protected", "::"}, source[before])) --before;
  if (source[before] != ":" && source[before] != ",") return std::nullopt;
  Fix fix{Safety::safe, "", "delete the base class"};
  if (source[close + 1] == ",") {
    fix.edits = {source.erase({before + 1, close + 2})};
  } else {
    fix.edits = {source.insert(source.end_offset(before - 1), "")};
    fix.edits[0].length = source.end_offset(close) - fix.edits[0].offset;
  }

  const std::vector<Run> types = source.arguments(name + 1);
  const std::vector<StringRef> members =
      types.size() == 2
          ? std::vector<StringRef>{"argument_type", "result_type"}
          : std::vector<StringRef>{"first_argument_type", "second_argument_type", "result_type"};
  std::string typedefs;
  for (const auto& [type, member] : llvm::zip(types, members))
    if (llvm::any_of(project.closure(source), [&](const SourceText* each) { return each->mentions(member); }))
      typedefs += formatted("\n  typedef {0} {1};", source.text(type), member);
  size_t body = close;
  while (body < source.tokens().size() && source[body] != "{") ++body;
  if (typedefs.empty() || source[body] != "{") return fix;
  const bool is_class =
      source.text({source.statement_start(name), before}).rsplit('>').second.contains("class ") ||
      source[before - 2] == "class";
  fix.edits.push_back(
      source.insert(source.end_offset(body), is_class ? "\n public:" + typedefs + "\n private:" : typedefs));
  return fix;
}

// Changes only the bytes that differ, so that a repair inside an argument does not clash with it.
report::Edit smallest_edit(const SourceText& source, Run tokens, StringRef text) {
  const StringRef old = source.text(tokens);
  report::Edit edit = source.replace(tokens, text);
  size_t end = tokens.end;
  const auto is_kept = [&](size_t from) {
    return StringRef(edit.text).ends_with(source.text({from, tokens.end}));
  };
  while (end > tokens.begin + 1 && is_kept(end - 1)) --end;
  const size_t kept = source.text({end, tokens.end}).size();
  edit.text.resize(edit.text.size() - kept);
  edit.length = old.size() - kept;
  return edit;
}

bool has_card_from(const ProjectText& project, int capability) {
  return llvm::any_of(project.project().platform.gpus,
                      [&](const catalog::Gpu& gpu) { return gpu.capability >= capability; });
}

bool uses_pytorch(ProjectText& project, const SourceText& source) {
  return !project.includes(source, "lua") &&
         llvm::any_of(std::array{"torch/", "ATen/", "c10/", "THC/"},
                      [&](StringRef each) { return project.includes(source, each); });
}

Fix fix_from(const RepairRow& row, std::string description, report::Edit edit) {
  return {row.assumes.empty() ? Safety::safe : Safety::likely,
          "",
          std::move(description),
          {std::move(edit)},
          row.assumes.str()};
}

// Host code cannot name a variable of the device. So the one CUDA file that defines it gets a function that
// gives its address. Returns the call of that, and adds to `edits`.
std::optional<std::string> symbol_from_host(ProjectText& project, const SourceText& host, size_t call,
                                            const std::string& name, std::vector<report::Edit>& edits) {
  std::vector<ProjectText::Place> definitions;
  for (const std::string& file : std::vector(project.files_with(name))) {
    if (!StringRef(file).ends_with(".cu")) continue;
    const SourceText& source = project.file(file);
    for (const size_t i : source.occurrences(name)) {
      const StringRef head = source.text({source.statement_start(i), i});
      if ((head.contains("__constant__") || head.contains("__device__")) && !head.contains("extern") &&
          !head.contains('(') && source.tokens()[i].braces == 0 && source.tokens()[i].directive == kNone &&
          source[i + 1] != "(")
        definitions.emplace_back(&source, i);
    }
  }
  if (definitions.size() != 1) return std::nullopt;
  const auto [source, token] = definitions.front();
  const std::string function = name + "_symbol", heading = formatted("const void* {0}(void)", function);
  if (!source->mentions(function))
    edits.push_back(
        source->insert_below(source->statement_end(token),
                             formatted("extern \"C\" {0} {{ return (const void*)&{1}; }\n", heading, name)));
  if (!host.text({0, call}).contains(heading))
    edits.push_back(host.insert_above(host.outermost_start(call),
                                      "#ifdef __cplusplus\nextern \"C\"\n#endif\n" + heading + ";\n\n"));
  return function + "()";
}

// A local variable may hide the symbol that a string named.
std::optional<std::string> symbol_for(ProjectText& project, const SourceText& source, size_t call,
                                      const std::string& name) {
  const StringRef last = StringRef(name).substr(StringRef(name).rfind(':') + 1);
  if (llvm::none_of(project.closure(source), [&](const SourceText* each) { return each->mentions(last); }))
    return std::nullopt;
  for (size_t i = source.outermost_start(call); i < call; ++i)
    if (source[i] == name && source.tokens()[i].braces + (source[source.statement_end(i)] != ";") > 0 &&
        source[i - 1] != "(" && source[i - 1] != ",")
      return "::" + name;
  return name;
}

}  // namespace

const std::optional<catalog::Api>& NameUses::missing(StringRef name) {
  const auto [known, is_new] = missing_.try_emplace(name);
  if (is_new) known->second = catalog::find_api(name);
  if (known->second && known->second->in(toolkit_)) known->second.reset();
  return known->second;
}

bool NameUses::may_be_in(StringRef text) {
  const bool has_pytorch = text.contains("torch") || text.contains("ATen") || text.contains("TH");
  for (size_t at = 0; at < text.size(); ++at) {
    const StringRef word = text.substr(at).take_while(base::is_word_byte),
                    rest = text.substr(at + word.size());
    if (word.empty()) continue;
    const auto is_gone = [&](const RepairRow& row) {
      if (StringRef(row.name).ends_with("(string)"))
        return rest.take_until([](char c) { return c == ';'; }).take_front(200).contains('"');
      return row.library.empty() ? missing(row.name).has_value() : has_pytorch && !row.is_deprecation();
    };
    if (word == "include") {
      const std::string header =
          "<" +
          rest.ltrim(" \t<\"").take_until([](char c) { return c == '>' || c == '"' || c == '\n'; }).str() +
          ">";
      if (!rows_for(header).empty() || (base::starts_with_any(header, {"<cu", "<nv"}) && missing(header)))
        return true;
    }
    if (llvm::any_of(rows_for(word), is_gone) || (has_library_spelling(word) && missing(word)) ||
        (is_library_namespace(word) && rest.starts_with("::") &&
         missing(word.str() + "::" + rest.drop_front(2).take_while(base::is_word_byte).str())))
      return true;
    at += word.size();
  }
  return false;
}

std::optional<NameUse> NameUses::by_row(const SourceText& source, size_t token) {
  for (const RepairRow& row : rows_for(source[token])) {
    if (row.library.empty() ? !missing(row.name) : !uses_pytorch(project_, source)) continue;
    const bool is_aliased =
        row.old.size() == 2 && row.old[1] == "(" && row.anchor == 0 && is_alias(source, token);
    std::optional<Match> match = is_aliased ? Match{{token - 1, token + 1}} : match_row(row, source, token);
    if (!match || (row.name.ends_with("(sm_90)") && !has_card_from(project_, 90))) continue;
    NameUse use{token, row.library.empty() ? *missing(row.name) : catalog::Api{row.name}, row.library};
    if (!row.needs.empty()) use.needs.push_back(row.needs);
    use.is_certain = (row.unless.empty() || !source.bytes().contains(row.unless)) &&
                     (has_library_spelling(row.name) || row.anchor > 0 || !row.library.empty());
    bool is_repairable = row.replacement != "?";
    if (row.is_member()) {
      const Run object = object_of(source, token);
      if (object.begin == object.end) continue;
      use.is_certain = has_type(project_, source, object, StringRef(row.name).split("::").first);
      match->tokens.begin = object.begin;
      match->parts["M"] = source.text({object.begin, token});
      const std::optional<std::string> device = device_of(source, object);
      match->parts["D"] = device.value_or(
          formatted("deviceOf({0}{1})", source[token - 1] == "." ? "&" : "", source.text(object)));
      if (!device && row.replacement.ends_with("D)")) use.needs.emplace_back("deviceOf");
      is_repairable = !is_written(source, match->tokens);
    } else if (row.anchor == 0 &&
               (source[token - 1] == "." || source[token - 1] == "->" ||
                (source[token - 1] == "::" && source.is_word(token - 2) && source[token - 2] != "return") ||
                project_.declares(source, source[token]))) {
      continue;
    }
    std::vector<report::Edit> more_edits;
    if (const auto symbol = match->parts.find("S"); symbol != match->parts.end()) {
      const auto spelt = base::has_extension(source.path(), base::kCExtensions)
                             ? symbol_from_host(project_, source, token, symbol->second, more_edits)
                             : symbol_for(project_, source, token, symbol->second);
      is_repairable = spelt.has_value();
      symbol->second = spelt.value_or("");
    }
    std::string text = replacement_for(row, *match);
    if (is_aliased) text = formatted("{0}(...) {1}__VA_ARGS__)", source[token - 1], text);
    if (row.is_member() && text.starts_with("(") && source[match->tokens.begin - 1] == "(" &&
        source[match->tokens.end] == ")")
      text = text.substr(1, text.size() - 2);
    if (row.old.size() == 1 && row.replacement.starts_with("(") && !row.is_member()) {
      use.fix = delete_case(source, token);
      if (!use.fix && text.starts_with("((")) use.fix = define_constant(source, token, text);
    }
    // A call that has nothing left to do goes, where it is a statement of its own.
    if (text == "cudaSuccess" && source[match->tokens.end] == ";" &&
        source.tokens()[token].directive == kNone && llvm::is_contained({";", "{", "}"}, source[token - 1]))
      use.fix = fix_from(row, "delete the call", source.erase({token, match->tokens.end + 1}));
    if (is_repairable && !use.fix)
      use.fix = text.empty() ? fix_from(row, "delete it", source.erase(match->tokens))
                             : fix_from(row,
                                        "write " + text +
                                            (StringRef(text).rtrim().ends_with(",") ? " ...)"
                                             : text.ends_with("(")                  ? "...)"
                                                                                    : ""),
                                        smallest_edit(source, match->tokens, text));
    if (use.fix) llvm::append_range(use.fix->edits, more_edits);
    return use;
  }
  return std::nullopt;
}

std::optional<NameUse> NameUses::by_catalog(const SourceText& source, size_t token) {
  const bool is_qualified = source[token - 1] == "::" && is_library_namespace(source[token - 2]);
  const bool is_functor_base = source[token].ends_with("ary_function") && source[token - 1] != "::";
  if (!is_qualified && !is_functor_base &&
      (!has_library_spelling(source[token]) || source[token - 1] == "." || source[token - 1] == "->"))
    return std::nullopt;
  const auto& api = missing(is_qualified ? source[token - 2].str() + "::" + source[token].str()
                                         : (is_functor_base ? "thrust::" : "") + source[token].str());
  if (!api || (!is_qualified && project_.declares(source, source[token]))) return std::nullopt;
  NameUse use{token, *api, "", !is_functor_base};
  if (api->removed && toolkit_ >= *api->removed) use.fix = delete_case(source, token);
  if (!use.fix) use.fix = delete_base(project_, source, token);
  return use;
}

std::optional<NameUse> NameUses::header(const SourceText& source, const SourceText::Directive& include) {
  const std::string name = "<" + include.operand.str() + ">";
  const RepairRow* row = rows_for(name).empty() ? nullptr : &rows_for(name).front();
  const bool is_foreign = row && !row->library.empty();
  if ((is_foreign ? !uses_pytorch(project_, source) : !missing(name)) ||
      !project_.resolve(source, include.operand).empty())
    return std::nullopt;
  const auto [begin, end] = include.tokens;
  NameUse use{std::min(begin + 2 + (source[begin + 2] == "<"), end - 1),
              is_foreign ? catalog::Api{name} : *missing(name), row ? row->library : ""};
  if (!row) return use;
  if (row->replacement.empty() || source.bytes().contains(row->replacement))
    use.fix = fix_from(*row, "delete the #include", source.erase(include.tokens));
  else
    use.fix = fix_from(*row, "#include " + row->replacement.str(),
                       source.replace({begin + 2, end}, row->replacement));
  return use;
}

std::vector<NameUse> NameUses::in(const SourceText& source) {
  std::vector<NameUse> uses;
  for (size_t token = 0; token < source.tokens().size(); ++token) {
    std::optional<NameUse> use;
    const size_t directive = source.tokens()[token].directive;
    if (directive != kNone && source.directives()[directive].name == "include") {
      use = header(source, source.directives()[directive]);
      token = source.directives()[directive].tokens.end - 1;
    } else if (source.is_word(token) &&
               (directive == kNone || !source.macro_around(token).empty() ||
                (source[token] == "__CUDACC_VER__" && source.directives()[directive].name.ends_with("if") &&
                 !llvm::is_contained({source[token - 1], source[token - 2]}, "defined")))) {
      use = by_row(source, token);
      if (!use) use = by_catalog(source, token);
    }
    if (use) uses.push_back(std::move(*use));
  }
  return uses;
}

}  // namespace kernfit::rules
