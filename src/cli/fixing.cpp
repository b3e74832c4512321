#include "cli/fixing.h"

#include <llvm/ADT/StringExtras.h>

#include "base/error.h"
#include "base/files.h"
#include "base/text.h"
#include "edits/journal.h"

namespace kernfit::cli {
namespace {

constexpr unsigned kDefaultSeconds = 600;
constexpr size_t kMostFilesListed = 50;

std::optional<std::chrono::seconds> timeout_of(const Arguments& arguments) {
  unsigned seconds = kDefaultSeconds;
  if (arguments.has("--verify-timeout") &&
      (!llvm::to_integer(arguments.value("--verify-timeout"), seconds, 10) || seconds == 0))
    return std::nullopt;
  return std::chrono::seconds(seconds);
}

std::string patch_of(const Fixed& fixed) {
  std::string patch;
  for (const auto& [file, draft] : fixed.repair.drafts) patch += edits::unified_diff(draft);
  return patch;
}

std::string tally_of(const Fixed& fixed) {
  return formatted("{0} {1} in {2}", fixed.is_preview ? "Would fix" : "Fixed",
                   base::counted(fixed.repair.fixed.size(), "finding"),
                   base::counted(fixed.repair.drafts.size(), "file"));
}

}  // namespace

std::vector<Option> with_fixing_options(std::vector<Option> own) {
  own.insert(own.end(),
             {{"--diff", "Print the fixes as a patch, and change nothing"},
              {"--verify", "Keep only the fixes with which this shell command passes", Takes::value, "CMD"},
              {"--verify-timeout", "How long each run of that command may take; by default, 600",
               Takes::value, "SECONDS"}});
  return own;
}

llvm::Error check_fixing_options(const Arguments& arguments) {
  if (arguments.has("--diff")) {
    for (const char* option : {"--update-baseline", "--verify"})
      if (arguments.has(option)) return failure("--diff changes nothing, so it cannot go with {0}", option);
    if (llvm::is_contained({"sarif", "github"}, arguments.value("--format")))
      return failure("--diff prints a patch, which --format {0} has no place for",
                     arguments.value("--format"));
  }
  if (arguments.has("--verify") && llvm::StringRef(arguments.value("--verify")).trim().empty())
    return failure("--verify needs a command, such as 'make test'");
  if (!timeout_of(arguments))
    return failure("--verify-timeout: '{0}' is not a number of seconds", arguments.value("--verify-timeout"));
  return check_not_interrupted(arguments);
}

llvm::Error check_not_interrupted(const Arguments& arguments) {
  if (edits::is_interrupted(edits::project_of(base::real_path(paths_of(arguments).front()))))
    return failure(
        "a run with --verify was cut off, and has left fixes here that nothing has verified; "
        "`kernfit check --undo` puts the files back");
  return llvm::Error::success();
}

llvm::Expected<Fixed> make_fixes(check::Session& session, report::Safety limit, const Arguments& arguments,
                                 bool may_fail_at_first) {
  if (arguments.has("--verify")) {
    auto verified =
        session.write_verified(limit, {arguments.value("--verify"), *timeout_of(arguments), may_fail_at_first,
                                       [](llvm::StringRef text) { llvm::errs() << text; }});
    if (!verified) return verified.takeError();
    return Fixed{.repair = std::move(verified->repair),
                 .rejected = verified->rejected,
                 .still_failing = verified->still_failing,
                 .is_verified = verified->runs > 0};
  }
  auto repair = session.repair(limit);
  if (!repair) return repair.takeError();
  Fixed fixed{{.drafts = repair->drafts, .fixed = repair->fixed, .refusals = repair->refusals},
              arguments.has("--diff")};
  if (!fixed.is_preview)
    if (llvm::Error error = session.write(std::move(*repair))) return error;
  return fixed;
}

void add_to_report(const Fixed& fixed, report::Report& report) {
  llvm::json::Array files;
  report.summary += tally_of(fixed) + (fixed.repair.drafts.empty() ? ".\n" : ":\n");
  for (const auto& [file, draft] : fixed.repair.drafts) {
    files.push_back(report::json_text(base::relative_path(file)));
    if (files.size() <= kMostFilesListed)
      report.summary += formatted("  {0}{1}\n", base::display_path(file), draft.is_new() ? " (new)" : "");
  }
  if (files.size() > kMostFilesListed)
    report.summary +=
        formatted("  ... and {0} more; --format json lists all\n", files.size() - kMostFilesListed);
  report.fields["fixed"] =
      llvm::json::Object{{"findings", fixed.repair.fixed.size()}, {"files", std::move(files)}};
  if (fixed.is_preview) report.fields["diff"] = report::json_text(patch_of(fixed));
  if (!fixed.is_verified) return;

  report.fields["verified"] =
      llvm::json::Object{{"passes", !fixed.still_failing}, {"rejected", fixed.rejected}};
  if (fixed.still_failing)
    report.summary += "The command of --verify failed before these fixes, and still does:\n  | " +
                      llvm::join(llvm::split(*fixed.still_failing, '\n'), "\n  | ") + "\n";
  else if (fixed.rejected)
    report.summary += formatted("The command of --verify passes, without the fixes of {0}.\n",
                                base::counted(fixed.rejected, "finding"));
  else
    report.summary += "The command of --verify passes.\n";
}

bool print_patch(const Fixed& fixed, const Arguments& arguments) {
  if (!fixed.is_preview || arguments.value("--format") == "json") return false;
  const std::string patch = patch_of(fixed);
  llvm::outs() << (llvm::outs().is_displayed() ? base::printable(patch) : patch);
  llvm::outs().flush();
  llvm::errs() << tally_of(fixed) << ".\n";
  return true;
}

}  // namespace kernfit::cli
