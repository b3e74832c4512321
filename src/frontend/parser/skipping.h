// Parts of library headers that no rule reads, found without making tokens of them.
#pragma once

#include <llvm/ADT/StringRef.h>

#include <optional>
#include <string>

namespace kernfit::frontend {

// The offset of the bracket that closes a `(` or `{`, in the text that follows it. Nothing if that takes a
// preprocessor to tell, as far as can be seen: a macro that holds half a pair of brackets cannot. Nothing too
// if a directive in between matters to the text behind.
std::optional<size_t> end_of_group(llvm::StringRef text, char opening);

// Blanks the numbers in long initialisers of arrays with a stated size, keeping every offset. cuRAND has
// 150,000 of them. Returns nothing if there are none.
std::optional<std::string> without_number_tables(llvm::StringRef text);

}  // namespace kernfit::frontend
