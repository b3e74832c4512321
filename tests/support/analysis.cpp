#include "support/analysis.h"

#include <gtest/gtest.h>
#include <llvm/ADT/ScopeExit.h>
#include <llvm/Support/CommandLine.h>
#include <llvm/Support/Process.h>
#include <llvm/Support/StringSaver.h>

#include <filesystem>

#include "base/error.h"
#include "base/files.h"
#include "cli/commands.h"
#include "cli/session_options.h"

namespace kernfit::test {
namespace {

cli::Arguments parse(llvm::StringRef line) {
  llvm::BumpPtrAllocator memory;
  llvm::StringSaver saver(memory);
  llvm::SmallVector<const char*> words;
  llvm::cl::TokenizeGNUCommandLine(line, saver, words);
  cli::Arguments arguments;
  for (const auto* word = words.begin(); word != words.end(); ++word) {
    const llvm::StringRef name = *word;
    if (name == "--") {
      arguments.after_dashes.assign(word + 1, std::as_const(words).end());
      break;
    }
    if (name.starts_with("-") && word + 1 != words.end())
      arguments.options[name.str()].emplace_back(*++word);
    else
      arguments.operands.emplace_back(name);
  }
  return arguments;
}

llvm::Expected<Analysis> run_session(cli::Arguments arguments, std::optional<report::Safety> limit) {
  if (llvm::Error error = cli::add_settings(cli::check_command(), arguments)) return error;
  auto session = cli::session_of(arguments, /*will_return=*/true);
  if (!session) return session.takeError();
  if (llvm::Error error = session->analyse()) return error;
  Analysis analysis;
  if (limit) {
    auto repair = session->repair(*limit);
    if (!repair) return repair.takeError();
    for (const auto& [file, draft] : repair->drafts) analysis.edited.push_back(base::display_path(file));
    if (llvm::Error error = session->write(std::move(*repair))) return error;
  }
  auto report = session->report({.exact = true});
  if (!report) return report.takeError();
  llvm::raw_string_ostream out(analysis.text);
  report::print_text(*report, out);
  for (const report::Finding& finding : report->findings)
    analysis.places.push_back(formatted("{0}:{1}:{2} {3}", base::display_path(finding.where.file),
                                        finding.where.line, finding.where.column, info(finding.rule).name));
  for (const char* coverage : {"partial", "failed"})
    analysis.incomplete += report->fields.getObject("files")->getInteger(coverage).value_or(0);
  analysis.findings = std::move(report->findings);
  return analysis;
}

Analysis run_in(const Workspace& folder, llvm::StringRef arguments, std::optional<report::Safety> limit,
                Headers headers) {
  const llvm::scope_exit restore(
      [before = std::filesystem::current_path()] { std::filesystem::current_path(before); });
  std::filesystem::current_path(folder.path());
  const ScopedVariable cache("XDG_CACHE_HOME", build_path("test-cache"));
  const ScopedVariable chosen("KERNFIT_HEADERS", headers == Headers::builtin ? "builtin" : "");
  auto analysis = run_session(parse(arguments), limit);
  if (analysis) return std::move(*analysis);
  ADD_FAILURE() << arguments.str() << ": " << llvm::toString(analysis.takeError());
  return {};
}

}  // namespace

ScopedVariable::ScopedVariable(const char* name, const std::string& value)
    : name_(name), before_(llvm::sys::Process::GetEnv(name)) {
  setenv(name, value.c_str(), /*replace=*/1);
}

ScopedVariable::~ScopedVariable() {
  if (before_)
    setenv(name_, before_->c_str(), /*replace=*/1);
  else
    unsetenv(name_);
}

Analysis analyse(const Workspace& folder, llvm::StringRef arguments, Headers headers) {
  return run_in(folder, arguments, std::nullopt, headers);
}

Analysis fix(const Workspace& folder, llvm::StringRef arguments, report::Safety limit, Headers headers) {
  return run_in(folder, arguments, limit, headers);
}

Analysis analyse_snippet(llvm::StringRef code, llvm::StringRef arguments) {
  const Workspace folder;
  folder.write("a.cu", code);
  Analysis analysis = analyse(folder, arguments);
  EXPECT_EQ(analysis.incomplete, 0U) << code.str() << '\n' << analysis.text;
  return analysis;
}

std::string fix_snippet(llvm::StringRef code, llvm::StringRef arguments, report::Safety limit) {
  const Workspace folder;
  folder.write("a.cu", code);
  const Analysis left = fix(folder, arguments, limit);
  EXPECT_EQ(left.incomplete, 0U) << folder.read("a.cu") << '\n' << left.text;
  return folder.read("a.cu");
}

}  // namespace kernfit::test
