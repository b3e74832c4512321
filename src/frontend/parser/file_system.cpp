#include "frontend/parser/file_system.h"

#include <llvm/Support/Path.h>

#include <algorithm>

#include "base/files.h"
#include "frontend/parser/ff_header.h"
#include "frontend/parser/nvcc_syntax.h"
#include "frontend/parser/skipping.h"
#include "frontend/torch/model.h"
#include "resources/builtin_headers.h"
#include "resources/clang_headers.h"

namespace kernfit::frontend {
namespace {

namespace vfs = llvm::vfs;
using Buffer = std::unique_ptr<llvm::MemoryBuffer>;
using base::Input;

// A file on disk whose bytes are fetched only if Clang reads them: it opens many that it then skips.
class LazyFile : public vfs::File {
 public:
  LazyFile(vfs::Status status, std::function<llvm::ErrorOr<Buffer>()> read)
      : status_(std::move(status)), read_(std::move(read)) {}

  llvm::ErrorOr<vfs::Status> status() override { return status_; }
  llvm::ErrorOr<Buffer> getBuffer(const llvm::Twine& /*name*/, int64_t /*size*/, bool /*terminated*/,
                                  bool /*is_volatile*/) override {
    return read_();
  }
  std::error_code close() override { return {}; }

 private:
  vfs::Status status_;
  std::function<llvm::ErrorOr<Buffer>()> read_;
};

// For an overlay that has no file on disk, or a folder above it. Clang tells files apart by their ID.
vfs::Status status_of_new(const std::string& path, llvm::sys::fs::file_type type) {
  const llvm::sys::fs::UniqueID id(UINT64_MAX, base::content_hash(base::real_path(path)));
  return {path, id, {}, 0, 0, 0, type, llvm::sys::fs::all_read};
}

class RecordingFileSystem : public vfs::ProxyFileSystem {
 public:
  RecordingFileSystem(FileView view, base::Inputs& inputs)
      : ProxyFileSystem(vfs::getRealFileSystem()), view_(std::move(view)), inputs_(inputs) {
    for (const base::Resource& file : resources::clang_headers().files)
      add_to_memory({(kClangHeaders + "/" + file.name).str(), file.text()});
    for (const base::Resource& file : resources::builtin_headers().files)
      add_to_memory({(kBuiltinRoot + "/" + file.name).str(), file.text()});
    add_to_memory({kFfHeaderPath.str(), ff_header()});
    for (const MemoryFile& file : view_.memory_files) add_to_memory(file);
  }

  llvm::ErrorOr<vfs::Status> status(const llvm::Twine& name) override {
    const std::string path = name.str();
    if (base::is_within(path, kBuiltinRoot)) return memory_with(path).status(path);
    auto status = ProxyFileSystem::status(path);
    if (const std::string* overlay = view_.store.overlay(path))
      status = vfs::Status::copyWithNewSize(
          status ? *status : status_of_new(path, llvm::sys::fs::file_type::regular_file), overlay->size());
    if (!status && view_.store.exists(path))
      status = status_of_new(path, llvm::sys::fs::file_type::directory_file);
    inputs_.try_emplace(path, Input{status ? Input::Kind::present : Input::Kind::absent});
    return status;
  }

  llvm::ErrorOr<std::unique_ptr<vfs::File>> openFileForRead(const llvm::Twine& name) override {
    const std::string path = name.str();
    if (base::is_within(path, kBuiltinRoot)) return memory_with(path).openFileForRead(path);
    const auto found = status(path);
    if (!found) return found.getError();
    if (found->isDirectory()) return std::make_error_code(std::errc::is_a_directory);
    // `#include "/dev/zero"` or a pipe would never end.
    if (!found->isRegularFile()) return std::make_error_code(std::errc::not_supported);
    if (found->getSize() > base::kMaxTextBytes) return std::make_error_code(std::errc::file_too_large);
    return std::make_unique<LazyFile>(*found, [this, path, status = *found] { return read(path, status); });
  }

 private:
  void add_to_memory(const MemoryFile& file) {
    memory_.addFileNoOwn(file.path, /*ModificationTime=*/0, llvm::MemoryBufferRef(file.text, ""));
  }

  // PyTorch's headers, and their folders, come into being when they are asked for.
  vfs::InMemoryFileSystem& memory_with(const std::string& path) {
    if (!base::is_within(path, kTorchIncludeDir)) return memory_;
    if (const llvm::StringRef text = torch_header_text(path); !text.empty())
      add_to_memory({path, text});
    else if (!llvm::sys::path::has_extension(path))
      add_to_memory({path + "/.folder", ""});
    return memory_;
  }

  llvm::ErrorOr<Buffer> read(const std::string& path, const vfs::Status& status) {
    const std::string* overlay = view_.store.overlay(path);
    auto buffer =
        overlay ? llvm::MemoryBuffer::getMemBuffer(*overlay, path) : llvm::MemoryBuffer::getFile(path);
    // No file ever has this hash, so a result that lacks an unreadable file is never served again.
    inputs_[path] = {Input::Kind::content, 0};
    if (!buffer) return buffer;
    const llvm::StringRef text = (*buffer)->getBuffer();
    const bool of_library = std::ranges::any_of(
        view_.library_dirs, [&](const std::string& dir) { return base::is_within(path, dir); });
    if (of_library)
      inputs_[path] = {Input::Kind::stamp,
                       base::stamp_hash(status.getSize(), status.getLastModificationTime())};
    else
      inputs_[path].hash = base::content_hash(text);
    auto rewritten = view_.cuda ? without_nvcc_syntax(text) : std::nullopt;
    if (!rewritten && of_library && llvm::sys::path::filename(path).starts_with("curand_"))
      rewritten = without_number_tables(text);
    if (rewritten) return llvm::MemoryBuffer::getMemBufferCopy(*rewritten, path);
    return buffer;
  }

  FileView view_;
  base::Inputs& inputs_;
  vfs::InMemoryFileSystem memory_;
};

}  // namespace

bool is_builtin_header(llvm::StringRef path) {
  if (!base::is_within(path, kBuiltinRoot)) return false;
  if (path == kFfHeaderPath || !torch_header_text(path).empty()) return true;
  if (base::is_within(path, kClangHeaders))
    return !resources::clang_headers().text(path.substr(kClangHeaders.size() + 1)).empty();
  return !resources::builtin_headers().text(path.substr(kBuiltinRoot.size() + 1)).empty();
}

llvm::IntrusiveRefCntPtr<vfs::FileSystem> make_file_system(const FileView& view, base::Inputs& inputs) {
  return llvm::makeIntrusiveRefCnt<RecordingFileSystem>(view, inputs);
}

}  // namespace kernfit::frontend
