#include "check/trial/remedies.h"

#include <llvm/ADT/SetVector.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/Path.h>

#include <filesystem>

#include "base/error.h"
#include "base/files.h"
#include "base/shell_command.h"
#include "catalog/cures.h"
#include "rules/porting/source_text.h"

namespace kernfit::check::trial {
namespace {

namespace path = llvm::sys::path;
using llvm::StringRef;
using report::Fix, report::Safety;
using Errors = llvm::ArrayRef<Error>;

// A flag that makes today's compiler take what an older one took.
struct Leniency {
  llvm::StringLiteral flag;
  llvm::StringLiteral signs;  // in an error that it may cure, separated by "|"; empty for any
  enum { c, cxx, both } language;
  llvm::StringLiteral assumption = "the code meant what the older compiler made of it";
};

constexpr Leniency kLeniencies[] = {
    {"-Wno-error", "[-Werror", Leniency::both, "the new warnings show no real fault"},
    {"-Wno-narrowing", "[-Wnarrowing]", Leniency::cxx},
    {"-fpermissive",
     "[-fpermissive]|[-Wimplicit-|[-Wint-conversion]|[-Wincompatible-pointer|[-Wreturn-mismatch]|[-Wtemplate-"
     "body]",
     Leniency::both},
    {"-std=gnu17", "", Leniency::c},
    {"-std=gnu++17", "C++1|c++1|not a member of 'std'", Leniency::cxx, "the code is valid C++17"},
    {"-std=gnu++14", "", Leniency::cxx},
    {"-std=gnu++98", "", Leniency::cxx}};

// The library that defines the symbols which start so. The first row that fits decides.
constexpr std::pair<llvm::StringLiteral, llvm::StringLiteral> kLibraries[] = {{"cuda", "cudart"},
                                                                              {"__cuda", "cudart"},
                                                                              {"cublas", "cublas"},
                                                                              {"cufft", "cufft"},
                                                                              {"curand", "curand"},
                                                                              {"cusparse", "cusparse"},
                                                                              {"cusolver", "cusolver"},
                                                                              {"nvrtc", "nvrtc"},
                                                                              {"cu", "cuda"},
                                                                              {"_Z", "stdc++"},
                                                                              {"__cxa_", "stdc++"},
                                                                              {"__gxx_", "stdc++"},
                                                                              {"omp_", "gomp"},
                                                                              {"GOMP_", "gomp"},
                                                                              {"pthread_", "pthread"},
                                                                              {"dl", "dl"},
                                                                              {"clock_", "rt"},
                                                                              {"glut", "glut"},
                                                                              {"glu", "GLU"},
                                                                              {"gl", "GL"},
                                                                              {"", "m"}};

size_t count(Errors errors, Error::Kind kind) {
  return llvm::count_if(errors, [&](const Error& error) { return error.kind == kind; });
}

// A missing library hides all other errors.
bool is_better(Errors now, Errors before) {
  return !now.empty() && now.front().message.empty()
             ? false
             : std::pair(count(now, Error::Kind::missing_library), now.size()) <
                   std::pair(count(before, Error::Kind::missing_library), before.size());
}

// The name that "'x' is not a member of 'std'" and its like are about.
std::string undeclared_name(StringRef message) {
  const auto has = [&](StringRef words) { return message.contains(words); };
  const std::string name = message.split('\'').second.split('\'').first.str();
  for (const StringRef space : {"std", "thrust"})
    if (has("member of '" + space.str() + "'") || has("in namespace '" + space.str() + "'"))
      return space.str() + "::" + name;
  return has("declared") || has("does not name a type") || has("unknown type name") ||
                 has("implicit declaration")
             ? name
             : "";
}

class Search {
 public:
  Search(const Graph& graph, size_t index, Errors errors, const Attempt& attempt, const Surroundings& around)
      : graph_(graph),
        index_(index),
        node_(graph.nodes[index]),
        errors_(errors),
        attempt_(attempt),
        around_(around) {}

  std::optional<Fix> run() const {
    if (node_.kind == Node::Kind::link)
      return count(errors_, Error::Kind::defined_twice) ? flag_for_c() : libraries();
    if (errors_.back().kind == Error::Kind::missing_header) return header(errors_.back());
    if (node_.kind != Node::Kind::compile) return std::nullopt;
    if (std::optional<Fix> fix = source_edits()) return fix;
    return leniency();
  }

 private:
  static std::optional<Fix> likely(std::optional<report::Edit> edit, std::string description,
                                   StringRef assumption) {
    return edit ? std::optional(Fix{Safety::likely, "", std::move(description), {*edit}, assumption.str()})
                : std::nullopt;
  }
  static std::optional<report::Edit> flag_edit(const Node& node, StringRef flag) {
    return edit_at(node.step->options, (node.by_nvcc ? "-Xcompiler " : "") + flag.str());
  }
  bool is_in_project(StringRef file) const { return llvm::is_contained(around_.files, file); }

  // A folder of the toolkit by its usual name.
  static std::string usual(StringRef folder) {
    const std::string root = base::real_path("/usr/local/cuda");
    return folder.consume_front(root + "/") ? "/usr/local/cuda/" + folder.str() : folder.str();
  }

