#include "builds/discovery.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringSet.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/Path.h>

#include "base/error.h"
#include "base/files.h"
#include "base/walk.h"
#include "builds/database.h"
#include "embedded/lexer.h"

namespace kernfit::builds {
namespace {

namespace fs = llvm::sys::fs;
namespace path = llvm::sys::path;

constexpr llvm::StringLiteral kCacheName = "CMakeCache.txt";

std::vector<std::string>* list_for(BuildFiles& found, llvm::StringRef file) {
  const llvm::StringRef name = path::filename(file);
  const auto ends_with = [&](llvm::StringRef end) { return name.ends_with_insensitive(end); };
  if (name == "CMakeLists.txt") return &found.cmake_lists;
  if (name == "Makefile" || name == "makefile" || name == "GNUmakefile") return &found.makefiles;
  if (ends_with(".vcxproj")) return &found.vcxproj;
  if (ends_with(".vcproj")) return &found.vcproj;
  if (name == ".cproject") return &found.eclipse;
  if (name == "setup.py") return &found.setup_scripts;
  if (llvm::is_contained(
          {"meson.build", "BUILD.bazel", "WORKSPACE", "MODULE.bazel", "SConstruct", "Makefile.am",
           "Makefile.in", "xmake.lua", "premake4.lua", "premake5.lua", "wscript", "build.rs", "BUCK"},
          name) ||
      name.ends_with(".pro"))
    return &found.unread;
  if (name.starts_with_insensitive("makefile.") || name.starts_with_insensitive("makefile_") ||
      name.starts_with_insensitive("makefile-"))
    return ends_with(".win") || ends_with(".bak") || ends_with(".old") || ends_with(".orig")
               ? nullptr
               : &found.other_makefiles;
  if (ends_with(".sh") || ends_with(".bash") || is_dockerfile(name)) return &found.scripts;
  return nullptr;
}

class Finder {
 public:
  explicit Finder(const base::FileStore& store) : store_(store) {}

  void add(llvm::StringRef file) {
    std::vector<std::string>* list = list_for(found_, file);
    if (!list && file.ends_with(".py") && seen_.insert(file).second && builds_extension(file))
      found_.setup_scripts.push_back(file.str());
    if (list && list != &found_.scripts) found_.folders.insert(path::parent_path(file));
    if (list && seen_.insert(file).second) list->push_back(file.str());
    // Eclipse's project file is hidden, so a walk may have passed over it.
    if (file.ends_with(".cu")) add_hidden_above(path::parent_path(file));
  }

  void add_above(llvm::StringRef root) {
    llvm::StringRef directory = fs::is_directory(root) ? root : path::parent_path(root);
    while (!directory.empty() && seen_.insert(directory).second) {
      const std::vector<std::string> entries = base::list_directory(directory);
      bool is_top = false;
      for (const std::string& entry : entries) {
        const llvm::StringRef name = path::filename(entry);
        is_top |= name == ".git" || name == ".hg";
        if (!llvm::StringRef(entry).ends_with(".cu")) add(entry);
        if (name.starts_with_insensitive("build") || name.starts_with("cmake-build") || name == "_build" ||
            name == "out")
          build_folders_.push_back(entry);
      }
      plain_folders_.push_back(directory.str());
      directory = path::parent_path(directory);
      if (is_top || base::holds_many_projects(directory)) break;
    }
  }

  // Whether the folder holds a database or a cache.
  bool add_configured(const std::string& directory) {
    const std::string database = directory + "/" + kDatabaseName.str();
    const std::string cache = directory + "/" + kCacheName.str();
    const bool has_database = fs::exists(database);
    const bool has_cache = fs::exists(cache);
    if (has_database) {
      add_database(database);
      found_.folders.insert(llvm::is_contained(plain_folders_, directory) ? directory
                                                                          : path::parent_path(directory));
    }
    if (has_cache) found_.cmake_caches.push_back(cache);
    return has_database || has_cache;
  }

  void add_database(llvm::StringRef file) {
    std::string real = base::real_path(file);
    if (seen_.insert(real).second) found_.databases.push_back(std::move(real));
  }

  // Presets put each configuration in a folder of its own below build/ or out/build/.
  void find_configured() {
    for (const std::string& directory : plain_folders_) add_configured(directory);
    for (const std::string& directory : build_folders_) {
      // The projects that CMake generates there are usually ignored by the repository.
      for (const std::string& file : base::list_directory(directory))
        if (llvm::StringRef(file).ends_with("proj")) add(file);
      if (add_configured(directory)) continue;
      for (const std::string& inner :
           base::list_directory(directory.ends_with("/out") ? directory + "/build" : directory))
        add_configured(inner);
    }
  }

  BuildFiles finish() {
    for (auto* list :
         {&found_.cmake_lists, &found_.makefiles, &found_.other_makefiles, &found_.vcxproj, &found_.vcproj,
          &found_.eclipse, &found_.setup_scripts, &found_.scripts, &found_.unread})
      llvm::sort(*list, [](llvm::StringRef a, llvm::StringRef b) {
        return std::pair(a.count('/'), a) < std::pair(b.count('/'), b);
      });
    return std::move(found_);
  }

 private:
  void add_hidden_above(llvm::StringRef directory) {
    for (; !directory.empty() && !seen_.contains(directory) && probed_.insert(directory).second;
         directory = path::parent_path(directory))
      if (const std::string file = directory.str() + "/.cproject"; fs::exists(file)) add(file);
  }

  bool builds_extension(llvm::StringRef file) const {
    const std::string text = store_.read_or_empty(file);
    const auto has = [&](llvm::StringRef word) {
      return embedded::find_fast(text, word) != llvm::StringRef::npos;
    };
    return has("cpp_extension") &&
           (has("load(") || has("load_inline(") || has("load as ") || has("CUDAExtension("));
  }

  const base::FileStore& store_;
  BuildFiles found_;
  llvm::StringSet<> seen_;
  llvm::StringSet<> probed_;
  std::vector<std::string> plain_folders_;
  std::vector<std::string> build_folders_;
};

}  // namespace

bool is_dockerfile(llvm::StringRef file) {
  const llvm::StringRef name = path::filename(file);
  return name.starts_with_insensitive("dockerfile") || name.ends_with_insensitive(".dockerfile") ||
         name == "Containerfile";
}

llvm::Expected<BuildFiles> find_build_files(const BuildQuery& query) {
  Finder finder(query.store);
  for (const std::string& root : query.roots) finder.add_above(base::real_path(root));
  for (const std::string& file : query.files) finder.add(file);
  if (query.traces) return finder.finish();
  if (query.build_dir.empty()) {
    finder.find_configured();
  } else if (fs::is_regular_file(query.build_dir)) {
    finder.add_database(query.build_dir);
  } else if (!finder.add_configured(base::real_path(query.build_dir))) {
    return failure("{0}: {1}", base::display_path(query.build_dir),
                   fs::exists(query.build_dir)
                       ? "holds no compile_commands.json; configure with -DCMAKE_EXPORT_COMPILE_COMMANDS=ON"
                       : "no such build folder");
  }
  return finder.finish();
}

}  // namespace kernfit::builds
