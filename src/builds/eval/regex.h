#pragma once

#include <llvm/ADT/StringRef.h>
#include <re2/re2.h>

#include <memory>

namespace kernfit::builds {

// A build file's pattern, for bytes in any encoding. Null if it is not valid, or takes too much memory.
inline std::unique_ptr<re2::RE2> compile_regex(llvm::StringRef pattern) {
  re2::RE2::Options options(re2::RE2::Latin1);
  options.set_log_errors(false);
  options.set_dot_nl(true);
  options.set_max_mem(1 << 18);
  auto regex = std::make_unique<re2::RE2>(pattern.str(), options);
  return regex->ok() ? std::move(regex) : nullptr;
}

}  // namespace kernfit::builds
