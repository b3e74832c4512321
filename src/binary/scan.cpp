#include "binary/scan.h"

#include <llvm/Support/FileSystem.h>

#include <filesystem>
#include <set>

#include "binary/archive.h"
#include "binary/object.h"

namespace kernfit::binary {
namespace {

namespace fs = std::filesystem;

bool ends_with_any(llvm::StringRef name, std::initializer_list<llvm::StringRef> endings) {
  return llvm::any_of(endings, [&](llvm::StringRef ending) { return name.ends_with_insensitive(ending); });
}

// CuPy's cache puts a checksum before a cubin, and Numba's wraps one in a pickle.
bool may_wrap_device_code(llvm::StringRef name) {
  return ends_with_any(name, {".cubin", ".fatbin", ".ptx", ".nbc"});
}

// Other compressed files are data. Python packages ship some that are broken on purpose, for their tests.
bool is_package_or_binary(llvm::StringRef name) {
  for (const char* compression : {".gz", ".bz2", ".xz", ".zst", ".lz4"}) name.consume_back(compression);
  return may_wrap_device_code(name) || name.contains(".so.") ||
         ends_with_any(name, {".whl", ".conda", ".zip", ".tar", ".tgz", ".egg", ".jar", ".nupkg", ".so", ".a",
                              ".o", ".dll", ".pyd", ".exe"});
}

struct Source {
  std::string name;
  bool is_named = false;
  int depth = 0;
};

void visit_problem(const Source& source, llvm::Error error, BinaryVisitor visit) {
  visit({.name = source.name, .is_named = source.is_named, .problems = {toString(std::move(error))}});
}

class Scanner {
 public:
  Scanner(const Request& request, UnpackBudget budget, BinaryVisitor visit)
      : request_(request), budget_(budget), visit_(visit) {}

  void scan(Input& input, const Source& source) {
    const Format format = identify(input);
    if (format == Format::archive || format == Format::ar) {
      if (source.depth == kMaxArchiveDepth)
        return visit_problem(source, failure("archives nest deeper than the limit of {0}", kMaxArchiveDepth),
                             visit_);
      if (format == Format::archive) return scan_archive(input, source);
    }
    const bool matters = source.is_named || is_package_or_binary(source.name);
    if (!input.error().empty() && (matters || format != Format::unknown))
      return visit_problem(source, input.cut_short(""), visit_);
    if (format == Format::unknown && !source.is_named && !may_wrap_device_code(source.name)) return;

    Binary binary{source.name, source.is_named};
    Collector collector(binary, request_, budget_);
    const size_t visits_before = visits_;
    if (format == Format::ar)
      scan_ar(input, source, collector);
    else
      read_object(input, format, collector);
    const bool is_blank = binary.containers.empty() && binary.problems.empty();
    if (is_blank && format == Format::unknown && source.is_named)
      binary.problems.emplace_back("not a binary, an archive or device code");
    if (is_blank && (!source.is_named || visits_ > visits_before)) return;
    ++visits_;
    visit_(binary);
  }

 private:
  static Source member_of(const Source& archive, llvm::StringRef name) {
    if (name.empty()) return {archive.name, archive.is_named, archive.depth + 1};
    name.consume_front("./");
    return {archive.name + "!" + name.take_front(kMaxNameBytes).str(), false, archive.depth + 1};
  }

  void scan_archive(Input& input, const Source& source) {
    llvm::Error error = read_archive(
        input, budget_, [&](llvm::StringRef name, Input& member) { scan(member, member_of(source, name)); });
    if (error && (source.is_named || is_package_or_binary(source.name)))
      visit_problem(source, std::move(error), visit_);
    else
      llvm::consumeError(std::move(error));
  }

  // The objects are parts of one library. The archives in a Debian package stand for themselves.
  void scan_ar(Input& input, const Source& source, Collector& collector) {
    llvm::Error error = read_ar(input, [&](llvm::StringRef name, Input& member) {
      const Format format = identify(member);
      if (format == Format::archive || format == Format::ar) return scan(member, member_of(source, name));
      if (format == Format::unknown || collector.is_full()) return;
      collector.enter_member(name);
      read_object(member, format, collector);
    });
    collector.enter_member("");
    collector.report(std::move(error));
  }

  const Request& request_;
  UnpackBudget budget_;
  BinaryVisitor visit_;
  size_t visits_ = 0;
};

void scan_file(const Source& source, const Request& request, BinaryVisitor visit) {
  auto input = Input::of_file(source.name);
  if (!input) return visit_problem(source, input.takeError(), visit);
  Scanner(request, UnpackBudget::for_file(*input->size()), visit).scan(*input, source);
}

struct Listing {
  std::vector<std::string> files;
  std::vector<std::string> links;
};

void list_folder(const fs::path& folder, Listing& listing, BinaryVisitor visit) {
  std::error_code error;
  std::vector<fs::path> folders;
  for (fs::directory_iterator entry(folder, error), end; !error && entry != end; entry.increment(error)) {
    std::error_code dangling;
    const bool is_link = entry->is_symlink(dangling);
    if (entry->is_regular_file(dangling))
      (is_link ? listing.links : listing.files).push_back(entry->path());
    else if (!is_link && entry->is_directory(dangling) && entry->path().filename() != ".git")
      folders.push_back(entry->path());
  }
  if (error) visit_problem({folder}, failure("cannot read: {0}", error.message()), visit);
  for (const fs::path& inner : folders) list_folder(inner, listing, visit);
}

}  // namespace

void scan_path(llvm::StringRef path, const Request& request, BinaryVisitor visit) {
  if (!llvm::sys::fs::is_directory(path)) return scan_file({path.str(), true}, request, visit);
  Listing listing;
  list_folder(path.str(), listing, visit);
  std::ranges::sort(listing.files);
  std::ranges::sort(listing.links);
  std::set<llvm::sys::fs::UniqueID> seen;
  for (const std::string& file : llvm::concat<std::string>(listing.files, listing.links)) {
    llvm::sys::fs::UniqueID identity;
    if (llvm::sys::fs::getUniqueID(file, identity) || seen.insert(identity).second)
      scan_file({file}, request, visit);
  }
}

void scan_input(Input& input, llvm::StringRef name, const Request& request, UnpackBudget budget,
                BinaryVisitor visit) {
  Scanner(request, budget, visit).scan(input, {name.str(), true});
}

}  // namespace kernfit::binary
