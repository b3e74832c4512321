#include "check/verify.h"

#include "base/error.h"
#include "base/shell_command.h"
#include "base/text.h"
#include "edits/journal.h"

namespace kernfit::check {
namespace {

using End = base::CommandResult::End;
using Repairs = llvm::function_ref<llvm::Expected<Repair>(const std::set<FindingId>*)>;

// The findings that one set of edits repairs.
using Group = std::vector<FindingId>;

std::vector<Group> groups_of(const Findings& fixed) {
  std::map<std::vector<report::Edit>, size_t> indices;
  std::vector<Group> groups;
  for (const report::Finding& finding : fixed) {
    const auto [index, is_new] = indices.try_emplace(finding.fix->edits, groups.size());
    (is_new ? groups.emplace_back() : groups[index->second]).push_back(id_of(finding));
  }
  return groups;
}

class Bisection {
 public:
  Bisection(Repairs repair, const Verification& verification, edits::Journal& journal,
            const base::HeldInterrupts& interrupts)
      : repair_(repair), verification_(verification), journal_(journal), interrupts_(interrupts) {}

  llvm::Expected<Verified> run() && {
    if (llvm::Error error = repair_(nullptr).moveInto(result_.repair)) return error;
    if (result_.repair.fixed.empty() && !verification_.may_fail_at_first) return std::move(result_);
    auto before = test({}, "before any fix");
    if (!before) return before.takeError();
    if (before->end != End::passed && !verification_.may_fail_at_first)
      return failure(
          "--verify: the command must pass before any fix is tried, and it {0}. Nothing was changed.\n{1}",
          outcome_of(*before), before->output);
    auto after = result_.repair.fixed.empty() ? llvm::Expected<base::CommandResult>(*before)
                                              : test(result_.repair.drafts, "with all fixes");
    if (!after) return after.takeError();
    if (after->end == End::passed) return std::move(result_);
    if (before->end != End::passed) {
      result_.still_failing = after->output;
      return std::move(result_);
    }

    std::map<FindingId, std::string> refusals = result_.repair.refusals;
    if (llvm::Error error = split(groups_of(result_.repair.fixed), *after)) return error;
    if (llvm::Error error = repair_originals(accepted_).moveInto(result_.repair)) return error;
    if (llvm::Error error = journal_.write(result_.repair.drafts)) return error;
    result_.rejected = rejections_.size();
    result_.repair.refusals.merge(rejections_);
    result_.repair.refusals.merge(refusals);
    return std::move(result_);
  }

 private:
  std::string outcome_of(const base::CommandResult& result) const {
    if (result.end == End::timed_out)
      return formatted("ran past the limit of {0} s", verification_.limit.count());
    return result.end == End::passed ? "passed" : "failed";
  }

  llvm::Expected<Repair> repair_originals(const std::set<FindingId>& only) {
    if (llvm::Error error = journal_.write({})) return error;
    return repair_(&only);
  }

  llvm::Expected<base::CommandResult> test(const edits::Drafts& drafts, llvm::StringRef what) {
    if (llvm::Error error = journal_.write(drafts)) return error;
    verification_.progress(formatted("Run {0}, {1}: ", ++result_.runs, what));
    auto result = base::run_shell_command(verification_.command, verification_.limit, interrupts_);
    if (!result) return result;
    const bool is_interrupted = result->end == End::interrupted;
    verification_.progress(is_interrupted ? "interrupted. Putting the files back.\n"
                                          : outcome_of(*result) + "\n");
    if (is_interrupted) return failure("--verify was interrupted");
    return result;
  }

  // For groups with which, on top of those accepted, the command has ended in `failed`.
  llvm::Error split(llvm::ArrayRef<Group> groups, const base::CommandResult& failed) {
    if (groups.size() == 1) {
      for (const FindingId& id : groups.front())
        rejections_[id] = formatted("with it, the command of --verify {0}{1}{2}", outcome_of(failed),
                                    failed.output.empty() ? "" : ":\n", failed.output);
      return llvm::Error::success();
    }
    for (const auto half : {groups.take_front(groups.size() / 2), groups.drop_front(groups.size() / 2)}) {
      std::set<FindingId> tried = accepted_;
      for (const Group& group : half) tried.insert(group.begin(), group.end());
      auto repair = repair_originals(tried);
      if (!repair) return repair.takeError();
      auto result = test(repair->drafts, formatted("with {0} more of the fixes", half.size()));
      if (!result) return result.takeError();
      if (result->end == End::passed)
        accepted_ = std::move(tried);
      else if (llvm::Error error = split(half, *result))
        return error;
    }
    return llvm::Error::success();
  }

  Repairs repair_;
  const Verification& verification_;
  edits::Journal& journal_;
  const base::HeldInterrupts& interrupts_;
  std::set<FindingId> accepted_;
  std::map<FindingId, std::string> rejections_;
  Verified result_;
};

}  // namespace

llvm::Expected<Verified> write_verified(Repairs repair, const Verification& verification) {
  const base::HeldInterrupts interrupts;
  auto journal = edits::Journal::begin();
  if (!journal) return journal.takeError();
  auto verified = Bisection(repair, verification, *journal, interrupts).run();
  if (verified) {
    journal->finish();
    return verified;
  }
  std::string message = llvm::toString(verified.takeError());
  auto undone = journal->roll_back();
  if (!undone)
    return failure("{0}\n{1}\nSome files still hold fixes; `kernfit check --undo` puts them back.", message,
                   llvm::toString(undone.takeError()));
  for (const std::string& file : undone->kept)
    message +=
        formatted("\n{0} was edited while it held fixes, by the command or by hand, and still holds them.",
                  base::display_path(file));
  return failure("{0}", message);
}

}  // namespace kernfit::check
