#pragma once

#include "binary/contents.h"
#include "binary/fatbin.h"

namespace kernfit::binary {

// Builds a Binary from the images that a scan meets, and decides which of them are worth unpacking.
//
// Containers with the same images load or fail together on every card. Of each such set it unpacks the
// smallest cubin of one container, or of as many as it takes to find a kernel: that tells the toolkit, and
// that the set is not empty. It unpacks more to name the kernels that fail, to list their resources and to
// count FP64. Under a given driver it unpacks one cubin of every container, as each may come from another
// toolkit.
class Collector {
 public:
  Collector(Binary& binary, const Request& request, UnpackBudget& budget)
      : binary_(binary), request_(request), budget_(budget) {}

  Binary& binary() { return binary_; }
  UnpackBudget& budget() { return budget_; }
  // Whether a limit was reached, and so reading on is of no use.
  bool is_full() const { return is_full_; }

  // Names the member of a static archive that the next containers and problems belong to.
  void enter_member(llvm::StringRef name);
  void report(llvm::Error error);

  // A container is opened, given its images, and closed if it proves whole. `input` must last until then.
  void open(uint64_t offset);
  void add_image(Input& input, const Entry& entry);
  // Each of these is given to a container that holds nothing else. PTX leaves `offset` past its text.
  void add_bare_cubin(Input& input, const Entry& entry);
  llvm::Error add_bare_ptx(Input& input, uint64_t& offset, const catalog::Image& image);
  bool has_kernels() const { return !container_.names.empty(); }
  void close();

 private:
  struct Payload {
    Entry entry;
    Input stored;
  };
  struct Seen {
    bool has_code = false;
    std::optional<catalog::Version> toolkit;
  };

  void list(const catalog::Image& image);
  bool is_loaded(const catalog::Image& image) const;
  bool fails_somewhere() const;
  bool is_better_sample(const Entry& entry) const;
  llvm::Error read_image(Payload& payload, Detail detail);
  void read_or_report(Payload& payload, Detail detail);
  void keep(const Function& function, const catalog::Image& image, Detail detail);
  void keep_counts(const Function& function, const catalog::Image& image);
  void leave_uncounted(const catalog::Image& image, llvm::StringRef reason);
  void drop_unloaded_counts();
  void check_limits();

  Binary& binary_;
  const Request& request_;
  UnpackBudget& budget_;
  llvm::StringRef member_;
  std::map<std::vector<catalog::Image>, Seen> seen_;
  uint64_t bytes_unpacked_for_names_ = 0;
  uint64_t bytes_kept_ = 0;
  size_t image_count_ = 0;
  bool is_full_ = false;

  // Of the open container.
  Container container_;
  std::vector<std::optional<catalog::Image>> chosen_;  // by each card, under Request::lists_kernels
  std::optional<Payload> sample_;
  std::optional<catalog::Image> described_;  // as a cubin of it describes itself
  bool has_code_ = false;
};

}  // namespace kernfit::binary
