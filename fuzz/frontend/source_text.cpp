#include <llvm/ADT/STLExtras.h>

#include "frontend/parser/configured.h"
#include "frontend/parser/directives.h"
#include "frontend/parser/growing_file.h"
#include "frontend/parser/nvcc_syntax.h"
#include "frontend/parser/skipping.h"
#include "frontend/sharing/word_search.h"

// Everything that reads source text before Clang's parser does.
extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace kernfit::frontend;
  const std::string text(reinterpret_cast<const char*>(data), size);
  const Directives directives = read_directives(text);
  if (!std::ranges::is_partitioned(directives.includes, &Include::leading)) __builtin_trap();
  if (const auto end = end_of_group(text, '{'); end && text.at(*end) != '}') __builtin_trap();
  if (const auto end = end_of_group(text, '('); end && text.at(*end) != ')') __builtin_trap();
  for (const auto& rewritten : {without_nvcc_syntax(text), without_number_tables(text)})
    if (rewritten && rewritten->size() != size) __builtin_trap();
  if (llvm::count(configured_header(text), '\n') <= llvm::count(text, '\n')) __builtin_trap();
  if (boundary_before(text, size / 2) > size / 2) __builtin_trap();
  WordSearch words;
  words.add("E");
  words.search(text, [&](llvm::StringRef word, bool /*in_directive*/) {
    if (word.front() != 'E' || word.end() > text.data() + size) __builtin_trap();
  });
  return 0;
}
