#include "cli/session_options.h"

#include <llvm/ADT/SmallVectorExtras.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/Threading.h>

#include <chrono>

#include "base/error.h"
#include "base/files.h"
#include "machine/toolkits.h"
#include "report/selection.h"

namespace kernfit::cli {
namespace {

llvm::Expected<unsigned> width_of(const Arguments& arguments) {
  unsigned width = llvm::hardware_concurrency().compute_thread_count();
  if (arguments.has("--jobs") && (!llvm::to_integer(arguments.value("--jobs"), width, 10) || width == 0))
    return failure("-j: '{0}' is not a number of jobs", arguments.value("--jobs"));
  return width;
}

// A counter on one line of a terminal, once a run has lasted long enough to need it.
std::function<void(size_t, size_t)> progress_line() {
  if (!llvm::errs().is_displayed()) return nullptr;
  using Clock = std::chrono::steady_clock;
  return [quiet_until = Clock::now() + std::chrono::milliseconds(500)](size_t done, size_t total) {
    if (Clock::now() < quiet_until) return;
    llvm::errs() << "\r\x1b[K"
                 << (done < total ? formatted("Checking {0} of {1} files", done + 1, total) : "");
  };
}

// A shell completes "./vendor" and "/project/vendor", which in a .gitignore would match nothing.
void exclude(base::IgnoreList& list, llvm::ArrayRef<std::string> patterns, llvm::StringRef folder) {
  const std::string top = base::real_path(folder);
  for (llvm::StringRef pattern : patterns) {
    if (pattern.starts_with("./")) pattern = pattern.drop_front();
    if (pattern.starts_with(top + "/")) pattern = pattern.drop_front(top.size());
    list.add(pattern, top);
  }
}

llvm::Expected<check::Filter> filter_of(const Arguments& arguments) {
  check::Filter filter{.updates_baseline = arguments.has("--update-baseline")};
  if (auto error = report::select_rules(arguments.values("--select"), arguments.values("--ignore"))
                       .moveInto(filter.rules))
    return error;
  if (arguments.has("--extend-select")) {
    auto more = report::select_rules(arguments.values("--extend-select"), arguments.values("--ignore"));
    if (!more) return more.takeError();
    filter.rules.merge(*more);
  }
  if (const auto entry = arguments.settings.entries.find("per-file-ignores");
      entry != arguments.settings.entries.end())
    for (const auto& [pattern, names] : entry->second.table) {
      if (names.empty()) continue;
      auto& [paths, rules] = filter.ignored_by_path.emplace_back();
      exclude(paths, {pattern}, arguments.settings.directory());
      if (auto error = report::select_rules(names, {}).moveInto(rules)) return error;
    }
  exclude(filter.excluded, arguments.settings.values("exclude"), arguments.settings.directory());
  exclude(filter.excluded, arguments.values("--exclude"), ".");
  for (const std::string& root : arguments.operands)
    if (!base::is_within(base::real_path(root), base::real_path(".")))
      exclude(filter.excluded, arguments.values("--exclude"), root);

  const auto named = llvm::map_to_vector(paths_of(arguments), base::real_path);
  filter.scope = edits::Scope({named.begin(), named.end()}, filter.excluded);
  if (arguments.has("--stdin-filename")) filter.scope.narrow_to(named.front());

  const std::string path = arguments.value("--baseline");
  if (path.empty()) {
    if (filter.updates_baseline)
      return failure(
          "--update-baseline needs a file: pass --baseline FILE, or set `baseline` in kernfit.toml");
  } else if (llvm::sys::fs::exists(path)) {
    if (auto error = config::Baseline::read(path).moveInto(filter.baseline)) return error;
  } else if (filter.updates_baseline) {
    filter.baseline.emplace(path);
  } else {
    return failure("there is no baseline {0}; --update-baseline makes it", base::display_path(path));
  }
  return filter;
}

}  // namespace

std::vector<Option> with_session_options(std::vector<Option> own) {
  own.insert(
      own.end(),
      {
          {"-p,--build-dir", "The folder that holds compile_commands.json", Takes::value, "DIR"},
          {"-j,--jobs", "How many files to analyse at a time; by default, one for each core", Takes::value,
           "N"},
          {"--select", "Report only these rules, separated by commas", Takes::values, "RULES"},
          {"--extend-select", "Also report these rules, which may be ones that are off by default",
           Takes::values, "RULES"},
          {"--ignore", "Do not report these rules", Takes::values, "RULES"},
          {"--exclude", "Leave out the files that this .gitignore pattern matches", Takes::values, "PATTERN"},
          {"--baseline", "Do not report the findings that this file accepts", Takes::value, "FILE"},
          {"--no-cache", "Neither read nor write the cache"},
      });
  return with_shared_options(std::move(own));
}

llvm::Expected<check::Session> session_of(const Arguments& arguments, bool will_return,
                                          llvm::function_ref<bool(const report::RuleInfo&)> wanted) {
  auto platform = platform_of(arguments);
  if (!platform) return platform.takeError();
  if (const auto installed = platform->toolkit ? std::nullopt : machine::find_installed_toolkit()) {
    platform->toolkit = installed->version;
    platform->toolkit_assumed = true;
  }
  auto filter = filter_of(arguments);
  if (!filter) return filter.takeError();
  if (wanted) std::erase_if(filter->rules, [&](report::Rule rule) { return !wanted(info(rule)); });
  auto width = width_of(arguments);
  if (!width) return width.takeError();

  const std::vector<std::string> paths = paths_of(arguments);
  return check::Session(
      {.roots = paths,
       .build_dir = arguments.value("--build-dir"),
       .flags = config::compiler_flags(arguments.settings, arguments.after_dashes),
       .platform = *platform},
      std::move(*filter),
      {.platform = *platform,
       .cache = base::Cache(arguments.has("--no-cache") ? "" : base::default_cache_directory()),
       .will_return = will_return,
       .width = *width,
       .progress = progress_line()});
}

}  // namespace kernfit::cli
