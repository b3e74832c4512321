// Models of the programs that builds consult. None is ever run.

#include <llvm/ADT/STLExtras.h>
#include <llvm/Support/Path.h>

#include "base/error.h"
#include "base/files.h"
#include "builds/shell/shell.h"

namespace kernfit::builds::shell {
namespace {

namespace path = llvm::sys::path;
using Words = llvm::ArrayRef<Traced>;

Result line(const Traced& text) { return {text + "\n", true}; }
Result line(llvm::StringRef text) { return line(Traced(text)); }

Truth compare(llvm::StringRef left, llvm::StringRef relation, llvm::StringRef right) {
  if (relation == "=" || relation == "==") return matches_pattern(right, left);
  if (relation == "!=") return !matches_pattern(right, left);
  int64_t a = 0;
  int64_t b = 0;
  if (left.trim().getAsInteger(10, a) || right.trim().getAsInteger(10, b)) return std::nullopt;
  if (relation == "-eq" || relation == "-ne") return (a == b) == (relation == "-eq");
  if (relation == "-ge" || relation == ">=" || relation == "-lt" || relation == "<")
    return (a >= b) == (relation == "-ge" || relation == ">=");
  if (relation == "-le" || relation == "<=" || relation == "-gt" || relation == ">")
    return (a <= b) == (relation == "-le" || relation == "<=");
  return std::nullopt;
}

Truth test(Words words, llvm::StringRef directory, const Documents& documents) {
  constexpr size_t kMostWords = 100;
  if (words.size() > kMostWords) return std::nullopt;
  for (const auto& [spellings, join] :
       {std::pair(std::array{"-o", "||"}, &any), std::pair(std::array{"-a", "&&"}, &both)})
    for (size_t i = 1; i + 1 < words.size(); ++i)
      if (llvm::is_contained(spellings, words[i].str()))
        return join(test(words.take_front(i), directory, documents),
                    test(words.drop_front(i + 1), directory, documents));
  if (words.size() > 1 && words[0].str() == "!")
    return negated(test(words.drop_front(), directory, documents));
  if (!all_certain(words)) return std::nullopt;
  if (words.size() == 3) return compare(words[0].str(), words[1].str(), words[2].str());
  if (words.size() == 1 && words[0].str() == "-n") return std::nullopt;
  if (words.size() < 2) return !words.empty() && !words[0].empty();
  const llvm::StringRef option = words.size() == 2 ? words[0].str() : "";
  if (option == "-z" || option == "-n") return words[1].empty() == (option == "-z");
  // A file that is absent now may be made by the build.
  const bool asks_for_file = llvm::is_contained({"-e", "-f", "-d", "-r", "-x"}, option);
  return asks_for_file && documents.exists(base::absolute_path(words[1].str(), directory)) ? Truth(true)
                                                                                           : std::nullopt;
}

// find FOLDER... -name PATTERN [-or -name PATTERN]...
std::optional<Result> find(Words words, llvm::StringRef directory, const Documents& documents) {
  const Words folders =
      words.take_until([](const Traced& word) { return word.str().starts_with("-") || word.str() == "("; });
  Result result{.success = true};
  for (size_t i = folders.size(); i < words.size(); ++i) {
    if (llvm::is_contained({"-o", "-or", "-type", "f", "(", ")", "-print"}, words[i].str())) continue;
    if ((words[i].str() != "-name" && words[i].str() != "-iname") || i + 1 == words.size())
      return std::nullopt;
    ++i;
    for (const Traced& folder : folders) {
      const std::string start = base::absolute_path(folder.str(), directory);
      if (!base::is_within(start, path::parent_path(path::parent_path(directory)))) return std::nullopt;
      for (const std::string& file : documents.glob_below(start + "/" + words[i].str().str()))
        result.output += folder.str().rtrim('/').str() + file.substr(start.size()) + "\n";
    }
  }
  return result;
}

std::optional<Result> model_nvcc(Words words, const catalog::Platform& platform) {
  if (words.size() != 1 || (words[0].str() != "--version" && words[0].str() != "-V") || !platform.toolkit)
    return std::nullopt;
  return line(
      formatted("nvcc: NVIDIA (R) Cuda compiler driver\nCopyright (c) NVIDIA Corporation\nBuilt on\n"
                "Cuda compilation tools, release {0}.{1}, V{0}.{1}.50\nBuild cuda_{0}.{1}.r{0}.{1}/compiler",
                platform.toolkit->major, platform.toolkit->minor));
}

std::optional<Result> model_path_program(llvm::StringRef program, Words words, llvm::StringRef directory) {
  if (program == "pwd") return line(directory);
  if (words.empty() || !words.back().certain()) return std::nullopt;
  const llvm::StringRef last = words.back().str();
  if (program == "dirname") return line(path::has_parent_path(last) ? path::parent_path(last) : ".");
  if (program == "basename")
    return line(path::filename(words[0].str())
                    .drop_back(words.size() > 1 && words[0].str().ends_with(last)
                                   ? std::min(last.size(), path::filename(words[0].str()).size())
                                   : 0));
  if (program == "realpath" || program == "readlink") return line(base::absolute_path(last, directory));
  const bool looks_up = program == "which" || (program == "command" && words[0].str() == "-v");
  if (looks_up && path::filename(last) == "nvcc")
    return line(last.contains('/') ? last : llvm::StringRef(kAssumedNvcc));
  return std::nullopt;
}

}  // namespace

std::optional<Result> model_program(Words words, const Traced& input, llvm::StringRef directory,
                                    const Reading& reading) {
  const llvm::StringRef program = path::filename(words.consume_front().str());
  const llvm::StringRef first = words.empty() ? "" : words[0].str();
  if (program == "true" || program == "false") return Result{.success = program == "true"};
  if (program == "echo" && first == "-n") return Result{join(words.drop_front(), " "), true};
  if (program == "echo") return line(join(words.drop_front(first == "-e" ? 1 : 0), " "));
  if (program == "test") return Result{.success = test(words, directory, reading.documents)};
  if ((program == "[" || program == "[[") && !words.empty())
    return Result{.success = test(words.drop_back(), directory, reading.documents)};
  if (program == "uname" && (first.empty() || first == "-s")) return line("Linux");
  if (program == "uname" && (first == "-m" || first == "-p")) return line(host_processor());
  if (program == "uname" && first == "-o") return line("GNU/Linux");
  if (program == "getconf" && first == "LONG_BIT") return line("64");
  if (program == "nvcc") return model_nvcc(words, reading.platform);
  if (program == "find") return find(words, directory, reading.documents);
  if (program == "ls" && !words.empty() && llvm::all_of(words, [](const Traced& word) {
        return word.str().ends_with(".cu") && !word.str().contains('*');
      }))
    return line(join(words, "\n"));
  if (program == "expr" && words.size() == 3)
    if (const Truth truth = first.empty() || !all_certain(words)
                                ? std::nullopt
                                : compare(first, words[1].str(), words[2].str()))
      return line(*truth ? "1" : "0");
  if (!llvm::is_contained(
          {"tr", "cut", "sed", "grep", "egrep", "awk", "head", "tail", "sort", "uniq", "xargs"}, program))
    return model_path_program(program, words, directory);
  if (!input.certain()) return Result{(input + join(words, " ")).as_unknown()};
  std::optional<Traced> output = all_certain(words) ? apply_filter(program, words, input) : std::nullopt;
  if (!output) return std::nullopt;
  const bool success = !program.ends_with("grep") || !output->empty();
  return Result{std::move(*output), success};
}

}  // namespace kernfit::builds::shell
