#include "config/baseline.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/Path.h>

#include <filesystem>
#include <map>
#include <set>

#include "base/error.h"
#include "base/files.h"
#include "base/json.h"
#include "report/report.h"

namespace kernfit::config {
namespace {

using llvm::StringRef;
using Entry = Baseline::Entry;

constexpr int64_t kVersion = 1;
constexpr size_t kLongestCode = 200;
constexpr unsigned kBlankLinesSkipped = 20;

std::string plain(StringRef line) {
  llvm::SmallVector<StringRef> words;
  llvm::SplitString(line.take_front(8 * kLongestCode), words);
  return base::printable(llvm::join(words, " ").substr(0, kLongestCode));
}

std::string without_spaces(std::string text) {
  std::erase(text, ' ');
  return text;
}

std::string short_hash(StringRef text) {
  return llvm::utohexstr(base::content_hash(text) >> 32, /*LowerCase=*/true, /*Width=*/8);
}

std::string subject_of(const report::Location& error, report::Excerpts& excerpts) {
  return short_hash(without_spaces(plain(excerpts.line(error))));
}

void note_new_error(const std::set<std::string>& accepted, report::Excerpts& excerpts,
                    report::Finding& finding) {
  const auto error = llvm::find_if(finding.also_at, [&](const report::Location& one) {
    return !accepted.contains(subject_of(one, excerpts));
  });
  if (error != finding.also_at.end())
    finding.notes.insert(finding.notes.begin(),
                         {"the baseline accepts this gap, but not the new error here", *error});
}

std::set<std::string> subjects_of(const report::Finding& finding, report::Excerpts& excerpts) {
  std::set<std::string> subjects(finding.cards.begin(), finding.cards.end());
  for (const catalog::Target target : finding.targets) subjects.insert(to_string(target));
  // An entry keeps only the start of a long line, which need not hold the finding.
  if (const StringRef line = excerpts.line(finding.where);
      line.ltrim().size() > kLongestCode && finding.where.column > 0)
    subjects.insert(
        short_hash(without_spaces(plain(line.substr(finding.where.column - 1))).substr(0, kLongestCode / 2)));
  for (const report::Location& error : finding.also_at) subjects.insert(subject_of(error, excerpts));
  return subjects;
}

bool accepts(const Entry& stored, const Entry& fresh) {
  return !stored.about || std::ranges::includes(*stored.about, *fresh.about);
}

Entry entry_of(const report::Finding& finding, report::Excerpts& excerpts) {
  const report::Location& where = finding.where;
  Entry entry{where.file, report::info(finding.rule).name.str(), plain(excerpts.line(where))};
  std::string above;
  for (unsigned up = 1; above.empty() && up < std::min(where.line, kBlankLinesSkipped); ++up)
    above = without_spaces(plain(excerpts.line({where.file, where.line - up})));
  entry.after = short_hash(above);
  entry.about = subjects_of(finding, excerpts);
  return entry;
}

// Ever looser ways to be the same finding. The last takes a file that has vanished to have been renamed.
enum class Likeness { same_place, same_file, any_file };

Entry key_of(Entry entry, Likeness likeness) {
  entry.code = without_spaces(std::move(entry.code));
  entry.about.reset();
  if (likeness == Likeness::same_file) entry.after.clear();
  if (likeness == Likeness::any_file) entry.file.clear();
  return entry;
}

std::optional<Entry> entry_from(const llvm::json::Value& value, StringRef folder) {
  Entry entry;
  std::optional<std::vector<std::string>> about;
  llvm::json::Path::Root root;
  llvm::json::ObjectMapper fields(value, root);
  if (!fields || !fields.map("file", entry.file) || !fields.map("rule", entry.rule) ||
      !fields.map("code", entry.code) || !fields.mapOptional("after", entry.after) ||
      !fields.map("about", about))
    return std::nullopt;
  if (about) entry.about.emplace(about->begin(), about->end());
  if (!entry.file.empty()) entry.file = base::absolute_path(entry.file, folder);
  return entry;
}

}  // namespace

Baseline::Baseline(const std::string& path)
    : path_(base::absolute_path(llvm::sys::path::filename(path),
                                base::real_path(llvm::sys::path::parent_path(base::absolute_path(path))))) {}

llvm::Expected<Baseline> Baseline::read(const std::string& path) {
  llvm::Expected<std::string> text = base::FileStore().read(path);
  if (!text) return text.takeError();
  return parse(*text, path);
}

llvm::Expected<Baseline> Baseline::parse(const std::string& text, const std::string& path) {
  Baseline baseline(path);
  const std::string shown = base::display_path(baseline.path_);
  llvm::Expected<llvm::json::Value> json = base::parse_json(text, baseline.path_);
  if (!json) return json.takeError();
  const llvm::json::Object* top = json->getAsObject();
  const std::optional<int64_t> version = top ? top->getInteger("version") : std::nullopt;
  if (version && version != kVersion)
    return failure("{0}: a baseline of version {1}, and this kernfit reads version {2}", shown, *version,
                   kVersion);
  const llvm::json::Array* accepted = version ? top->getArray("accepted") : nullptr;
  if (!accepted)
    return failure("{0}: not a baseline of kernfit, which has \"version\" and \"accepted\"", shown);
  for (const llvm::json::Value& value : *accepted) {
    std::optional<Entry> entry = entry_from(value, llvm::sys::path::parent_path(baseline.path_));
    if (!entry)
      return failure("{0}: entry {1} needs \"file\", \"rule\" and \"code\", as strings", shown,
                     baseline.size() + 1);
    baseline.entries_.push_back(std::move(*entry));
  }
  return baseline;
}

size_t Baseline::remove_accepted(std::vector<report::Finding>& findings, const base::FileStore& store) const {
  report::Excerpts excerpts(store);
  std::vector<std::optional<Entry>> fresh;
  fresh.reserve(findings.size());
  for (const report::Finding& finding : findings) fresh.emplace_back(entry_of(finding, excerpts));

  std::vector<Entry> unused = entries_;
  for (const Likeness likeness : {Likeness::same_place, Likeness::same_file, Likeness::any_file}) {
    std::multimap<Entry, Entry> by_key;
    for (const Entry& entry : std::exchange(unused, {}))
      if (likeness != Likeness::any_file || (!entry.code.empty() && !llvm::sys::fs::exists(entry.file)))
        by_key.emplace(key_of(entry, likeness), entry);
    for (std::optional<Entry>& entry : fresh) {
      if (!entry) continue;
      const auto [first, last] = by_key.equal_range(key_of(*entry, likeness));
      const auto found =
          std::find_if(first, last, [&](const auto& stored) { return accepts(stored.second, *entry); });
      if (found == last) continue;
      by_key.erase(found);
      entry.reset();
    }
    llvm::append_range(unused, llvm::make_second_range(by_key));
  }

  std::vector<report::Finding> kept;
  for (auto [finding, entry] : llvm::zip(findings, fresh)) {
    if (!entry) continue;
    const auto stored = llvm::find_if(entries_, [&](const Entry& one) {
      return !finding.also_at.empty() &&
             key_of(one, Likeness::same_file) == key_of(*entry, Likeness::same_file);
    });
    if (stored != entries_.end() && stored->about) note_new_error(*stored->about, excerpts, finding);
    kept.push_back(std::move(finding));
  }
  findings = std::move(kept);
  return fresh.size() - findings.size();
}

void Baseline::replace(const std::vector<report::Finding>& findings, const base::FileStore& store,
                       llvm::function_ref<bool(const Entry&)> checked) {
  report::Excerpts excerpts(store);
  std::multiset<Entry> fresh;
  std::set<Entry> places;
  for (const report::Finding& finding : findings)
    places.insert(key_of(*fresh.insert(entry_of(finding, excerpts)), Likeness::same_place));
  // A finding may lie outside what was checked, in a header or a build file, and be accepted already.
  std::erase_if(entries_, [&](const Entry& entry) {
    return checked(entry) || places.contains(key_of(entry, Likeness::same_place)) ||
           !llvm::sys::fs::exists(entry.file);
  });
  llvm::append_range(entries_, fresh);
  llvm::sort(entries_);
}

// One entry a line, in a fixed order, so that changes to the file read and merge well.
llvm::Error Baseline::write() const {
  const std::filesystem::path folder = std::filesystem::path(path_).parent_path();
  std::vector<std::string> lines;
  for (const Entry& entry : entries_) {
    const std::string file = std::filesystem::path(entry.file).lexically_relative(folder);
    const std::string about =
        entry.about ? formatted(", \"about\": {0}", llvm::json::Value(llvm::json::Array(
                                                        llvm::map_range(*entry.about, report::json_text))))
                    : "";
    lines.push_back(formatted("\n    {{\"file\": {0}, \"rule\": {1}, \"code\": {2}, \"after\": {3}{4}}",
                              report::json_text(file), report::json_text(entry.rule),
                              report::json_text(entry.code), report::json_text(entry.after), about));
  }
  return base::write_file(path_, formatted("{{\n  \"version\": {0},\n  \"accepted\": [{1}\n  ]\n}\n",
                                           kVersion, llvm::join(lines, ",")));
}

}  // namespace kernfit::config
