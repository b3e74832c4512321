#include "base/ignore.h"

#include <fnmatch.h>
#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/Path.h>

#include "base/files.h"
#include "base/text.h"

namespace kernfit::base {
namespace {

bool matches_name(const std::string& pattern, llvm::StringRef name) {
  return fnmatch(pattern.c_str(), name.str().c_str(), 0) == 0;
}

// "**" stands for any number of names. Only the latest one needs retrying, which keeps this quadratic.
bool matches_path(llvm::ArrayRef<std::string> parts, llvm::StringRef path) {
  const auto names = llvm::to_vector(llvm::split(path, '/'));
  size_t part = 0, name = 0, retry_part = 0, retry_name = 0;
  while (name < names.size()) {
    if (part < parts.size() && parts[part] == "**") {
      retry_part = ++part;
      retry_name = name;
    } else if (part < parts.size() && matches_name(parts[part], names[name])) {
      ++part;
      ++name;
    } else if (retry_part > 0) {
      part = retry_part;
      name = ++retry_name;
    } else {
      return false;
    }
  }
  return part == parts.size();
}

}  // namespace

void IgnoreList::add(llvm::StringRef lines, llvm::StringRef base) {
  lines.consume_front(kUtf8Bom);
  for (const llvm::StringRef whole : llvm::split(lines, '\n')) {
    llvm::StringRef line = whole.rtrim("\r ");
    if (line.ends_with("\\")) line = whole.take_front(line.size() + 1);
    if (line.empty() || line.starts_with("#")) continue;
    Pattern pattern{base.rtrim('/').str()};
    pattern.negated = line.consume_front("!");
    pattern.directories_only = line.consume_back("/");
    pattern.anchored = line.contains('/');
    for (const llvm::StringRef part : llvm::split(line.ltrim('/'), '/')) pattern.parts.push_back(part.str());
    const llvm::StringRef last = pattern.parts.back();
    pattern.ending = last.substr(last.find_last_of("*?]\\") + 1).str();
    patterns_.push_back(std::move(pattern));
  }
}

bool IgnoreList::ignores(llvm::StringRef path, bool is_directory) const {
  for (const Pattern& pattern : llvm::reverse(patterns_)) {
    if ((pattern.directories_only && !is_directory) || !path.ends_with(pattern.ending)) continue;
    if (path.size() <= pattern.base.size() || !is_within(path, pattern.base)) continue;
    if (pattern.anchored ? matches_path(pattern.parts, path.drop_front(pattern.base.size() + 1))
                         : matches_name(pattern.parts[0], llvm::sys::path::filename(path)))
      return !pattern.negated;
  }
  return false;
}

bool IgnoreList::covers(llvm::StringRef file) const {
  for (llvm::StringRef path = file; path.size() > 1; path = llvm::sys::path::parent_path(path))
    if (ignores(path, path != file)) return true;
  return false;
}

}  // namespace kernfit::base
