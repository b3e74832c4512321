#include "check/surroundings.h"

#include <llvm/Support/FileSystem.h>
#include <llvm/Support/Path.h>
#include <llvm/Support/xxhash.h>

#include "base/files.h"
#include "base/text.h"
#include "embedded/kernels.h"
#include "embedded/opencl.h"
#include "embedded/programs.h"

namespace kernfit::check {
namespace {

using llvm::StringRef;
namespace fs = llvm::sys::fs;

bool is_source(StringRef path) {
  return embedded::host_language(path) || embedded::opencl::is_kernel_file(path);
}

// A key is a name that is defined, this, or "enable " and an extension.
constexpr llvm::StringLiteral kVersionOption = "-cl-std=";

// The names that a text could define for a program: by -D, #define or a string of just that name, or by a
// declaration that starts at the left margin of a line or of a string.
void for_each_name(StringRef text, llvm::function_ref<void(StringRef)> visit) {
  size_t margin = 0;
  bool in_declaration = true;  // no "(", "=" or "/" stands between the margin and here
  for (size_t at = 0; at < text.size();) {
    const char c = text[at];
    if (!base::is_word_byte(c)) {
      ++at;
      if (c == '\n' || c == '"') margin = at, in_declaration = true;
      if (c == '(' || c == '=' || c == '/') in_declaration = false;
      continue;
    }
    const StringRef before = text.take_front(at);
    const StringRef word = text.substr(at).take_while(base::is_word_byte);
    const StringRef after = text.substr(at + word.size());
    const bool at_margin =
        at == margin ? after.starts_with("(") : base::is_word_byte(text[margin]) || text[margin] == '}';
    const bool is_quoted =
        (before.ends_with("\"") || before.ends_with("'")) && after.starts_with(before.take_back());
    const StringRef lead = before.rtrim(" \t");
    if ((at_margin && in_declaration) || is_quoted || lead.ends_with("-D") || lead.ends_with("define"))
      visit(word);
    if (before.ends_with("-") && word.starts_with("D")) visit(word.drop_front());
    at += word.size();
  }
}

void for_each_key(StringRef text, bool is_host, llvm::function_ref<void(StringRef)> visit) {
  for_each_name(text, visit);
  if (is_host && text.contains(kVersionOption)) visit(kVersionOption);
  // The pragma of a file with kernels serves those kernels. One in a file without any is a preamble's.
  if (!text.contains("EXTENSION") || !embedded::opencl::find_kernels(text).empty()) return;
  for (const StringRef line : llvm::split(text, '\n'))
    for (const StringRef rest : llvm::drop_begin(llvm::split(line, "EXTENSION")))
      if (const StringRef extension = rest.ltrim().take_while(base::is_word_byte);
          !extension.empty() && embedded::opencl::enables_extension(line, extension))
        visit("enable " + extension.str());
}

// DenseMap reserves the two highest values.
uint64_t hash_of(StringRef key) { return llvm::xxh3_64bits(key) >> 1; }

}  // namespace

std::vector<std::string> sources_in(StringRef directory) {
  std::vector<std::string> files;
  std::error_code error;
  for (fs::directory_iterator entry(directory, error), end; !error && entry != end; entry.increment(error))
    if (entry->type() == fs::file_type::regular_file && is_source(entry->path()))
      files.push_back(entry->path());
  llvm::sort(files);
  return files;
}

SupplyIndex::Supplier& SupplyIndex::read(const std::string& path) {
  const auto [entry, is_new] = files_.try_emplace(path);
  Supplier& file = entry->second;
  if (!is_new) return file;
  const std::string text = store_.read_or_empty(path);
  file = {path, base::content_hash(text)};
  for_each_key(text, embedded::host_language(path).has_value(), [&](StringRef key) {
    auto& suppliers = suppliers_[hash_of(key)];
    if (suppliers.empty() || suppliers.back() != &file) suppliers.push_back(&file);
  });
  return file;
}

bool SupplyIndex::read_next_project_file() {
  if (!unread_) unread_ = list_project_();
  if (unread_->empty()) return false;
  if (is_source(unread_->back())) read(unread_->back()).in_project = true;
  unread_->pop_back();
  return true;
}

void SupplyIndex::read_project() {
  while (read_next_project_file()) continue;
}

void SupplyIndex::read_folder_of(StringRef file) {
  if (const StringRef folder = llvm::sys::path::parent_path(file); folders_.insert(folder).second)
    for (const std::string& path : sources_in(folder)) read(path);
}

const SupplyIndex::Supplier* SupplyIndex::find(StringRef key, StringRef asking) {
  read_folder_of(asking);
  const uint64_t hash = hash_of(key);
  const StringRef folder = llvm::sys::path::parent_path(asking);
  do {
    for (const Supplier* file : suppliers_[hash])
      if (file->path != asking && (file->in_project || llvm::sys::path::parent_path(file->path) == folder))
        return file;
  } while (read_next_project_file());
  return nullptr;
}

void Surroundings::add_own_strings(StringRef strings) {
  for_each_key(strings, /*is_host=*/true, [&](StringRef key) { own_.insert(key); });
}

bool Surroundings::supplies(StringRef key) {
  if (own_.contains(key)) return true;
  if (const SupplyIndex::Supplier* file = index_.find(key, file_)) {
    base::merge(inputs_, {{file->path, {base::Input::Kind::content, file->hash}}});
    return true;
  }
  // Any new file could change this answer. No path lies below a file, so the result is never served again.
  inputs_[file_ + "/surroundings"] = {base::Input::Kind::present};
  return false;
}

bool Surroundings::defines(StringRef name) { return supplies(name); }

bool Surroundings::sets_version() { return supplies(kVersionOption); }

bool Surroundings::enables(StringRef extension) { return supplies("enable " + extension.str()); }

}  // namespace kernfit::check
