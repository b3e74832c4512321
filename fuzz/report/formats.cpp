// Whatever a file or a log holds must stay text in every format. The input is a column, a length and the
// text.

#include <cstdint>
#include <cstdlib>

#include "report/report.h"
#include "report/rule_ids.h"
#include "report/selection.h"

namespace {

using namespace kernfit::report;

std::string printed(const Report& report, Format format) {
  std::string text;
  llvm::raw_string_ostream out(text);
  print(report, format, out);
  return text;
}

bool is_plain(llvm::StringRef text) {
  return llvm::json::isUTF8(text) && text.find_first_of("\x1B\r") == std::string::npos;
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  if (size < 2) return 0;
  const std::string text(data + 2, data + size);
  llvm::consumeError(select_rules(text, {}).takeError());

  const Location where{"<" + text + ">", 1, data[0], data[1]};
  Report report{.findings = {{Rule::accidental_double, text, where, text, {{text, where}}}}, .summary = text};
  report.findings[0].fix = Fix{Safety::safe, text, text};
  report.quoted[{where.file, 1}] = text;
  const std::string annotation = printed(report, Format::github);
  if (!is_plain(printed(report, Format::text)) || !is_plain(annotation) ||
      annotation.find('\n') + 1 != annotation.size())
    std::abort();
  for (const Format format : {Format::json, Format::sarif})
    if (!llvm::expectedToOptional(llvm::json::parse(printed(report, format)))) std::abort();
  return 0;
}
