#pragma once

#include <functional>

#include "check/session.h"

namespace kernfit::server {

// The session that `kernfit check PATH` would have, with the settings as `store` has them.
using MakeSession =
    std::function<llvm::Expected<check::Session>(const std::string& path, const base::FileStore& store)>;

// What the build makes of a document's code, for a hover on a launch.
struct BuiltAs {
  std::string origin;
  std::vector<catalog::Image> images;
  std::optional<std::vector<catalog::Target>> supports;
  std::vector<std::string> verdicts;  // one for each named card
};

// What one analysis found. It passes through base/jobs/serial.h.
struct Review {
  std::vector<report::Finding> findings;  // in any file
  std::set<std::string> files_read;
  std::vector<BuiltAs> builds;
  std::vector<frontend::ParseRecipe> parses;  // whose main file is the document

  size_t count_parse_errors() const;
};

// Says that a file could not be analysed.
Review failed_review(const std::string& file, const std::string& cause);

// How one open file is analysed. What a keystroke in it cannot change is kept: the settings, the builds, and
// for a header the file that includes it.
class Document {
 public:
  Document(std::string path, const MakeSession& make_session, const base::FileStore& store);

  // Whether a change to this file makes it necessary to open the document anew.
  bool depends_on(const std::string& file) const;

  // See check::Analyser::resume_from.
  void resume_from(frontend::Preambles& preambles) { session_->resume_from(preambles); }

  // A build file is judged without reading the code that it builds. Run this in the background.
  Review review(const base::FileStore& store);

  // The proved fixes of the findings in this file. Takes about as long as two reviews.
  llvm::Expected<edits::Drafts> fix_all(const base::FileStore& store);

  catalog::Platform platform() const { return session_ ? session_->platform() : catalog::Platform(); }

 private:
  llvm::Error open(const MakeSession& make_session, const base::FileStore& store);
  llvm::Error open_at(const std::string& root, const MakeSession& make_session, const base::FileStore& store);
  llvm::Expected<Review> try_review(const base::FileStore& store);

  std::string path_;
  std::optional<check::Session> session_;
  std::string error_;  // why there is no session
  bool is_build_file_ = false;
};

}  // namespace kernfit::server
