#include "check/split_characters.h"

#include <llvm/Support/JSON.h>

#include "base/text.h"
#include "report/rule_ids.h"

namespace kernfit::check {

std::vector<report::Finding> split_characters(const std::string& file, llvm::StringRef text) {
  if (llvm::json::isUTF8(text)) return {};
  std::vector<report::Finding> findings;
  const base::LineIndex lines(text);
  for (unsigned number = 1, last = lines.position(text.size()).line; number < last; ++number) {
    const llvm::StringRef line = lines.line(number);
    const llvm::StringRef next = lines.line(number + 1).trim();
    if (!line.ends_with("\\") || !line.contains("//") || llvm::isASCII(line.drop_back().back()) ||
        llvm::json::isUTF8(line) || next.empty() || next.starts_with("//"))
      continue;
    findings.push_back(
        {.rule = report::Rule::incomplete_analysis,
         .message = "this comment ends in a backslash or in half of a character, so the next line may or may "
                    "not be code",
         .where = {file, number, static_cast<unsigned>(line.size()), 1},
         .notes = {{"the next line was taken as part of the comment, as nvcc takes it on Linux"},
                   {"save the file as UTF-8, or end the comment with a full stop"}}});
  }
  return findings;
}

}  // namespace kernfit::check
