#include "server/resident.h"

#include <poll.h>

#include "base/jobs/serial.h"
#include "base/jobs/workers.h"
#include "frontend/parser/growing_file.h"

namespace kernfit::server {
namespace {

using Answer = std::optional<std::string>;

// Just past the last #include before the edit.
size_t end_of_includes(const std::string& text, size_t edited_at) {
  const size_t last = llvm::StringRef(text).take_front(edited_at).rfind("#include");
  if (last == std::string::npos) return 0;
  const size_t next_code = text.find_first_of("{;", last);
  return frontend::boundary_before(text, std::min(next_code, edited_at));
}

// What the first process holds. Its child has a copy, in which the preambles reach further.
class Reader {
 public:
  Reader(Document& document, llvm::ArrayRef<frontend::ParseRecipe> parses, base::FileStore store,
         size_t offset)
      : document_(document),
        path_(parses.front().path),
        store_(std::move(store)),
        preambles_(parses, store_),
        offset_(offset) {}

  Answer start() {
    base::become_worker();
    document_.resume_from(preambles_);
    return preambles_.read_up_to(*store_.overlay(path_), offset_) ? Answer("") : std::nullopt;
  }

  Answer review(const std::string& text) {
    if (!preambles_.continue_with(text)) return std::nullopt;
    const size_t edited_at = first_difference(*store_.overlay(path_), text);
    store_.set_overlay(path_, text);
    const size_t offset = frontend::boundary_before(text, edited_at);
    if (edited_at < child_offset_ || (offset > child_offset_ && edited_at < text.size()))
      move_child_to(offset);
    if (child_) {
      child_->ask(text);
      if (Answer answer = child_->answer()) return answer;
      child_.reset();
    }
    return review_here();
  }

 private:
  void move_child_to(size_t offset) {
    child_.reset();
    child_offset_ = offset;
    if (offset <= offset_) return;
    child_.emplace([&](llvm::StringRef text) -> Answer {
      const bool can_go_on = std::exchange(offset_, offset) == offset ? preambles_.continue_with(text)
                                                                      : preambles_.read_up_to(text, offset);
      store_.set_overlay(path_, text.str());
      return can_go_on ? review_here() : std::nullopt;
    });
  }

  // The parses themselves are finished in workers, so this process stays as it is.
  Answer review_here() { return base::to_bytes(document_.review(store_)); }

  Document& document_;
  std::string path_;
  base::FileStore store_;
  frontend::Preambles preambles_;
  size_t offset_;  // as far as the preambles have read
  std::optional<Background> child_;
  size_t child_offset_ = 0;  // also of a child that could not stop there
};

}  // namespace

size_t first_difference(llvm::StringRef before, llvm::StringRef after) {
  return std::ranges::mismatch(before, after).in2 - after.begin();
}

Resident::Resident(Document& document, std::vector<frontend::ParseRecipe> parses,
                   const base::FileStore& store, size_t edited_at)
    : parses_(std::move(parses)) {
  const std::string& text = *store.overlay(parses_.front().path);
  start_ = text.substr(0, end_of_includes(text, edited_at));
  std::optional<Reader> reader;
  process_.emplace([&](llvm::StringRef question) {
    return reader ? reader->review(question.str())
                  : reader.emplace(document, parses_, store, start_.size()).start();
  });
  process_->ask("");
}

bool Resident::is_ready() {
  pollfd answered{process_->descriptor(), POLLIN, 0};
  if (!has_started_ && poll(&answered, 1, /*timeout=*/0) > 0) has_started_ = process_->answer().has_value();
  return has_started_.value_or(false);
}

bool Resident::suits(llvm::ArrayRef<frontend::ParseRecipe> parses, llvm::StringRef text) const {
  const auto without_leniency = [](frontend::ParseRecipe parse) {
    parse.needs.leniency = {};
    return base::to_bytes(parse);
  };
  const auto is_held = [&](const frontend::ParseRecipe& parse) {
    return llvm::is_contained(llvm::map_range(parses_, without_leniency), without_leniency(parse));
  };
  return text.starts_with(start_) && llvm::all_of(parses, is_held);
}

const Background& Resident::review(llvm::StringRef text) const {
  process_->ask(text);
  return *process_;
}

}  // namespace kernfit::server
