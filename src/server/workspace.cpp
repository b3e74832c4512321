#include "server/workspace.h"

#include <poll.h>

#include "base/error.h"
#include "base/jobs/serial.h"

namespace kernfit::server {
namespace {

constexpr std::chrono::milliseconds kPause(1500);
constexpr std::chrono::milliseconds kLongestWaitForResident(500);
// Each takes as much memory as a worker.
constexpr size_t kMostPreambles = 4;

std::set<std::string> files_with_findings(const Review& review) {
  std::set<std::string> files;
  for (const report::Finding& finding : review.findings)
    if (llvm::StringRef(finding.where.file).starts_with("/")) files.insert(finding.where.file);
  return files;
}

}  // namespace

void Workspace::open(const lsp::TextDocumentItem& item) {
  // A byte order mark that the editor counts as a character must be one for the parser too.
  llvm::StringRef text = item.text;
  const std::string start = text.consume_front(base::kUtf8Bom) ? " " : "";
  tabs_[item.uri.uri().str()] = {base::real_path(path_of(item.uri)), item.version, start + text.str()};
  activate(item.uri.uri().str());
}

void Workspace::change(const lsp::DidChangeTextDocumentParams& changes) {
  const auto found = tabs_.find(changes.textDocument.uri.uri().str());
  if (found == tabs_.end()) return;
  auto& [uri, tab] = *found;
  for (const lsp::TextDocumentContentChangeEvent& change : changes.contentChanges)
    tab.text = changed(std::move(tab.text), change);
  tab.version = changes.textDocument.version;
  activate(uri);
}

void Workspace::activate(const std::string& uri) {
  const auto& [file, version, text] = tabs_.at(uri);
  const std::string before = store_.read_or_empty(file);
  const bool differs = before != text;
  store_.set_overlay(file, text);
  buffers_[file] = {uri, version};
  OpenFile& open = open_[file];
  open.touched = Clock::now();
  if (differs && open.latest) open.edited_at = first_difference(before, text);
  for (Request& request : std::exchange(open.requests, {})) request(nullptr);
  outdate(file, open);
  if (differs) note_change(file);
}

void Workspace::close(const lsp::URIForFile& uri) {
  const auto tab = tabs_.extract(uri.uri().str());
  if (!tab) return;
  const std::string& file = tab.mapped().file;
  for (const auto& [name, other] : tabs_)
    if (other.file == file) return activate(name);

  auto closed = open_.extract(file);
  if (running_for_ == file) stop_running();
  if (resident_for_ == file) drop_resident();
  for (Request& request : closed.mapped().requests) request(nullptr);
  store_.remove_overlay(file);
  if (store_.read_or_empty(file) != tab.mapped().text) note_change(file);
  std::set<std::string> files = files_with_findings(closed.mapped().shown);
  files.insert(file);
  publish(files);
  buffers_.erase(file);
}

void Workspace::reload() {
  drop_resident();
  for (auto& [file, open] : open_) {
    open.document.reset();
    open.is_being_typed = false;
    outdate(file, open);
  }
}

void Workspace::note_change(const std::string& changed) {
  for (PendingFix& fix : fixes_) fix.drafts.reset();
  for (auto& [file, open] : open_) {
    if (open.document && open.document->depends_on(changed)) open.document.reset();
    if (file != changed && open.document && open.latest && !open.latest->files_read.contains(changed))
      continue;
    if (file != changed && file == resident_for_) drop_resident();
    open.is_being_typed = open.latest.has_value();
    outdate(file, open);
  }
}

void Workspace::outdate(const std::string& file, OpenFile& open) {
  open.is_current = open.is_held = false;
  if (running_for_ != file) return;
  running_is_outdated_ = true;
  if (from_scratch_ ? open.latest.has_value() : Clock::now() > running_since_ + kLongestWaitForResident)
    stop_running();
}

void Workspace::stop_running() {
  if (running_ && !from_scratch_) resident_.reset();
  from_scratch_.reset();
  running_ = nullptr;
}

void Workspace::drop_resident() {
  if (!from_scratch_) running_ = nullptr;
  resident_.reset();
}

void Workspace::keep_resident(const std::string& file, OpenFile& open) {
  const std::vector<frontend::ParseRecipe>& parses = open.latest->parses;
  const auto is_later = [&](const auto& other) { return other.second.touched > open.touched; };
  if (parses.empty() || parses.size() > kMostPreambles || !open.document || llvm::any_of(open_, is_later))
    return;
  if (resident_ && resident_for_ == file && resident_->suits(parses, *store_.overlay(file))) return;
  resident_.reset();
  resident_for_ = file;
  resident_.emplace(*open.document, parses, store_, open.edited_at);
}

void Workspace::when_current(const std::string& file, Request request) {
  const auto open = open_.find(file);
  if (open == open_.end()) return request(nullptr);
  if (open->second.is_current) return request(&*open->second.latest);
  open->second.requests.push_back(std::move(request));
}

catalog::Platform Workspace::platform(const std::string& file) const {
  const auto open = open_.find(file);
  return open != open_.end() && open->second.document ? open->second.document->platform()
                                                      : catalog::Platform();
}

void Workspace::fix_all(const std::string& file, FixedAll done) { fixes_.push_back({file, std::move(done)}); }

// Making the fixes and handing them over are two steps, so that what was typed meanwhile is seen first.
void Workspace::advance_fix() {
  auto& [file, done, drafts] = fixes_.front();
  if (drafts) {
    done(std::move(*drafts));
  } else {
    auto made = open_.contains(file) ? document_of(file).fix_all(store_) : edits::Drafts();
    if (made) {
      drafts = std::move(*made);
      return;
    }
    done(made.takeError());
  }
  fixes_.pop_front();
}

Document& Workspace::document_of(const std::string& file) {
  std::optional<Document>& document = open_.at(file).document;
  return document ? *document : document.emplace(file, make_session_, store_);
}

void Workspace::work_until_readable(int input) {
  for (pollfd watched[] = {{input, POLLIN, 0}, {}}; poll(watched, 1, 0) <= 0;) {
    if (!fixes_.empty()) {
      advance_fix();
      continue;
    }
    if (!running_) start_next();
    watched[1] = {running_ ? running_->descriptor() : -1, POLLIN, 0};
    poll(watched, 2, show_held());
    if (watched[0].revents == 0 && watched[1].revents != 0) finish();
  }
}

void Workspace::start_next() {
  auto waiting = llvm::make_filter_range(open_, [](const auto& file) { return !file.second.is_current; });
  if (waiting.empty()) return;
  running_for_ = llvm::max_element(waiting, [](const auto& a, const auto& b) {
                   return a.second.touched < b.second.touched;
                 })->first;
  running_is_outdated_ = false;
  Document& document = document_of(running_for_);
  const std::string& text = *store_.overlay(running_for_);
  running_since_ = Clock::now();
  if (resident_ && resident_for_ == running_for_ && resident_->is_ready() && resident_->suits({}, text)) {
    running_ = &resident_->review(text);
  } else {
    running_ =
        &from_scratch_.emplace([&](llvm::StringRef) { return base::to_bytes(document.review(store_)); });
    running_->ask("");
  }
}

void Workspace::finish() {
  const std::optional<std::string> bytes = running_->answer();
  // If a resident has ended, the file is analysed from scratch.
  if (!bytes && !from_scratch_) return stop_running();
  from_scratch_.reset();
  running_ = nullptr;
  OpenFile& open = open_.at(running_for_);
  open.latest =
      bytes ? base::from_bytes<Review>(*bytes) : failed_review(running_for_, "kernfit crashed on this text");
  if (running_is_outdated_) return;
  open.is_current = true;
  open.is_held = open.is_being_typed && open.latest->count_parse_errors() > open.shown.count_parse_errors();
  if (!open.is_held) show(running_for_, *open.latest);
  for (Request& request : std::exchange(open.requests, {})) request(&*open.latest);
  keep_resident(running_for_, open);
}

int Workspace::show_held() {
  Clock::time_point last_touched;
  for (const auto& [file, open] : open_) last_touched = std::max(last_touched, open.touched);
  const auto left =
      std::chrono::ceil<std::chrono::milliseconds>(last_touched + kPause - Clock::now()).count();
  for (auto& [file, open] : open_) {
    if (open.is_held && left > 0) return static_cast<int>(left);
    if (std::exchange(open.is_held, false)) show(file, *open.latest);
  }
  return -1;
}

void Workspace::show(const std::string& file, Review review) {
  std::set<std::string> files = files_with_findings(review);
  files.merge(files_with_findings(std::exchange(open_.at(file).shown, std::move(review))));
  std::erase_if(files, [&](const std::string& other) { return open_.contains(other); });
  files.insert(file);
  publish(files);
}

// An open file shows its own findings. Any other shows those that the open files have met in it.
void Workspace::publish(const std::set<std::string>& files) {
  View view = this->view();
  for (const std::string& file : files) {
    const std::string uri = view.uri(file);
    llvm::json::Object message{{"uri", uri}};
    check::Findings findings;
    for (const auto& [source, open] : open_) {
      if (source == file || !open_.contains(file))
        llvm::copy_if(open.shown.findings, std::back_inserter(findings),
                      [&](const report::Finding& one) { return one.where.file == file; });
    }
    check::merge_findings(findings);
    if (open_.contains(file)) message["version"] = buffers_.at(file).version;
    if (const auto before = published_as_.extract(file); before && before.mapped() != uri)
      publish_(llvm::json::Object{{"uri", before.mapped()}, {"diagnostics", llvm::json::Array()}});
    if (!findings.empty()) published_as_[file] = uri;
    llvm::json::Array diagnostics;
    for (const report::Finding& finding : findings) diagnostics.push_back(view.diagnostic(finding));
    message["diagnostics"] = std::move(diagnostics);
    publish_(std::move(message));
  }
}

}  // namespace kernfit::server
