#pragma once

#include "builds/python/library.h"

namespace kernfit::builds::python {

// The methods of lists and dictionaries, and Python's built-in functions. Each gives nothing where the result
// is not known.
std::optional<Value> call_collection_method(const Value& owner, llvm::StringRef name, const Call& call,
                                            Heap& heap);
std::optional<Value> call_builtin(llvm::StringRef name, const Call& call, Heap& heap);

}  // namespace kernfit::builds::python
