#include "frontend/parser/file_system.h"

#include <llvm/Support/Path.h>

#include <algorithm>

#include "base/error.h"
#include "base/files.h"
#include "frontend/parser/configured.h"
#include "frontend/parser/ff_header.h"
#include "frontend/parser/nvcc_syntax.h"
#include "frontend/parser/skipping.h"
#include "frontend/parser/windows.h"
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

Input stamp_of(const vfs::Status& status) {
  return {Input::Kind::stamp, base::stamp_hash(status.getSize(), status.getLastModificationTime())};
}

// Empty if there is no such header. `path` is below kBuiltinRoot.
llvm::StringRef builtin_text(llvm::StringRef path) {
  if (path == kFfHeaderPath) return ff_header();
  if (const llvm::StringRef text = torch_header_text(path); !text.empty()) return text;
  if (base::is_within(path, kClangHeaders))
    return resources::clang_headers().text(path.substr(kClangHeaders.size() + 1));
  return resources::builtin_headers().text(path.substr(kBuiltinRoot.size() + 1));
}

// No file has this hash, so a result that lacks an unreadable file is never served again.
constexpr Input kNeverCurrent{Input::Kind::content, 0};

class RecordingFileSystem : public vfs::ProxyFileSystem {
 public:
  RecordingFileSystem(FileView view, base::Inputs& inputs)
      : ProxyFileSystem(vfs::getRealFileSystem()), view_(std::move(view)), inputs_(inputs) {
    for (const base::Resource& file : resources::builtin_headers().files)
      add_folder(llvm::sys::path::parent_path((kBuiltinRoot + "/" + file.name).str()));
    add_folder(kClangHeaders);
    add_folder(llvm::sys::path::parent_path(kFfHeaderPath));
    for (const MemoryFile& file : view_.memory_files) add_to_memory(file);
  }

  llvm::ErrorOr<vfs::Status> status(const llvm::Twine& name) override {
    const std::string path = name.str();
    if (base::is_within(path, kBuiltinRoot)) return memory_with(path).status(path);
    auto status = ProxyFileSystem::status(path);
    const bool is_installed = this->is_installed(path);
    if (!status && !is_installed && view_.store.exists(path) && !view_.store.overlay(path))
      return status_of_new(path, llvm::sys::fs::file_type::directory_file);
    if (const std::string* overlay = is_installed ? nullptr : view_.store.overlay(path))
      status = vfs::Status::copyWithNewSize(
          status ? *status : status_of_new(path, llvm::sys::fs::file_type::regular_file), overlay->size());
    inputs_.try_emplace(path, Input{status ? Input::Kind::present : Input::Kind::absent});
    return status || is_installed || !view_.windows ? status : status_as_windows(path);
  }

  llvm::ErrorOr<std::unique_ptr<vfs::File>> openFileForRead(const llvm::Twine& name) override {
    const std::string path = name.str();
    if (base::is_within(path, kBuiltinRoot)) return memory_with(path).openFileForRead(path);
    const auto found = status(path);
    if (!found) return found.getError();
    if (found->isDirectory()) return std::make_error_code(std::errc::is_a_directory);
    // `#include "/dev/zero"` or a pipe would never end.
    if (!found->isRegularFile()) return std::make_error_code(std::errc::not_supported);
    if (is_installed(path))
      return std::make_unique<LazyFile>(*found, [this, status = *found] { return read_installed(status); });
    // Its size is known only when it has been decoded.
    const std::string text = read_from_store(found->getName().str());
    vfs::Status decoded = vfs::Status::copyWithNewSize(*found, text.size());
    decoded.ExposesExternalVFSPath = found->ExposesExternalVFSPath;
    return std::make_unique<LazyFile>(decoded, [text, name = decoded.getName().str()] {
      return llvm::MemoryBuffer::getMemBufferCopy(text, name);
    });
  }

 private:
  bool is_installed(llvm::StringRef path) const {
    return std::ranges::any_of(view_.installed_dirs,
                               [&](const std::string& dir) { return base::is_within(path, dir); });
  }

  llvm::ErrorOr<vfs::Status> status_as_windows(const std::string& path) {
    const std::string resolved = resolve_as_windows(path, [&](const std::string& folder) {
      if (const auto listed = ProxyFileSystem::status(folder)) inputs_[folder] = stamp_of(*listed);
    });
    auto found = ProxyFileSystem::status(resolved);
    if (found) found->ExposesExternalVFSPath = true;
    return found;
  }

  void add_to_memory(const MemoryFile& file) {
    memory_.addFileNoOwn(file.path, /*ModificationTime=*/0, llvm::MemoryBufferRef(file.text, ""));
  }

  void add_folder(llvm::StringRef path) { add_to_memory({path.str() + "/.folder", ""}); }

  void configure(const std::string& path) {
    const std::string real = path.substr(kConfiguredRoot.size());
    if (const auto folder = status(real); folder && folder->isDirectory())
      add_folder(path);
    else if (const std::string source = real + kTemplateSuffix.str(); status(source))
      memory_.addFile(path, /*ModificationTime=*/0,
                      llvm::MemoryBuffer::getMemBufferCopy(configured_header(read_from_store(source))));
  }

  // Headers come into being when they are asked for, as to add one is to hash it.
  vfs::InMemoryFileSystem& memory_with(const std::string& path) {
    if (base::is_within(path, kConfiguredRoot)) configure(path);
    for (const llvm::StringRef text : {windows_header_text(path), builtin_text(path)})
      if (!text.empty()) add_to_memory({path, text});
    if (base::is_within(path, kTorchIncludeDir) && !llvm::sys::path::has_extension(path)) add_folder(path);
    return memory_;
  }

  llvm::ErrorOr<Buffer> read_installed(const vfs::Status& status) {
    const std::string path = status.getName().str();
    auto buffer = llvm::MemoryBuffer::getFile(path);
    inputs_[path] = buffer ? stamp_of(status) : kNeverCurrent;
    if (buffer && llvm::sys::path::filename(path).starts_with("curand_"))
      if (const auto rewritten = without_number_tables((*buffer)->getBuffer()))
        return llvm::MemoryBuffer::getMemBufferCopy(*rewritten, path);
    return buffer;
  }

  // A file that cannot be read becomes an error that says why. Clang would stop, or call it missing.
  std::string read_from_store(const std::string& path) {
    auto text = view_.store.read(path);
    inputs_[path] =
        text ? Input{Input::Kind::content, base::content_hash(*text), base::place_hash(path)} : kNeverCurrent;
    if (!text)
      return formatted("#error {0}\n",
                       llvm::StringRef(toString(text.takeError())).split("cannot read: ").second.str());
    auto rewritten = view_.cuda ? without_nvcc_syntax(*text) : std::nullopt;
    return std::move(rewritten ? *rewritten : *text);
  }

  FileView view_;
  base::Inputs& inputs_;
  vfs::InMemoryFileSystem memory_;
};

}  // namespace

bool is_builtin_header(llvm::StringRef path) {
  return base::is_within(path, kBuiltinRoot) && !builtin_text(path).empty();
}

llvm::IntrusiveRefCntPtr<vfs::FileSystem> make_file_system(const FileView& view, base::Inputs& inputs) {
  return llvm::makeIntrusiveRefCnt<RecordingFileSystem>(view, inputs);
}

}  // namespace kernfit::frontend
