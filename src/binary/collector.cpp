#include "binary/collector.h"

#include "binary/coverage.h"
#include "binary/cubin.h"
#include "binary/ptx.h"
#include "binary/sass.h"
#include "catalog/load.h"

namespace kernfit::binary {
namespace {

using catalog::Image;
using catalog::ImageKind;

// Names every kernel of most programs, and some of a large library's, in about 30 ms.
constexpr uint64_t kMaxBytesUnpackedForNames = 32 * kMiB;
constexpr size_t kMaxProblems = 20;

Input take_stored(Input& input, const Entry& entry) {
  if (input.is_seekable()) return input.slice(entry.offset, entry.stored_size);
  return entry.stored_size > kMaxStoredImageBytes ? Input::of_bytes("")
                                                  : input.copy(entry.offset, entry.stored_size);
}

}  // namespace

void Collector::enter_member(llvm::StringRef name) { member_ = binary_.storage->save(name); }

void Collector::report(llvm::Error error) {
  if (!error) return;
  const std::string problem = (member_.empty() ? "" : member_.str() + ": ") + toString(std::move(error));
  if (binary_.problems.size() < kMaxProblems && !llvm::is_contained(binary_.problems, problem))
    binary_.problems.push_back(problem);
}

void Collector::open(uint64_t offset) {
  container_ = {.offset = offset, .member = member_};
  sample_.reset();
  described_.reset();
  chosen_.assign(request_.platform.gpus.size(), std::nullopt);
  has_code_ = false;
}

void Collector::list(const Image& image) {
  container_.images.push_back(image);
  if (!request_.lists_kernels()) return;
  for (auto [gpu, chosen] : llvm::zip(request_.platform.gpus, chosen_))
    chosen = catalog::loads({chosen.value_or(image), image}, *gpu.capability).image;
}

// Whether some card takes `image` rather than any other of the container so far.
bool Collector::is_loaded(const Image& image) const {
  return chosen_.empty() || llvm::any_of(chosen_, [&](const std::optional<Image>& chosen) {
           return chosen && chosen->kind == image.kind && chosen->target == image.target;
         });
}

bool Collector::fails_somewhere() const {
  return llvm::any_of(request_.platform.gpus, [&](const catalog::Gpu& gpu) {
    return catalog::loads(container_.images, *gpu.capability, request_.platform.driver).result ==
           catalog::Load::none;
  });
}

bool Collector::is_better_sample(const Entry& entry) const {
  const auto rank = [](const Entry& one) { return std::pair(one.image.kind != ImageKind::cubin, one.size); };
  return !entry.opaque && !container_.is_named && (!sample_ || rank(entry) < rank(sample_->entry));
}

void Collector::add_image(Input& input, const Entry& entry) {
  list(entry.image);
  const bool counts = request_.lists_kernels() && !is_full_ && is_loaded(entry.image);
  if (counts && entry.opaque) {
    leave_uncounted(entry.image, "only NVIDIA's tools can read it");
  } else if (counts) {
    Payload payload{entry, take_stored(input, entry)};
    read_or_report(payload, request_.detail());
  } else if (is_better_sample(entry)) {
    sample_.reset();
    sample_ = {entry, take_stored(input, entry)};
  }
}

void Collector::add_bare_cubin(Input& input, const Entry& entry) {
  add_image(input, entry);
  // Only the cubin's own sections tell its suffix. For a packed one, the caller has looked at the first
  // block.
  if (sample_ && entry.codec == Codec::none) read_or_report(*sample_, Detail::names);
  if (!described_) return;
  container_.images.clear();
  llvm::fill(chosen_, std::nullopt);
  list(*described_);
  for (Kernel& kernel : container_.kernels) kernel.target = described_->target;
}

llvm::Error Collector::add_bare_ptx(Input& input, uint64_t& offset, const Image& image) {
  list(image);
  const Detail detail = is_loaded(image) ? request_.detail() : Detail::names;
  llvm::Error error =
      read_ptx(input, offset, detail, [&](const Function& read) { keep(read, image, detail); });
  container_.is_named = true;
  return error;
}

llvm::Error Collector::read_image(Payload& payload, Detail detail) {
  const Entry& entry = payload.entry;
  const bool is_packed = entry.codec != Codec::none;
  if (entry.stored_size > kMaxStoredImageBytes && (is_packed || payload.stored.size() == 0))
    return llvm::make_error<OverLimit>(
        formatted("larger than the limit of {0} MiB for a compressed image or one inside an archive",
                  kMaxStoredImageBytes / kMiB));
  Input image = is_packed ? unpack(entry.codec, payload.stored.at(0, entry.stored_size), entry.size, budget_)
                          : payload.stored.slice(0, entry.stored_size);
  const auto visit = [&](const Function& function) { keep(function, entry.image, detail); };
  if (uint64_t start = 0; entry.image.kind == ImageKind::ptx) return read_ptx(image, start, detail, visit);
  auto described = read_cubin(image, detail, visit);
  if (!described) return described.takeError();
  described_ = *described;
  described_->zstd = entry.image.zstd;
  return llvm::Error::success();
}

void Collector::read_or_report(Payload& payload, Detail detail) {
  const Image& image = payload.entry.image;
  llvm::Error error = read_image(payload, detail);
  if (!error) {
    container_.is_named = true;
    if (detail == Detail::fp64 && image.kind == ImageKind::cubin &&
        image.target.capability < kFirstCountedCapability)
      leave_uncounted(image, "machine code before sm_70 is not decoded");
    return;
  }
  const bool is_damage = !error.isA<OverLimit>();
  const std::string cause = toString(std::move(error));
  if (detail != Detail::names) leave_uncounted(image, cause);
  if (is_damage) container_.damage = binary_.storage->save(to_string(image) + ": " + cause);
  has_code_ = true;  // an image that cannot be read is assumed to hold code
}

void Collector::leave_uncounted(const Image& image, llvm::StringRef reason) {
  container_.uncounted.push_back({image, binary_.storage->save(reason)});
}

void Collector::keep(const Function& function, const Image& image, Detail detail) {
  const bool is_library = !library_routine(function.symbol).empty();
  has_code_ |= function.is_kernel || !is_library;
  if (is_full_) return;
  if (function.is_kernel && !container_.is_named) {
    container_.names.push_back(binary_.storage->save(function.symbol));
    bytes_kept_ += 4 * sizeof(llvm::StringRef);
  }
  if (detail != Detail::names && (function.is_kernel || !function.fp64.empty() || function.atomics))
    keep_counts(function, image);
  check_limits();
}

void Collector::keep_counts(const Function& function, const Image& image) {
  Storage& storage = *binary_.storage;
  Kernel kernel{storage.save(function.symbol), image.kind, image.target, function.is_kernel,
                function.counted};
  kernel.atomics = function.atomics;
  kernel.resources = function.resources;
  std::vector<Site> sites;
  for (const auto& [origin, count] : function.fp64) {
    kernel.fp64 += count;
    if (!origin.routine.empty()) kernel.library += count;
    if (origin.line != 0 || !origin.routine.empty())
      sites.push_back({{storage.save(origin.file), origin.line, storage.save(origin.routine)}, count});
  }
  kernel.sites = llvm::ArrayRef(sites).copy(storage.memory());
  container_.kernels.push_back(kernel);
  bytes_kept_ += sizeof(Kernel);
}

void Collector::check_limits() {
  if (is_full_) return;
  const bool too_many_images = image_count_ > kMaxImagesPerBinary;
  is_full_ = too_many_images || bytes_kept_ + binary_.storage->memory().getBytesAllocated() > kMaxKernelBytes;
  if (too_many_images)
    report(failure("more images than the limit of {0}", kMaxImagesPerBinary));
  else if (is_full_)
    report(failure("its kernels' names and counts pass the limit of {0} MiB; name one card with --gpu",
                   kMaxKernelBytes / kMiB));
}

// An image that was the best when it was read may have been outdone by a later one.
void Collector::drop_unloaded_counts() {
  const size_t dropped = std::erase_if(container_.kernels,
                                       [&](const Kernel& one) { return !is_loaded({one.kind, one.target}); });
  bytes_kept_ -= dropped * sizeof(Kernel);
  container_.kernels.shrink_to_fit();
  std::erase_if(container_.uncounted, [&](const Uncounted& one) { return !is_loaded(one.image); });
}

void Collector::close() {
  if (container_.images.empty()) return;
  Seen& seen = seen_[container_.images];
  if (sample_ && !container_.is_named && !has_code_) {
    const bool may_name = request_.all_names || bytes_unpacked_for_names_ < kMaxBytesUnpackedForNames;
    // NVIDIA builds each of its libraries with one toolkit.
    const bool needs_toolkit = request_.platform.driver && !is_nvidia_library(binary_.name);
    if (!seen.has_code || needs_toolkit || (may_name && fails_somewhere())) {
      if (seen.has_code) bytes_unpacked_for_names_ += sample_->entry.size;
      read_or_report(*sample_, Detail::names);
    }
  }
  sample_.reset();
  if (request_.lists_kernels()) drop_unloaded_counts();
  container_.is_empty = container_.is_named && !has_code_;
  seen.has_code |= has_code_;
  if (described_) seen.toolkit = described_->toolkit;
  for (Image& image : container_.images)
    if (image.kind == ImageKind::cubin && !image.toolkit) image.toolkit = seen.toolkit;
  image_count_ += container_.images.size();
  binary_.containers.push_back(std::move(container_));
  check_limits();
}

}  // namespace kernfit::binary
