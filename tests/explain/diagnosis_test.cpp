#include <gmock/gmock.h>
#include <llvm/ADT/StringExtras.h>

#include "catalog/table.h"
#include "explain/scan/clean.h"
#include "explain/scan/evidence.h"
#include "samples.h"

namespace kernfit::explain {
namespace {

using llvm::StringRef;
using testing::HasSubstr;

void expect_right(const Sample& sample) {
  SCOPED_TRACE(sample.name);
  const report::Report report = explained(sample.log, sample.given);
  EXPECT_TRUE(llvm::is_contained(llvm::split(sample.rules, '|'), rules_of(report))) << advice_of(report);
  EXPECT_TRUE(report.findings.empty() || !sample.says.empty()) << "the case must quote part of the advice";
  EXPECT_THAT(advice_of(report), HasSubstr(sample.says));
  if (sample.needs.empty() || report.findings.empty()) return;
  const std::optional<int> needs = report.findings.front().needs;
  EXPECT_EQ(needs ? catalog::capability_string(*needs) : "-", sample.needs);
}

TEST(Diagnosis, OfWholeLogs) {
  ASSERT_THAT(whole_logs(), testing::SizeIs(testing::Ge(30)));
  for (const Sample& sample : whole_logs()) expect_right(sample);
}

TEST(Diagnosis, OfShortLogs) {
  ASSERT_THAT(short_logs(), testing::SizeIs(testing::Ge(100)));
  for (const Sample& sample : short_logs()) expect_right(sample);
}

TEST(Diagnosis, PointsAtTheMessageAndAtTheFlagBehindIt) {
  const report::Report report = explained(
      "make all\nnvcc -gencode arch=compute_52,code=sm_52 -arch=sm_80 -c dot.cu\n\n"
      "dot.cu(9): error: identifier \"__dp4a\" is undefined\n");
  ASSERT_EQ(report.findings.size(), 1U);
  const report::Finding& finding = report.findings.front();
  EXPECT_EQ(finding.where, (report::Location{"<log>", 4, 19, 32}));
  EXPECT_EQ(finding.notes.back().where, (report::Location{"<log>", 2, 20, 10}));
  EXPECT_THAT(finding.targets, testing::ElementsAre(catalog::Target{52}));
}

TEST(Patterns, AllCompile) {
  for (const auto& [table, column] : {std::pair{"log_messages.tsv", "pattern"},
                                      {"log_facts.tsv", "pattern"},
                                      {"log_statements.tsv", "says"}})
    catalog::for_each_row(table, [&](const catalog::Row& row) {
      EXPECT_EQ(Pattern(row[column].str()).error(), "") << row[column].str();
    });
  catalog::for_each_row("log_words.tsv", [](const catalog::Row& row) {
    EXPECT_EQ(words(row["class"]).error(), "") << row["class"].str();
  });
}

TEST(Kinds, EachMessageThatCodeAsksForHasAPattern) {
  std::set<Message::Kind> matched;
  for (const char* table : {"log_messages.tsv", "log_statements.tsv"})
    catalog::for_each_row(table,
                          [&](const catalog::Row& row) { matched.insert(Message::kind_named(row["kind"])); });
  for (int kind = 0; kind < Message::first_answer; ++kind)
    EXPECT_TRUE(matched.contains(static_cast<Message::Kind>(kind))) << "entry " << kind << " of kinds.def";
  catalog::for_each_row("log_answers.tsv", [&](const catalog::Row& row) {
    EXPECT_TRUE(matched.contains(Message::kind_named(row["kind"]))) << row["kind"].str();
  });
}

TEST(Patterns, EachHasASample) {
  std::vector<std::string> logs;
  for (const auto& samples : {whole_logs(), short_logs()})
    for (const Sample& sample : samples)
      logs.push_back(
          llvm::join(llvm::map_range(llvm::to_vector(llvm::split(sample.log, '\n')), clean_line), "\n"));
  for (const auto& [table, column] :
       {std::pair{"log_messages.tsv", "pattern"}, {"log_statements.tsv", "says"}})
    catalog::for_each_row(table, [&](const catalog::Row& row) {
      const Pattern pattern(row[column].str());
      EXPECT_TRUE(llvm::any_of(logs, [&](StringRef log) { return pattern.occurs_in(StringRef(log).trim()); }))
          << row[column].str();
    });
}

TEST(Patterns, ArePrefilteredByTheLettersThatEveryMatchHas) {
  const auto prefilter = prefilter_for(R"(\bToo (?P<how>old|lo+w)(?: for{few}me)?|{driver}s?\x20gone)");
  for (const char* text : {"too old", "toolooow", "drivers gone"})
    EXPECT_TRUE(prefilter->passes(text)) << text;
  for (const char* text : {"too new for me", "old", "cards gone"})
    EXPECT_FALSE(prefilter->passes(text)) << text;
}

TEST(Patterns, AreAnchoredOnTheirLongestPlainText) {
  EXPECT_EQ(Pattern(R"(an? (?:quite long alternative|b) is [a-z (]+ not\. here\b)").anchor(), " not. here");
  EXPECT_EQ(Pattern("colou?r x{2,3}").anchor(), "colo");
  EXPECT_EQ(Pattern("a~driver{near}x").anchor(), "a~driver");
}

}  // namespace
}  // namespace kernfit::explain
