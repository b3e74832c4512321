#pragma once

// From the fates of a binary's containers to one verdict. The fate of each comes from catalog::loads.

#include "binary/contents.h"
#include "catalog/load.h"

namespace kernfit::binary {

// The containers that hold the same images in the same kind of place, and so share a fate.
struct Group {
  std::vector<catalog::Image> images;
  Place place = Place::registered;
  std::vector<const Container*> containers;
};

// Refers to the binary, which must outlive it.
struct Inventory {
  std::vector<Group> groups;  // without leftovers, and without those that hold no code unless all do
  std::vector<Group> leftovers;
  bool has_code = false;
  bool is_damaged = false;
  // Whether it chooses among its containers at run time. Then `general` lists the groups that it can always
  // fall back on.
  bool selects = false;
  std::vector<size_t> general;
  bool is_guessed = false;  // only its mix of targets says that it selects
};

// By the file's name. They all select, even those whose mix of targets looks like a mistake.
bool is_nvidia_library(llvm::StringRef path);

// Under `strict`, every container that the runtime loads by itself must load.
Inventory take_inventory(const Binary& binary, bool strict = false);

enum class Result { native, jit, partial, none, unknown };

llvm::StringRef to_string(Result result);

struct Miss {
  const Group* group = nullptr;
  catalog::Verdict verdict;
};

// One clause for all of them. Misses for want of a target read best as one list of what there is.
std::string reason_for(llvm::ArrayRef<Miss> misses, int capability);

struct Coverage {
  Result result = Result::unknown;
  std::string reason;
  size_t containers = 0;
  size_t loaded = 0;
  std::vector<Miss> misses;   // the groups that had to load and do not, the largest first
  std::optional<int> driver;  // the oldest that takes all that had to load
};

Coverage judge(const Inventory& inventory, int capability, std::optional<catalog::Version> driver);

struct Generation {
  int capability = 0;
  llvm::StringRef architecture;
  std::optional<int> first_driver;
};

// The capabilities worth judging when no card is named: those from Maxwell on, and Tegra's or older ones if
// the binary was built for them.
std::vector<Generation> generations_for(const Inventory& inventory);

}  // namespace kernfit::binary
