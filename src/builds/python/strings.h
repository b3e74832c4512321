#pragma once

#include "builds/python/library.h"

namespace kernfit::builds::python {

// The methods of str and bytes, and the functions of `re`. Each gives nothing where the result is not known.
std::optional<Value> call_string_method(const Traced& text, llvm::StringRef name, const Call& call,
                                        Heap& heap);
// A match is a list of its groups.
std::optional<Value> call_regex_function(llvm::StringRef name, const Call& call, Heap& heap);

}  // namespace kernfit::builds::python
