#include "samples.h"

#include <llvm/ADT/StringExtras.h>

#include "base/files.h"
#include "explain/explain.h"
#include "explain/scan/scanner.h"
#include "support/workspace.h"

namespace kernfit::explain {
namespace {

using llvm::StringRef;

std::string fixture(StringRef name) {
  return llvm::cantFail(base::read_file(test::source_path("tests/explain/fixtures/" + name.str())));
}

void read_heading(StringRef heading, Sample& sample) {
  for (StringRef part : llvm::split(heading, "; ")) {
    if (part.consume_front("needs "))
      sample.needs = part;
    else if (part.consume_front("says "))
      sample.says = part;
    else if (part.consume_front("gpu "))
      sample.given.gpus.push_back(llvm::cantFail(catalog::find_gpu(part)));
    else if (part.consume_front("toolkit "))
      sample.given.toolkit = catalog::parse_version(part);
    else if (part.consume_front("driver "))
      sample.given.driver = catalog::parse_version(part);
    else
      sample.rules = part;
  }
}

}  // namespace

std::vector<Sample> whole_logs() {
  const std::string table = fixture("logs/expected.tsv");
  std::vector<Sample> samples;
  for (const StringRef row : llvm::split(table, '\n')) {
    const auto cells = llvm::to_vector(llvm::split(row, '\t'));
    if (!cells[0].ends_with(".log")) continue;
    samples.push_back({cells[0].str(),
                       fixture("logs/" + cells[0].str()),
                       {},
                       cells[1].str(),
                       cells[2].str(),
                       cells[3].str()});
  }
  return samples;
}

std::vector<Sample> short_logs() {
  std::vector<Sample> samples;
  for (const std::string& text : {fixture("messages.txt"), fixture("statements.txt")})
    for (const StringRef section : llvm::drop_begin(llvm::split(text, "\n== "))) {
      const auto [heading, log] = section.split('\n');
      read_heading(heading, samples.emplace_back(Sample{section.str(), log.str() + "\n"}));
    }
  return samples;
}

report::Report explained(StringRef log, const catalog::Platform& given) {
  Scanner scanner;
  scanner.feed(log);
  return explain(std::move(scanner).finish(), given, "<log>");
}

std::string rules_of(const report::Report& report) {
  llvm::SmallVector<StringRef> names;
  for (const report::Finding& finding : report.findings) names.push_back(report::info(finding.rule).name);
  return names.empty() ? "-" : llvm::join(names, ", ");
}

std::string advice_of(const report::Report& report) {
  std::string advice = rules_of(report) + "\n";
  for (const report::Finding& finding : report.findings) {
    advice += finding.message + "\n";
    for (const report::Note& note : finding.notes) advice += note.text + "\n";
  }
  return advice + report.summary;
}

}  // namespace kernfit::explain