  std::optional<Fix> folder_for(const Error& error, const std::string& folder,
                                const std::string& written) const {
    const auto still_lacks_it = [&](const Error& other) { return other.message == error.message; };
    if (base::shell_word(written) != written ||
        llvm::any_of(attempt_.errors_with(index_, {{{index_, {"-I", folder}}}}), still_lacks_it))
      return std::nullopt;
    const bool is_for_cmake = node_.step->where.document->dialect() == flags::Dialect::cmake;
    const std::string start = !is_for_cmake              ? "-I"
                              : written.starts_with('/') ? ""
                                                         : "${CMAKE_CURRENT_SOURCE_DIR}/";
    return likely(edit_at(node_.step->folders, start + written), "look for headers in " + written,
                  "the header there is the one that was meant");
  }

  // Has the #include that failed name another header.
  std::optional<Fix> respelt(const Error& error, const std::string& name, Safety safety) const {
    if (!is_in_project(error.where.file) || name == error.subject) return std::nullopt;
    const rules::SourceText source(error.where.file, around_.store.read_or_empty(error.where.file));
    for (const rules::SourceText::Directive& include : source.directives())
      if (include.name == "include" && include.operand == error.subject) {
        report::Edit edit = source.insert(include.operand.data() - source.bytes().data(), name);
        edit.length = include.operand.size();
        return Fix{safety,
                   "",
                   "write " + name,
                   {edit},
                   safety == Safety::safe ? "" : "that is the header that was meant"};
      }
    return std::nullopt;
  }

  std::optional<Fix> header(const Error& error) const {
    const StringRef name = error.subject;
    const std::string meant = file_meant(name, path::parent_path(error.where.file), around_.files);
    if (StringRef folder = meant; folder.consume_back("/" + name.str()))
      return node_.is_partial
                 ? std::nullopt
                 : folder_for(error, folder.str(),
                              std::filesystem::path(folder.str()).lexically_relative(node_.step->directory));
    // Windows takes backslashes, and any letter case.
    std::string plain = name.str();
    std::ranges::replace(plain, '\\', '/');
    const StringRef below = StringRef(plain).substr(StringRef(plain).find_first_not_of("./"));
    if (StringRef(meant).ends_with_insensitive("/" + below.str())) {
      plain.replace(plain.size() - below.size(), below.size(), StringRef(meant).take_back(below.size()));
      if (std::optional<Fix> fix = respelt(error, plain, Safety::safe)) return fix;
    }
    // A path on its author's machine.
    if (plain.starts_with('/') || StringRef(plain).substr(1).starts_with(":/")) {
      const StringRef inner = StringRef(plain).rsplit("/include/").second;
      if (around_.toolkit && llvm::any_of(around_.toolkit->include_dirs, [&](const std::string& folder) {
            return llvm::sys::fs::is_regular_file(folder + "/" + inner);
          }))
        return respelt(error, inner.str(), Safety::likely);
      return meant.empty() ? std::nullopt
                           : respelt(error,
                                     std::filesystem::path(meant).lexically_relative(
                                         path::parent_path(error.where.file).str()),
                                     Safety::likely);
    }
    std::vector<std::string> folders =
        around_.toolkit ? around_.toolkit->include_dirs : std::vector<std::string>();
    llvm::append_range(folders,
                       std::array{"/usr/include/opencv4", "/usr/include/eigen3", "/usr/include/hdf5/serial"});
    for (const std::string& folder : folders)
      if (!node_.is_partial && llvm::sys::fs::exists(folder + "/" + name))
        return folder_for(error, folder, usual(folder));
    return std::nullopt;
  }

  // Includes the headers that others no longer include, and respells `pointer > 0`.
  std::optional<Fix> source_edits() const {
    std::map<std::string, rules::SourceText> sources;
    std::set<std::string> included;
    llvm::SetVector<std::string, std::vector<std::string>, std::set<std::string>> descriptions;
    std::set<report::Edit> edits;
    for (const Error& error : errors_) {
      if (!is_in_project(error.where.file)) continue;
      const rules::SourceText& source =
          sources
              .try_emplace(error.where.file, error.where.file, around_.store.read_or_empty(error.where.file))
              .first->second;
      const size_t token = source.token_at(error.where);
      if (token >= source.tokens().size()) continue;
      const std::string name = undeclared_name(error.message);
      const std::string header = "<" +
                                 (!error.subject.empty() ? error.subject
                                  : name.empty()         ? ""
                                                         : catalog::header_declaring(name).str()) +
                                 ">";
      // One for each file at a time, as they would go to the same place.
      if (header != "<>" && !source.bytes().contains(header) && included.insert(error.where.file).second) {
        edits.insert(source.include_before(token, header));
        descriptions.insert("#include " + header);
      } else if (StringRef(error.message).starts_with("ordered comparison of pointer with integer zero") &&
                 (source[token] == ">" || source[token] == "<=")) {
        edits.insert(source.replace({token, token + 1}, source[token] == ">" ? "!=" : "=="));
        descriptions.insert("compare the pointer for equality");
      }
    }
    if (edits.empty()) return std::nullopt;
    return Fix{Safety::safe, "", base::join_words(descriptions.getArrayRef()), {edits.begin(), edits.end()}};
  }

