#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/Path.h>

#include <filesystem>

#include "base/files.h"
#include "builds/cmake/commands.h"

namespace kernfit::builds::cmake {
namespace {

namespace path = llvm::sys::path;

std::string relative_to(llvm::StringRef file, llvm::StringRef base) {
  return std::filesystem::path(file.str()).lexically_relative(base::absolute_path(base)).native();
}

// Searching the machine's folders is slow, and finds none of the project's files.
bool is_near_project(const Interpreter& cmake, const Traced& pattern) {
  const llvm::StringRef top = cmake.model.directories.front().source;
  const llvm::StringRef outer = path::parent_path(path::parent_path(top));
  return base::is_within(cmake.absolute(pattern.assumed()).str(), outer.size() > 1 ? outer : top);
}

Traced glob(Interpreter& cmake, Arguments arguments, bool recurse) {
  const Documents& documents = cmake.reading.documents;
  llvm::StringRef base;
  std::vector<Traced> found;
  while (!arguments.empty()) {
    const Traced& word = arguments.consume_front();
    if ((word.str() == "RELATIVE" || word.str() == "LIST_DIRECTORIES") && !arguments.empty()) {
      const llvm::StringRef value = arguments.consume_front().str();
      if (word.str() == "RELATIVE") base = value;
    } else if (!word.assumed().certain() || (recurse && !is_near_project(cmake, word))) {
      found.push_back(cmake.mark(Traced::kBenign));
    } else if (word.str() != "CONFIGURE_DEPENDS" && word.str() != "FOLLOW_SYMLINKS" &&
               cmake.budget.spend(10'000)) {
      const Traced pattern = cmake.absolute(word.assumed());
      for (const std::string& file :
           recurse ? documents.glob_below(pattern.str()) : documents.glob(pattern.str()))
        if (cmake.budget.spend(file.size()))
          found.emplace_back(base.empty() ? file : relative_to(file, base));
    }
  }
  return join(found, ";");
}

// A line of a template with @NAME@ and, unless `at_only`, ${NAME} replaced. A value that is not known is 0.
std::string substituted(Interpreter& cmake, llvm::StringRef line, bool at_only) {
  std::string result;
  while (!line.empty()) {
    const bool braces = !at_only && line.starts_with("${");
    const size_t start = braces ? 2 : 1;
    const llvm::StringRef name =
        braces || line.starts_with("@") ? line.substr(start).take_while(base::is_word_byte) : "";
    if (name.empty() || !line.substr(start + name.size()).starts_with(braces ? "}" : "@")) {
      result += line.front();
      line = line.drop_front();
      continue;
    }
    const Traced value = cmake.get(name);
    result += value.certain() ? value.str() : "0";
    line = line.substr(start + name.size() + 1);
  }
  return result;
}

std::string configured_line(Interpreter& cmake, llvm::StringRef line, bool at_only) {
  llvm::StringRef rest = line.ltrim();
  rest = rest.consume_front("#") ? rest.ltrim() : "";
  if (!rest.consume_front("cmakedefine")) return substituted(cmake, line, at_only);
  const bool as_number = rest.consume_front("01");
  const llvm::StringRef name = rest.ltrim().take_while(base::is_word_byte);
  const Traced value = cmake.get(name);
  const bool is_on = value.certain() && !is_false_constant(value.str());
  if (as_number) return ("#define " + name + (is_on ? " 1" : " 0")).str();
  return is_on ? "#define" + substituted(cmake, rest, at_only) : "";
}

// The file of a module that the project brings along.
const Document* find_module(Interpreter& cmake, llvm::StringRef name) {
  for (const Traced& folder : split_list(cmake.get("CMAKE_MODULE_PATH")))
    if (const Document* module = cmake.reading.open(
            cmake.absolute(folder.assumed() + "/" + name + ".cmake").str(), Dialect::cmake))
      return module;
  return nullptr;
}

}  // namespace

void run_file(Interpreter& cmake, Arguments arguments) {
  const llvm::StringRef verb = arguments.consume_front().str();
  const auto set = [&](size_t index, Traced value) {
    if (index < arguments.size()) cmake.variables.set(arguments[index].str(), std::move(value));
  };
  if (verb == "GLOB" || verb == "GLOB_RECURSE")
    return set(0, glob(cmake, arguments.drop_front(), verb != "GLOB"));
  if (verb == "RELATIVE_PATH" && arguments.size() == 3)
    return set(0, Traced(relative_to(arguments[2].str(), arguments[1].str())));
  if (verb == "TO_CMAKE_PATH" || verb == "TO_NATIVE_PATH") return set(1, arguments[0]);
  if (verb == "REAL_PATH") return set(1, cmake.absolute(arguments[0]));
  if (verb == "READ" || verb == "STRINGS" || verb == "SIZE") return set(1, cmake.mark(Traced::kUnknown));
}

void run_configure_file(Interpreter& cmake, Arguments arguments) {
  const llvm::StringRef extension = path::extension(arguments[1].str());
  if (!all_certain(arguments.take_front(2)) ||
      !llvm::is_contained({".h", ".hh", ".hpp", ".hxx", ".cuh", ".inc", ".inl"}, extension))
    return;
  const Document* input = cmake.reading.documents.find(cmake.absolute(arguments[0]).str());
  if (!input || !cmake.budget.spend(10 * input->text().size())) return;
  GeneratedHeader header{base::absolute_path(arguments[1].str(), cmake.directory().binary)};
  const bool copies = has_word(arguments, "COPYONLY");
  for (const llvm::StringRef line : llvm::split(whole(*input).text(), '\n'))
    header.text += (copies ? line.str() : configured_line(cmake, line, has_word(arguments, "@ONLY"))) + "\n";
  cmake.reading.trace(Traced(header.text));
  if (cmake.reading.documents.exists(header.path)) return;
  llvm::erase_if(cmake.model.generated_headers,
                 [&](const GeneratedHeader& earlier) { return earlier.path == header.path; });
  cmake.model.generated_headers.push_back(std::move(header));
}

void run_get_filename_component(Interpreter& cmake, Arguments arguments) {
  const Traced& file = arguments[1];
  const llvm::StringRef part = arguments[2].str();
  const llvm::StringRef name = file.str().substr(file.str().rfind('/') + 1);
  Traced result = cmake.mark(Traced::kBenign);
  if (part == "DIRECTORY" || part == "PATH") result = Traced(path::parent_path(file.str()));
  if (part == "NAME") result = Traced(name);
  if (part == "NAME_WE") result = Traced(name.split('.').first);
  if (part == "NAME_WLE") result = Traced(path::stem(name));
  if (part == "EXT") result = Traced(name.substr(name.find('.')));
  if (part == "LAST_EXT") result = Traced(path::extension(name));
  if (part == "ABSOLUTE" || part == "REALPATH") {
    const Arguments base = after(arguments, "BASE_DIR");
    result = cmake.absolute(base.empty() || file.str().starts_with("/") ? file : base[0] + "/" + file);
  }
  cmake.variables.set(arguments[0].str(),
                      file.assumed().certain() ? std::move(result) : cmake.mark(Traced::kBenign));
}

void run_aux_source_directory(Interpreter& cmake, Arguments arguments) {
  for (const char* extension : {".c", ".cc", ".cpp", ".cxx", ".cu"})
    cmake.variables.append(arguments[1].str(),
                           glob(cmake, arguments[0] + "/*" + extension, /*recurse=*/false), ";");
}

void run_include(Interpreter& cmake, Arguments arguments) {
  const Traced file = arguments[0].assumed();
  const llvm::StringRef name = file.str();
  const llvm::StringRef stem = path::stem(name);
  if (stem == "FindCUDA") return run_find_package(cmake, Traced("CUDA"));
  if (stem == "select_compute_arch") return;
  const Document* document = find_module(cmake, name);
  if (!document && file.certain() && !cmake.reading.documents.is_directory(cmake.absolute(file).str()))
    document = cmake.reading.open(cmake.absolute(file).str(), Dialect::cmake);
  if (document) return cmake.include(*document);
  if (name == "CTest") set_cache(cmake, "BUILD_TESTING", Traced("ON"), /*force=*/false);
  // CMake's own modules have capitalised names, and none of them sets targets.
  const bool is_standard =
      !name.empty() && llvm::isUpper(name.front()) && name.find_first_of("/.") == llvm::StringRef::npos;
  if (!is_standard && !has_word(arguments, "OPTIONAL")) cmake.model.gaps.skipped_at = cmake.command().range;
}

void run_add_subdirectory(Interpreter& cmake, Arguments arguments) {
  const bool several = cmake.command().name == "subdirs";
  for (const Traced& folder : arguments.take_front(several ? arguments.size() : 1)) {
    const Traced source = cmake.absolute(folder.assumed());
    if (!source.certain()) {
      cmake.model.has_outside_projects = true;
      continue;
    }
    // Unless it is named, the binary folder has the same place in its tree as the source folder.
    llvm::StringRef binary = source.str();
    if (!several && arguments.size() > 1 && arguments[1].certain() &&
        !llvm::is_contained({"EXCLUDE_FROM_ALL", "SYSTEM"}, arguments[1].str()))
      binary = arguments[1].str();
    else if (!binary.consume_front(cmake.directory().source + "/"))
      binary = path::filename(binary);
    cmake.add_subdirectory(source.str().str(), base::absolute_path(binary, cmake.directory().binary));
  }
}

}  // namespace kernfit::builds::cmake
