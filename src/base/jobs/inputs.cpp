#include "base/jobs/inputs.h"

#include <llvm/Support/FileSystem.h>

#include <algorithm>

#include "base/files.h"
#include "base/jobs/serial.h"

namespace kernfit::base {

void merge(Inputs& inputs, const Inputs& more) {
  for (const auto& [path, input] : more)
    if (Input& kept = inputs[path]; input.kind > kept.kind) kept = input;
}

uint64_t stamp_hash(uint64_t size, llvm::sys::TimePoint<> modified) {
  return content_hash(to_bytes(size, modified.time_since_epoch().count()));
}

uint64_t place_hash(llvm::StringRef path) { return content_hash(real_path(path)); }

bool InputChecker::unchanged(const Inputs& inputs) {
  return std::ranges::all_of(inputs, [&](const auto& entry) {
    const auto& [path, input] = entry;
    const auto [now, is_new] = seen_[static_cast<size_t>(input.kind)].try_emplace(path);
    if (is_new) now->second = look(path, input.kind);
    return now->second.kind == input.kind && now->second.hash == input.hash &&
           (input.place == 0 || now->second.place == input.place);
  });
}

Input InputChecker::look(const std::string& path, Input::Kind kind) const {
  if (kind == Input::Kind::content) {
    const auto bytes = llvm::expectedToOptional(store_.read(path));
    return bytes ? Input{kind, content_hash(*bytes), place_hash(path)} : Input{};
  }
  llvm::sys::fs::file_status status;
  if (llvm::sys::fs::status(path, status))
    return store_.overlay(path) ? Input{Input::Kind::present} : Input{};
  if (kind == Input::Kind::stamp)
    return {kind, stamp_hash(status.getSize(), status.getLastModificationTime())};
  return {Input::Kind::present};
}

}  // namespace kernfit::base