  // The fewest flags with which the file compiles.
  std::optional<Fix> leniency() const {
    std::vector<std::string> flags;
    std::vector<Error> errors = errors_;
    for (const auto& [flag, signs, language, assumption] : kLeniencies) {
      const auto has_sign = [&](const Error& error) {
        return llvm::any_of(llvm::split(signs, '|'),
                            [&](StringRef sign) { return StringRef(error.message).contains(sign); });
      };
      if (language == (node_.is_c ? Leniency::cxx : Leniency::c) || llvm::none_of(errors, has_sign)) continue;
      flags.push_back(flag.str());
      std::vector<Error> now = attempt_.errors_with(index_, {{{index_, flags}}});
      if (now.empty())
        return likely(flag_edit(node_, llvm::join(flags, node_.by_nvcc ? "," : " ")),
                      "compile with " + llvm::join(flags, " "), assumption);
      if (is_better(now, errors) && !flag.starts_with("-std"))
        errors = std::move(now);
      else
        flags.pop_back();
    }
    return std::nullopt;
  }

  // A flag for all C files of a link: GCC 10 stopped merging variables of one name, and GCC 5 changed
  // `inline`.
  std::optional<Fix> flag_for_c() const {
    for (const char* flag : {"-fcommon", "-fgnu89-inline"}) {
      if (flag == StringRef("-fcommon") && !count(errors_, Error::Kind::defined_twice)) continue;
      Change change{.optimises = true};
      std::set<report::Edit> edits;
      for (const size_t index : attempt_.closure(index_))
        if (const Node& node = graph_.nodes[index]; node.kind == Node::Kind::compile && node.is_c)
          if (const std::optional<report::Edit> edit = flag_edit(node, flag)) {
            change.options[index] = {flag};
            edits.insert(*edit);
          }
      if (!edits.empty() && is_better(attempt_.errors_with(index_, change), errors_))
        return Fix{Safety::likely,
                   "",
                   formatted("compile C with {0}, as GCC once did", flag),
                   {edits.begin(), edits.end()},
                   "the code meant what the older compiler made of it"};
    }
    return std::nullopt;
  }

  std::vector<std::string> candidates(Errors errors) const {
    std::vector<std::string> words;
    const std::vector<std::string> folders =
        around_.toolkit ? machine::library_dirs(*around_.toolkit) : std::vector<std::string>();
    if (count(errors, Error::Kind::missing_library)) {
      for (const std::string& folder : folders) words.push_back("-L" + usual(folder));
      return words;
    }
    // A library counts only after the objects that use it.
    for (const Node::Argument& argument : node_.arguments)
      if (argument.text.starts_with("-l")) words.push_back(argument.text);
    for (const Error& error : errors)
      if (error.kind == Error::Kind::undefined)
        words.push_back("-l" + llvm::find_if(kLibraries, [&](const auto& row) {
                                 return error.subject.starts_with(row.first);
                               })->second.str());
    if (llvm::any_of(errors, [](const Error& error) { return StringRef(error.message).contains("-fPI"); }))
      words.emplace_back("-no-pie");
    return words;
  }

  std::optional<Fix> libraries() const {
    std::vector<std::string> added;
    std::vector<Error> errors = errors_;
    std::set<std::string> tried;
    while (!errors.empty()) {
      const std::vector<std::string> all = candidates(errors);
      const auto next =
          llvm::find_if(all, [&](const std::string& word) { return tried.insert(word).second; });
      if (next == all.end()) break;
      std::vector<std::string> more = added;
      more.push_back(*next);
      std::vector<Error> now = attempt_.errors_with(index_, {{{index_, more}}});
      // A library of the toolkit needs its folder too.
      for (const std::string& folder : candidates(now))
        if (count(now, Error::Kind::missing_library) && next->starts_with("-l")) {
          std::vector<std::string> with_folder = added;
          llvm::append_range(with_folder, std::array{folder, *next});
          now = attempt_.errors_with(index_, {{{index_, more = with_folder}}});
        }
      if (!is_better(now, errors)) continue;
      added = std::move(more);
      errors = std::move(now);
    }
    if (added.empty()) return count(errors_, Error::Kind::undefined) ? flag_for_c() : std::nullopt;
    return node_.is_partial ? std::nullopt
                            : likely(edit_at(node_.step->libraries, llvm::join(added, " ")),
                                     "end the link with " + llvm::join(added, " "),
                                     "every system that it is built on has the same libraries");
  }

  const Graph& graph_;
  size_t index_;
  const Node& node_;
  Errors errors_;
  const Attempt& attempt_;
  const Surroundings& around_;
};

}  // namespace

std::optional<Fix> find_remedy(const Graph& graph, size_t node, Errors errors, const Attempt& attempt,
                               const Surroundings& surroundings) {
  return Search(graph, node, errors, attempt, surroundings).run();
}

}  // namespace kernfit::check::trial
