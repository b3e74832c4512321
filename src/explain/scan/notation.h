#pragma once

#include <llvm/ADT/StringMap.h>
#include <llvm/ADT/StringRef.h>

#include <string>

// The parts of a pattern's source.
namespace kernfit::explain {

// The character, escape, set, repeat count or class of words that `source` starts with.
llvm::StringRef first_token(llvm::StringRef source);

// Whether `source` starts with "{name}", and not with a repeat count.
bool names_class(llvm::StringRef source);

// Each class of data/log_words.tsv as a pattern.
const llvm::StringMap<std::string>& class_sources();

}  // namespace kernfit::explain
