#pragma once

// The open files, and the work of keeping their findings current.
//
// One analysis runs at a time, in the background, for the file that was touched last. A change kills the
// analysis that it outdates, unless that is the file's first: it fills the cache, and would never end under
// steady typing. The file that is being typed in has a resident, whose analyses are so short that they are
// left to end. A result with new parse errors is most likely of a half-typed line, so it is shown only once
// the typing has paused or the file is saved.

#include <llvm/ADT/FunctionExtras.h>

#include <chrono>
#include <deque>

#include "server/resident.h"
#include "server/view.h"

namespace kernfit::server {

class Workspace {
 public:
  using Publish = std::function<void(llvm::json::Object diagnostics)>;
  // Gets the file's findings, or null if it has changed or been closed meanwhile.
  using Request = llvm::unique_function<void(const Review*)>;

  Workspace(MakeSession make_session, Publish publish)
      : make_session_(std::move(make_session)), publish_(std::move(publish)) {}

  void open(const lsp::TextDocumentItem& item);
  void change(const lsp::DidChangeTextDocumentParams& changes);
  void close(const lsp::URIForFile& uri);
  // Something on disk has changed: a file was saved, or a branch checked out.
  void reload();

  // The rest name files by their real path.

  // Calls `request` as soon as the findings are those of the present text.
  void when_current(const std::string& file, Request request);

  void send_versions_with_edits() { takes_versions_ = true; }
  View view() const { return {store_, buffers_, takes_versions_}; }
  catalog::Platform platform(const std::string& file) const;
  // Calls `done` with edits for the text as it is then, whatever has been typed meanwhile.
  using FixedAll = llvm::unique_function<void(llvm::Expected<edits::Drafts>)>;
  void fix_all(const std::string& file, FixedAll done);

  // Analyses and publishes until there is something to read on `input`.
  void work_until_readable(int input);

 private:
  using Clock = std::chrono::steady_clock;

  struct OpenFile {
    Clock::time_point touched;
    bool is_being_typed = false;
    size_t edited_at = std::string::npos;
    std::optional<Document> document;  // absent until it is needed again
    std::optional<Review> latest;
    bool is_current = false;  // `latest` is of the present text
    bool is_held = false;     // `latest` waits for a pause
    Review shown;
    std::vector<Request> requests;
  };

  // One file may be open under several names. The one that was touched last is analysed.
  struct Tab {
    std::string file;
    int64_t version = 0;
    std::string text;
  };

  struct PendingFix {
    std::string file;
    FixedAll done;
    std::optional<edits::Drafts> drafts;  // until the next change
  };

  void activate(const std::string& uri);
  void advance_fix();
  Document& document_of(const std::string& file);
  void note_change(const std::string& file);
  void outdate(const std::string& file, OpenFile& open);
  void start_next();
  void finish();
  void stop_running();
  void drop_resident();
  void keep_resident(const std::string& file, OpenFile& open);
  void show(const std::string& file, Review review);
  void publish(const std::set<std::string>& files);
  // Shows the results that have waited long enough, and returns the milliseconds until the next has, or -1.
  int show_held();

  MakeSession make_session_;
  Publish publish_;
  base::FileStore store_;
  std::map<std::string, Tab> tabs_;  // by URI
  Buffers buffers_;
  std::map<std::string, std::string> published_as_;  // the URI of each file that has diagnostics
  std::deque<PendingFix> fixes_;
  bool takes_versions_ = false;
  std::map<std::string, OpenFile> open_;
  std::optional<Background> from_scratch_;
  std::optional<Resident> resident_;
  std::string resident_for_;
  const Background* running_ = nullptr;  // of one of those two
  Clock::time_point running_since_;
  std::string running_for_;
  bool running_is_outdated_ = false;
};

}  // namespace kernfit::server
