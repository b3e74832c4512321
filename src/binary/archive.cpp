#include "binary/archive.h"

#include <archive.h>
#include <archive_entry.h>

namespace kernfit::binary {
namespace {

constexpr size_t kReadBytes = 64 << 10;
constexpr uint64_t kHeaderBytes = 512;

// Feeds libarchive from an Input.
struct Feed {
  Input& input;
  uint64_t offset = 0;

  static la_ssize_t read(archive* reader, void* self, const void** block) {
    Feed& feed = *static_cast<Feed*>(self);
    const llvm::StringRef bytes = feed.input.at(feed.offset, kReadBytes);
    if (bytes.empty() && !feed.input.error().empty()) {
      archive_set_error(reader, EIO, "%s", feed.input.error().c_str());
      return -1;
    }
    *block = bytes.data();
    feed.offset += bytes.size();
    return static_cast<la_ssize_t>(bytes.size());
  }

  static la_int64_t seek(archive* /*reader*/, void* self, la_int64_t distance, int whence) {
    Feed& feed = *static_cast<Feed*>(self);
    const uint64_t size = *feed.input.size();
    const uint64_t target = (whence == SEEK_SET ? 0 : whence == SEEK_CUR ? feed.offset : size) + distance;
    if (target > size) return ARCHIVE_FATAL;
    feed.offset = target;
    return static_cast<la_int64_t>(target);
  }

  static la_int64_t skip(archive* /*reader*/, void* self, la_int64_t wanted) {
    Feed& feed = *static_cast<Feed*>(self);
    const uint64_t skipped = std::min<uint64_t>(wanted, *feed.input.size() - feed.offset);
    feed.offset += skipped;
    return static_cast<la_int64_t>(skipped);
  }
};

class ArchiveReader {
 public:
  ArchiveReader(Input& input, UnpackBudget& budget) : feed_{input}, budget_(budget) {
    for (auto* enable :
         {archive_read_support_filter_gzip, archive_read_support_filter_bzip2, archive_read_support_filter_xz,
          archive_read_support_filter_zstd, archive_read_support_filter_lz4, archive_read_support_format_tar,
          archive_read_support_format_zip, archive_read_support_format_raw,
          archive_read_support_format_empty})
      enable(handle());
    archive_read_set_callback_data(handle(), &feed_);
    archive_read_set_read_callback(handle(), Feed::read);
    if (!input.is_seekable()) return;
    archive_read_set_seek_callback(handle(), Feed::seek);
    archive_read_set_skip_callback(handle(), Feed::skip);
  }

  llvm::Error read(MemberVisitor visit) {
    if (archive_read_open1(handle()) != ARCHIVE_OK) return last_error();
    while (true) {
      archive_entry* entry = nullptr;
      const int status = archive_read_next_header(handle(), &entry);
      if (status == ARCHIVE_EOF) return llvm::Error::success();
      if (status != ARCHIVE_OK && status != ARCHIVE_WARN) return last_error();
      if (llvm::Error error = budget_.spend(kHeaderBytes)) return error;
      const bool is_plain = archive_format(handle()) == ARCHIVE_FORMAT_RAW;
      if (is_plain && archive_filter_count(handle()) == 1) return failure("corrupt archive header");
      if (llvm::Error error = read_member(entry, is_plain, visit)) return error;
      if (is_plain) return llvm::Error::success();
    }
  }

 private:
  archive* handle() const { return handle_.get(); }

  llvm::Error last_error() const {
    const llvm::StringRef message = archive_error_string(handle());
    return failure("damaged archive: {0}", message.empty() ? "truncated or corrupt" : message.trim());
  }

  llvm::Error read_member(archive_entry* entry, bool is_plain, MemberVisitor visit) {
    // Passing over a member costs nothing only where the archive has an index or is not compressed.
    const bool skips_freely = feed_.input.is_seekable() && archive_filter_count(handle()) == 1 &&
                              (archive_format(handle()) & ARCHIVE_FORMAT_BASE_MASK) == ARCHIVE_FORMAT_TAR;
    const bool has_index = feed_.input.is_seekable() && archive_entry_size_is_set(entry) &&
                           archive_format(handle()) == ARCHIVE_FORMAT_ZIP;
    uint64_t position = 0;
    Input member = Input::stream([&](uint64_t offset, llvm::MutableArrayRef<char> buffer) {
      return read_data(position, offset, buffer);
    });
    const char* name = archive_entry_pathname(entry);
    if (!name) name = archive_entry_pathname_utf8(entry);
    if (archive_entry_filetype(entry) == AE_IFREG)
      visit(is_plain ? "" : name && *name ? name : "(unreadable name)", member);
    if (skips_freely || has_index || is_plain) return llvm::Error::success();
    return pass_to(position, UINT64_MAX);
  }

  llvm::Expected<size_t> read_data(uint64_t& position, uint64_t offset, llvm::MutableArrayRef<char> buffer) {
    if (llvm::Error error = pass_to(position, offset)) return error;
    const la_ssize_t count = archive_read_data(handle(), buffer.data(), buffer.size());
    if (count < 0) return last_error();
    if (llvm::Error error = budget_.spend(count)) return error;
    position += count;
    return count;
  }

  llvm::Error pass_to(uint64_t& position, uint64_t offset) {
    while (position < offset) {
      auto count =
          read_data(position, position, llvm::MutableArrayRef(passed_).take_front(offset - position));
      if (!count) return count.takeError();
      if (*count == 0) break;
    }
    return llvm::Error::success();
  }

  Feed feed_;
  UnpackBudget& budget_;
  std::vector<char> passed_ = std::vector<char>(kReadBytes);
  std::unique_ptr<archive, decltype(&archive_read_free)> handle_{archive_read_new(), archive_read_free};
};

}  // namespace

llvm::Error read_archive(Input& input, UnpackBudget& budget, MemberVisitor visit) {
  return ArchiveReader(input, budget).read(visit);
}

}  // namespace kernfit::binary
