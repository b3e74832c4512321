#include "builds/shell/dockerfile.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/Path.h>
#include <re2/re2.h>

#include "base/files.h"

namespace kernfit::builds::shell {
namespace {

// The instructions, each on one line, but for the body of a here-document.
std::vector<Traced> split_instructions(const Document& dockerfile) {
  const FileSpan all = whole(dockerfile);
  std::vector<Traced> instructions;
  bool continued = false;
  llvm::StringRef delimiter;
  for (const llvm::StringRef raw : llvm::split(all.text(), '\n')) {
    llvm::StringRef line = raw.rtrim();
    if (line.empty() || line.ltrim().starts_with("#")) continue;
    if (!delimiter.empty()) {
      if (line.trim() == delimiter)
        delimiter = {};
      else
        (instructions.back() += "\n") += Traced(all.slice(line));
      continue;
    }
    if (!continued) instructions.emplace_back();
    continued = line.consume_back("\\");
    if (const auto [head, tail] = line.split("<<");
        !continued && !tail.empty() && tail.find_first_of("<)") == llvm::StringRef::npos) {
      delimiter = tail.ltrim("- ").split(' ').first.trim("'\"");
      line = head.trim().equals_insensitive("RUN") ? head : line.take_front(0);
    }
    instructions.back() += Traced(all.slice(line));
  }
  return instructions;
}

class Image {
 public:
  explicit Image(Shell& shell) : shell_(shell), context_(shell.directory()) {
    shell_.translate = [this](llvm::StringRef path) { return on_this_machine(path); };
  }
  ~Image() { shell_.translate = nullptr; }
  Image(const Image&) = delete;
  Image& operator=(const Image&) = delete;

  void apply(const Traced& instruction) {
    const llvm::StringRef keyword = instruction.str().take_until(llvm::isSpace);
    const std::string name = keyword.upper();
    Traced rest = instruction.substr(keyword.size()).trim();
    while (rest.str().starts_with("--")) {
      if (rest.str().starts_with("--from")) return;
      rest = rest.substr(rest.str().find_first_of(kSpaces)).trim();
    }
    if (name == "ARG" || name == "ENV") define(rest, name == "ENV");
    if (name == "WORKDIR") folder_ = base::absolute_path(shell_.expand_word(rest).str(), folder_);
    if (name == "COPY" || name == "ADD") copy(shell_.expand_word(rest).split(" \t,[]"));
    if (name == "RUN") run(rest);
  }

 private:
  // A folder that nothing was copied to is taken to hold the project, by a mount or a clone.
  std::string on_this_machine(llvm::StringRef path) const {
    if (base::is_within(path, context_)) return path.str();
    for (const auto& [inside, outside] : llvm::reverse(copies_))
      if (base::is_within(path, inside))
        return base::absolute_path(outside + "/" + path.substr(inside.size()).str());
    return base::is_within(path, folder_) && folder_ != "/" ? context_ + path.substr(folder_.size()).str()
                                                            : path.str();
  }

  void define(const Traced& text, bool is_environment) {
    const size_t name_end = text.str().find_first_of("= \t");
    if (name_end == llvm::StringRef::npos) return;
    if (text.str()[name_end] != '=') {
      if (is_environment)
        shell_.variables.set(text.str().take_front(name_end),
                             shell_.expand_word(text.substr(name_end).trim()));
      return;
    }
    for (const Traced& pair : split_words(text))
      if (const size_t equals = pair.str().find('='); equals != llvm::StringRef::npos)
        shell_.variables.set(pair.str().take_front(equals), shell_.expand_word(pair.substr(equals + 1)));
  }

  void copy(llvm::ArrayRef<Traced> paths) {
    constexpr size_t kMostCopies = 1000;
    if (paths.size() < 2 || copies_.size() > kMostCopies) return;
    for (const Traced& source : paths.drop_back()) {
      const std::string outside = base::absolute_path(source.str(), context_);
      const bool is_file = llvm::sys::path::has_extension(outside) || source.str().contains('*');
      const std::string inside = base::absolute_path(paths.back().str(), folder_);
      const bool into_folder = is_file && !llvm::sys::path::has_extension(inside);
      if (!into_folder || llvm::StringRef(outside).ends_with(".cu"))
        copies_.emplace_back(inside, into_folder ? llvm::sys::path::parent_path(outside).str() : outside);
    }
  }

  void run(const Traced& command) {
    const bool exec_form =
        command.str().starts_with("[") && command.str().drop_front().ltrim().starts_with("\"");
    if (exec_form)
      for (const Traced& piece : command.split("\"")) record_literal(piece.origin(), '"', "\", \"");
    shell_.variables.run_aside([&] {
      shell_.variables.set("PWD",
                           Traced(folder_ == "/" && copies_.empty() ? context_ : on_this_machine(folder_)));
      shell_.run(exec_form ? command.trim("[] ").replaced("\",", Traced("\" ")) : command);
    });
  }

  Shell& shell_;
  std::string context_;
  std::string folder_ = "/";
  std::vector<std::pair<std::string, std::string>> copies_;
};

}  // namespace

std::optional<catalog::Version> toolkit_of_image(const Document& dockerfile) {
  static const RE2 kNamed(R"((?im)^\s*(?:FROM|ARG)\s.*?cuda(?:\w*=["']?|[:-]?)(\d{1,2})\.(\d))", RE2::Latin1);
  catalog::Version version;
  const llvm::StringRef text = dockerfile.text();
  if (!RE2::PartialMatch({text.data(), text.size()}, kNamed, &version.major, &version.minor))
    return std::nullopt;
  return version;
}

bool runs_a_build(const Document& dockerfile) {
  static const RE2 kCommand(
      R"((?:RUN|&&)[\s\\]+(?:make\b|cmake\s|python3? setup\.py|pip3? install (?:-\S+ )*\.))", RE2::Latin1);
  return RE2::PartialMatch({dockerfile.text().data(), dockerfile.text().size()}, kCommand);
}

void run_dockerfile(const Document& dockerfile, Shell& shell) {
  Image image(shell);
  for (const Traced& instruction : split_instructions(dockerfile)) image.apply(instruction.trim());
}

}  // namespace kernfit::builds::shell
