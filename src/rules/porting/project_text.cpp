#include "rules/porting/project_text.h"

#include <llvm/ADT/SetVector.h>
#include <llvm/Support/Path.h>

#include <filesystem>
#include <set>

#include "base/error.h"
#include "base/file_kinds.h"
#include "base/files.h"
#include "catalog/guards.h"
#include "resources/porting_support.h"

namespace kernfit::rules {
namespace {

using llvm::StringRef;
using llvm::sys::path::filename;
using llvm::sys::path::parent_path;
constexpr size_t kNone = SourceText::kNone;

// A condition with more open questions than this may go either way.
constexpr size_t kMostUnknownMacros = 6;
constexpr size_t kMostNestedConditions = 256;
// An index of the project's words costs about as much as this many searches of its text.
constexpr size_t kMostSearches = 48;

std::optional<int> toolkit_macro(StringRef name, catalog::Version toolkit) {
  if (name == "CUDART_VERSION" || name == "CUDA_VERSION" || name == "__CUDA_API_VERSION")
    return toolkit.major * 1000 + toolkit.minor * 10;
  if (name == "__CUDACC_VER_MAJOR__") return toolkit.major;
  if (name == "__CUDACC_VER_MINOR__") return toolkit.minor;
  return std::nullopt;
}

bool is_another_platform(StringRef name) {
  return base::starts_with_any(name.ltrim('_'), {"WIN", "MSC_", "APPLE", "MACOSX", "HIP", "CUDA_ARCH",
                                                 "DEVICE_EMULATION", "CUDACC_RTC"});
}

bool names_a_version(StringRef name) {
  return name.contains("VERSION") || name.contains("_VER") || name.ends_with("_MAJOR") ||
         name.ends_with("_MINOR");
}

bool has_word(StringRef text, StringRef word, StringRef may_follow = "") {
  for (size_t at = text.find(word); at != StringRef::npos; at = text.find(word, at + 1))
    if ((at == 0 || !base::is_word_byte(text[at - 1]) ||
         (!may_follow.empty() && text.take_front(at).ends_with(may_follow))) &&
        (at + word.size() == text.size() || !base::is_word_byte(text[at + word.size()])))
      return true;
  return false;
}

// A name is being declared if a type stands before it, or if it ends a typedef or begins an enumerator.
bool is_declared_at(const SourceText& source, size_t token) {
  const StringRef before = source[token - 1];
  if (before == "define") return true;
  if (!source.macro_around(token).empty() && source.statement_start(token) == token) return false;
  const size_t start = source.statement_start(token);
  if (source[start] == "typedef" && source[token + 1] == ";") return true;
  if (before == "struct" || before == "enum" || before == "class") return source[token + 1] == "{";
  if (before == "}") return source[token + 1] == ";";
  if (source[start - 1] == "{" && source[source.statement_start(start - 1)] != "return" &&
      llvm::is_contained({source[start - 2], source[start - 3]}, "enum"))
    return before == "{" || before == ",";
  size_t type = token - 1;
  while (source[type] == "*" && source.tokens()[token].braces == 0) --type;
  return source.is_word(type) && source.tokens()[type].directive == source.tokens()[token].directive &&
         !llvm::is_contained({"return", "else", "case", "do", "const", "static", "extern", "inline",
                              "typedef", "new", "throw", "sizeof", "typename", "public", "using", "volatile"},
                             source[type]) &&
         llvm::is_contained({"(", ";", "=", "[", ",", ")"}, source[token + 1]) &&
         // A macro without a semicolon may end the line before a call.
         (source.tokens()[token].braces == 0 || !source.text({type, token + 1}).contains('\n'));
}

size_t shared_length(StringRef first, StringRef second) {
  return std::ranges::mismatch(first, second).in1 - first.begin();
}

}  // namespace

StringRef support_text(StringRef name) { return resources::porting_support().text(name); }

bool is_cuda_source(StringRef file) { return base::has_extension(file, "cu cuh"); }

bool is_c_family(StringRef file) { return base::is_c_like(file) && !base::has_extension(file, "cl ocl clh"); }

bool mentions_cuda(StringRef text) {
  for (size_t i = 0; i + 3 < text.size(); ++i) {
    const char first = text[i], second = text[i + 1];
    if ((first == 'c' && second == 'u' &&
         base::starts_with_any(text.substr(i + 2),
                               {"da", "blas", "fft", "sparse", "solver", "dnn", "til", "b::", "Ctx"})) ||
        (first == '_' && second == '_' && text.substr(i).starts_with("__device__")) ||
        (first == '_' && second == 'm' && text.take_front(i).ends_with("helper")) ||
        (first == 'T' && second == 'H' && text[i + 2] == 'C') ||
        (second == 'h' &&
         base::starts_with_any(text.substr(i), {"ch/extension.h", "ch/torch.h", "thrust::"})) ||
        (second == 'T' && base::starts_with_any(text.substr(i), {"ATen/", "AT_CHECK", "vToolsExt"})) ||
        (first == 'C' && second == 'U' && text.substr(i).starts_with("CUFFT_")))
      return true;
  }
  return false;
}

const SourceText& ProjectText::file(const std::string& path) {
  const auto found = files_.find(path);
  return found != files_.end()
             ? found->second
             : files_.try_emplace(path, path, project_.store.read_or_empty(path)).first->second;
}

const std::vector<std::string>& ProjectText::all_files() {
  if (!all_files_) all_files_ = project_.all_files();
  return *all_files_;
}

std::string ProjectText::resolve(const SourceText& includer, StringRef header) {
  if (header.empty()) return "";
  const std::string beside = base::absolute_path(header, parent_path(includer.path()));
  if (project_.store.exists(beside) && base::real_path(beside) != includer.path())
    return base::real_path(beside);
  if (by_name_.empty())
    for (const std::string& path : all_files()) by_name_[filename(path)].push_back(path);
  while (header.consume_front("../") || header.consume_front("./")) continue;
  std::string nearest;
  for (const std::string& path : by_name_[filename(header)])
    if (StringRef(path).ends_with("/" + header.str()) && path != includer.path() &&
        shared_length(path, includer.path()) > shared_length(nearest, includer.path()))
      nearest = path;
  if (!nearest.empty()) return nearest;
  for (const flags::Unit& unit : project_.units)
    if (parent_path(unit.file) == parent_path(includer.path()))
      for (const std::string& folder : unit.flags.include_dirs)
        if (const std::string path = base::absolute_path(header, folder);
            project_.store.exists(path) && !project_.store.exists(folder + "/cuda_runtime_api.h") &&
            !StringRef(path).contains("-packages/") && !base::is_within(path, "/usr/include"))
          return base::real_path(path);
  return "";
}

const std::vector<const SourceText*>& ProjectText::closure(const SourceText& source) {
  const auto [known, is_new] = closures_.try_emplace(&source);
  if (!is_new) return known->second;
  llvm::SetVector<const SourceText*, std::vector<const SourceText*>> found;
  found.insert(&source);
  for (size_t i = 0; i < found.size(); ++i)
    for (const SourceText::Directive& directive : found[i]->directives())
      if (const std::string path = directive.name == "include" ? resolve(*found[i], directive.operand) : "";
          !path.empty())
        found.insert(&file(path));
  return known->second = found.takeVector();
}

bool ProjectText::includes(const SourceText& source, StringRef header_prefix) {
  return llvm::any_of(closure(source), [&](const SourceText* each) {
    return llvm::any_of(each->directives(), [&](const SourceText::Directive& directive) {
      return directive.name == "include" && directive.operand.starts_with(header_prefix);
    });
  });
}

const std::vector<std::string>& ProjectText::files_with(StringRef word) {
  const auto [known, is_new] = by_word_.try_emplace(word);
  if (!is_new) return known->second;
  if (!all_text_) {
    all_text_.emplace();
    for (const std::string& path : all_files())
      if (is_c_family(path) || StringRef(path).ends_with(".in") || StringRef(path).ends_with(".ac"))
        all_text_->emplace_back(path, project_.store.read_or_empty(path));
    for (const std::string& path : project_.build_files)
      all_text_->emplace_back(path, project_.store.read_or_empty(path));
  }
  if (by_word_.size() > kMostSearches && !word.empty() && llvm::all_of(word, base::is_word_byte)) {
    if (words_.empty()) index_words();
    for (const unsigned index : words_.lookup(word)) known->second.push_back((*all_text_)[index].first);
    return known->second;
  }
  for (const auto& [path, text] : *all_text_)
    if (has_word(text, word, "-D")) known->second.push_back(path);
  return known->second;
}

void ProjectText::index_words() {
  for (const auto& [index, file] : llvm::enumerate(*all_text_)) {
    const auto add = [&](StringRef word) {
      if (auto& files = words_[word]; files.empty() || files.back() != index) files.push_back(index);
    };
    const StringRef text = file.second;
    for (size_t at = 0; at < text.size(); ++at) {
      const StringRef word = text.substr(at).take_while(base::is_word_byte);
      if (word.empty()) continue;
      add(word);
      if (at > 0 && text.substr(at - 1).starts_with("-D")) add(word.drop_front());
      at += word.size();
    }
  }
}

ProjectText::Macro ProjectText::macro(const SourceText& source, StringRef name, size_t before) {
  if (const auto toolkit = project_.platform.toolkit)
    if (const auto value = toolkit_macro(name, *toolkit)) return {Macro::defined, std::to_string(*value)};
  if (is_another_platform(name)) return {Macro::undefined};
  // Fallbacks for an old PyTorch ask for what replaced their names.
  if (llvm::is_contained({"TORCH_CHECK", "TORCH_CHECK_EQ", "TORCH_INTERNAL_ASSERT", "C10_CUDA_CHECK"}, name))
    return {Macro::defined, "1"};
  if (name == "__linux__" || ((name == "__CUDACC__" || name == "__NVCC__" || name == "__cplusplus") &&
                              is_cuda_source(source.path())))
    return {Macro::defined, name == "__cplusplus" ? "201703" : "1"};

  bool has_definition = false;
  for (const SourceText* each : closure(source))
    for (const SourceText::Directive& directive : each->directives()) {
      const auto [begin, end] = directive.tokens;
      if (directive.name != "define" || directive.operand != name) continue;
      has_definition = true;
      const Compiled state = each == &source && begin > before ? Compiled::never : compiled(*each, begin);
      if (state == Compiled::never) continue;
      const StringRef value = each->text({begin + 3, end});
      const bool is_plain = value.empty() || llvm::all_of(value, llvm::isDigit);
      return state == Compiled::always && is_plain ? Macro{Macro::defined, value.empty() ? "1" : value.str()}
                                                   : Macro{};
    }
  for (const flags::Unit& unit : project_.units)
    for (StringRef flag : unit.flags.macros)
      if (flag.consume_front("-D") && flag.split('=').first == name)
        return {Macro::defined, flag.contains('=') ? flag.split('=').second.str() : "1"};
  if (!has_definition && (name.starts_with("_") || name.contains("CUDA") || name.contains("GPU"))) return {};
  const bool may_be_set = llvm::any_of(files_with(name), [&](const std::string& path) {
    return !is_c_family(path) ||
           (!has_definition && llvm::any_of(file(path).directives(), [&](const SourceText::Directive& each) {
             return each.name == "define" && each.operand == name;
           }));
  });
  return {may_be_set ? Macro::unknown : Macro::undefined};
}

// Tries every way in which the unknown macros could be set.
Compiled ProjectText::holds(const SourceText& source, const SourceText::Directive& condition,
                            bool& is_doubtful) {
  if (condition.name == "else") return Compiled::always;
  const auto [begin, end] = condition.tokens;
  std::map<StringRef, Macro> macros;
  std::vector<StringRef> unknown;
  bool is_compared = false;
  for (size_t i = begin + 2; i < end; ++i) {
    if (!source.is_word(i) || source[i] == "defined" || macros.contains(source[i])) continue;
    const Macro& found = macros[source[i]] = macro(source, source[i], begin);
    const bool is_tested_for_existence =
        condition.name.ends_with("def") || llvm::is_contained({source[i - 1], source[i - 2]}, "defined");
    if (found.state != Macro::defined && !is_another_platform(source[i]) && names_a_version(source[i]) &&
        (!is_tested_for_existence || source.text({begin, end}).count(source[i]) > 1))
      is_doubtful = true;
    if (found.state != Macro::unknown) continue;
    unknown.push_back(source[i]);
    is_compared |=
        !is_tested_for_existence && i + 1 < end && !llvm::is_contained({"&&", "||", ")"}, source[i + 1]);
  }
  if (is_compared || unknown.size() > kMostUnknownMacros) return Compiled::perhaps;

  std::set<bool> answers;
  for (unsigned choice = 0; choice < 1U << unknown.size(); ++choice) {
    for (const auto& [index, name] : llvm::enumerate(unknown))
      macros[name].state = choice >> index & 1U ? Macro::defined : Macro::undefined;
    std::string expression = condition.name.ends_with("ndef") ? "!" : "";
    bool wants_existence = condition.name.ends_with("def");
    for (size_t i = begin + 2; i < end; ++i) {
      if (source[i] == "defined") {
        wants_existence = true;
      } else if (const auto found = macros.find(source[i]); found == macros.end()) {
        expression += source[i];
      } else {
        const bool is_defined = found->second.state == Macro::defined;
        expression += std::exchange(wants_existence, false) || !is_defined ? (is_defined ? "1" : "0")
                                                                           : found->second.value;
      }
    }
    const auto targets = catalog::targets_where(expression);
    if (!targets) return Compiled::perhaps;
    answers.insert(!targets->empty());
  }
  return answers.size() > 1 ? Compiled::perhaps : *answers.begin() ? Compiled::always : Compiled::never;
}

Compiled ProjectText::compiled_branch(const SourceText& source, size_t branch) {
  // A condition may ask about a macro that is defined under it.
  if (const auto [known, is_new] = branches_.try_emplace({&source, branch}, Compiled::perhaps); !is_new)
    return known->second;
  const auto condition_of = [&](size_t each) -> auto& {
    return source.directives()[source.branches()[each].directive];
  };
  bool is_doubtful = false;
  Compiled state = source.branches()[branch].is_include_guard
                       ? Compiled::always
                       : holds(source, condition_of(branch), is_doubtful);
  for (size_t earlier = source.branches()[branch].previous; earlier != kNone;
       earlier = source.branches()[earlier].previous) {
    const Compiled taken = holds(source, condition_of(earlier), is_doubtful);
    state = std::min(state, taken == Compiled::always  ? Compiled::never
                            : taken == Compiled::never ? Compiled::always
                                                       : taken);
  }
  return branches_[{&source, branch}] = is_doubtful ? Compiled::never : state;
}

Compiled ProjectText::compiled(const SourceText& source, size_t token) {
  Compiled state = Compiled::always;
  size_t depth = 0;
  for (size_t branch = source.tokens()[token].branch; branch != kNone && state != Compiled::never;
       branch = source.branches()[branch].parent)
    state = std::min(state,
                     ++depth > kMostNestedConditions ? Compiled::perhaps : compiled_branch(source, branch));
  return state;
}

bool ProjectText::declares(const SourceText& source, StringRef name) {
  const auto [known, is_new] = declared_.try_emplace({&source, name.str()});
  if (!is_new) return known->second;
  const auto has_declaration = [&](const SourceText* each) {
    return llvm::any_of(each->occurrences(name), [&](size_t i) {
      return is_declared_at(*each, i) && compiled(*each, i) != Compiled::never;
    });
  };
  return known->second = llvm::any_of(closure(source), has_declaration);
}

bool ProjectText::is_expanded(StringRef macro) {
  if (const auto [known, is_new] = expanded_.try_emplace(macro, false); !is_new) return known->second;
  for (const std::string& path : std::vector(files_with(macro))) {
    if (!is_c_family(path)) continue;
    const SourceText& source = file(path);
    for (const size_t i : source.occurrences(macro))
      if ((source.tokens()[i].directive == kNone ||
           (!source.macro_around(i).empty() && is_expanded(source.macro_around(i)))) &&
          compiled(source, i) != Compiled::never)
        return expanded_[macro] = true;
  }
  return false;
}

std::pair<std::string, std::optional<report::Edit>> ProjectText::support_header(
    StringRef name, const SourceText& source, llvm::ArrayRef<std::string> users) {
  StringRef folder = parent_path(source.path());
  for (const std::string& user : users)
    while (!base::is_within(user, folder)) folder = parent_path(folder);
  std::string path = base::absolute_path(name, folder);
  // An earlier run may have written it further up.
  for (StringRef above = parent_path(source.path()); !above.empty(); above = parent_path(above))
    if (project_.store.exists(base::absolute_path(name, above))) {
      path = base::absolute_path(name, above);
      break;
    }
  const std::string spelt = std::filesystem::path(path).lexically_relative(parent_path(source.path()).str());
  std::optional<report::Edit> creation;
  if (!project_.store.exists(path))
    creation = {.file = path, .text = support_text(name).str(), .creates = true};
  return {'"' + spelt + '"', creation};
}

std::vector<report::Edit> ProjectText::include_support(StringRef name, llvm::ArrayRef<Place> places,
                                                       llvm::ArrayRef<std::string> users) {
  std::set<report::Edit> edits;
  for (const auto& [source, token] : places) {
    const auto [header, creation] = support_header(name, *source, users);
    if (creation) edits.insert(*creation);
    if (!source->mentions(header)) edits.insert(source->include_before(token, header));
  }
  return {edits.begin(), edits.end()};
}

}  // namespace kernfit::rules
