// An ordinary program needs every container to load. A library such as cuBLAS does not: it holds kernels for
// one generation only and asks the card which to use, so that 1,200 of its containers never load on an H100.
// The two are told apart by the mix of targets. One file built with stale flags makes a second set of
// targets; many containers in three or more sets, or a second set that is all `a` and `f` targets, come from
// design. Such a library serves a card if its general code loads: the code built for the most capabilities.

#include "binary/coverage.h"

#include <llvm/ADT/Sequence.h>
#include <llvm/ADT/StringExtras.h>

#include <set>

#include "base/error.h"
#include "catalog/toolkits.h"

namespace kernfit::binary {
namespace {

using catalog::Image;
using catalog::Load;
using catalog::Obstacle;

constexpr size_t kLeastContainersToSelect = 8;

std::set<catalog::Target> targets_of(const Group& group) {
  std::set<catalog::Target> targets;
  for (const Image& image : group.images) targets.insert(image.target);
  return targets;
}

bool is_specialised(const Group& group) {
  return llvm::none_of(group.images,
                       [](const Image& image) { return image.target.suffix == catalog::Suffix::none; });
}

bool has_code(const Group& group) {
  return !llvm::all_of(group.containers, std::mem_fn(&Container::is_empty));
}

std::vector<Group> groups_of(const Binary& binary) {
  std::map<std::pair<Place, std::vector<Image>>, std::vector<const Container*>> members;
  for (const Container& container : binary.containers) {
    std::vector<Image> images = container.images;
    std::ranges::sort(images);
    members[{container.place, std::move(images)}].push_back(&container);
  }
  std::vector<Group> groups;
  groups.reserve(members.size());
  for (auto& [key, containers] : members) groups.push_back({key.second, key.first, std::move(containers)});
  std::ranges::sort(groups, std::greater(), [](const Group& group) {
    return std::tuple(group.containers.size(), group.place, group.images);
  });
  return groups;
}

// Where the runtime loads nothing by itself, all rests on what the program loads.
Place deciding_place(const std::vector<Group>& groups) {
  const auto is_registered = [](const Group& group) { return group.place == Place::registered; };
  return llvm::any_of(groups, is_registered) ? Place::registered : Place::embedded;
}

// `groups` are the largest first. One that only adds targets to the main set is no sign of choice.
bool selects_by_design(const std::vector<Group>& groups) {
  std::set<catalog::Target> main_set;
  std::set<std::set<catalog::Target>> other_sets;
  bool has_specialised = false;
  size_t containers = 0;
  for (const Group& group : groups) {
    if (group.place != Place::registered) continue;
    containers += group.containers.size();
    if (is_specialised(group))
      has_specialised = true;
    else if (main_set.empty())
      main_set = targets_of(group);
    else if (!std::ranges::includes(targets_of(group), main_set))
      other_sets.insert(targets_of(group));
  }
  return containers >= kLeastContainersToSelect &&
         (other_sets.size() >= 2 || (has_specialised && other_sets.empty()));
}

// A few containers for many targets may be a stray dependency, and say nothing of the library's own code.
std::vector<size_t> general_groups(const std::vector<Group>& groups) {
  std::map<std::set<catalog::Target>, size_t> sizes;
  size_t total = 0;
  for (const Group& group : groups) {
    if (group.place != Place::registered) continue;
    sizes[targets_of(group)] += group.containers.size();
    total += group.containers.size();
  }
  std::map<std::pair<bool, size_t>, std::vector<size_t>> by_breadth;
  for (const auto& [index, group] : llvm::enumerate(groups)) {
    const auto targets = targets_of(group);
    if (group.place == Place::registered)
      by_breadth[{sizes[targets] >= std::max<size_t>(3, total / 50), targets.size()}].push_back(index);
  }
  return by_breadth.rbegin()->second;
}

// Where no linked cubin fits, the driver links the relocatable code anew. Absent unless all of that fits the
// card.
std::optional<catalog::Verdict> relinked(llvm::ArrayRef<Group> leftovers, int capability,
                                         std::optional<catalog::Version> driver) {
  std::optional<catalog::Verdict> worst;
  for (const Group& input : leftovers) {
    catalog::Verdict verdict = catalog::loads(input.images, capability, driver);
    if (verdict.obstacle == Obstacle::architecture) return std::nullopt;
    if (!worst || verdict.result > worst->result) worst = std::move(verdict);
  }
  if (worst && worst->result <= Load::jit) {
    worst->result = Load::jit;
    worst->reason = "the driver links it anew from the relocatable " + to_string(*worst->image);
  }
  return worst;
}

std::vector<catalog::Verdict> verdicts_on(const Inventory& inventory, int capability,
                                          std::optional<catalog::Version> driver) {
  const auto relink = relinked(inventory.leftovers, capability, driver);
  std::set<catalog::Target> linked_targets;
  for (const Group& input : inventory.leftovers) linked_targets.merge(targets_of(input));
  // The device linker writes only cubins, for the targets of its input.
  const auto is_linked = [&](const Image& image) {
    return image.kind == catalog::ImageKind::cubin && linked_targets.contains(image.target);
  };
  std::vector<catalog::Verdict> verdicts;
  verdicts.reserve(inventory.groups.size());
  for (const Group& group : inventory.groups) {
    verdicts.push_back(catalog::loads(group.images, capability, driver));
    if (relink && verdicts.back().obstacle == Obstacle::architecture && group.place == Place::registered &&
        llvm::all_of(group.images, is_linked))
      verdicts.back() = *relink;
  }
  return verdicts;
}

// As in "cutlass_80_gemm", "Sm89", "ampere_sgemm".
bool names_architecture(llvm::StringRef symbol) {
  const std::string name = symbol.lower();
  for (const llvm::StringRef prefix : {"sm", "sm_", "cutlass_"})
    for (const llvm::StringRef rest : llvm::drop_begin(llvm::split(name, prefix)))
      if (rest.take_while(llvm::isDigit).size() >= 2) return true;
  return llvm::any_of(std::array{"maxwell", "pascal", "volta", "turing", "ampere", "hopper", "blackwell"},
                      [&](const char* generation) { return llvm::StringRef(name).contains(generation); });
}

// Code that only lower cards load is what a file built with stale flags looks like, unless it says that it is
// written for them.
bool is_meant_for_other_cards(const Group& group, int capability) {
  const auto is_lower = [&](const Image& image) {
    return image.target.suffix == catalog::Suffix::none && image.target.capability < capability;
  };
  const auto has_special_kernel = [](const Container* container) {
    return llvm::any_of(container->names, names_architecture);
  };
  return !llvm::all_of(group.images, is_lower) ||
         llvm::none_of(group.containers, std::mem_fn(&Container::is_named)) ||
         llvm::any_of(group.containers, has_special_kernel);
}

// Which groups have to load, given what each does.
std::vector<bool> required_groups(const Inventory& inventory, llvm::ArrayRef<catalog::Verdict> verdicts,
                                  int capability) {
  const Place place = deciding_place(inventory.groups);
  const auto loads = [&](size_t index) { return verdicts[index].result != Load::none; };
  const bool is_served = inventory.selects && llvm::any_of(inventory.general, loads);
  // A library with code for each generation has some for this card beside its general code.
  const bool may_be_stale =
      inventory.is_guessed && llvm::none_of(llvm::seq(verdicts.size()), [&](size_t index) {
        return loads(index) && inventory.groups[index].place == place &&
               !std::ranges::includes(targets_of(inventory.groups[index]),
                                      targets_of(inventory.groups[inventory.general[0]]));
      });
  std::vector<bool> required;
  for (const auto& [index, group] : llvm::enumerate(inventory.groups)) {
    const bool is_meant_for_card = place == Place::registered
                                       ? verdicts[index].obstacle != Obstacle::architecture ||
                                             (may_be_stale && !is_meant_for_other_cards(group, capability))
                                       : loads(index);
    required.push_back(group.place == place && (!is_served || is_meant_for_card));
  }
  return required;
}

}  // namespace

llvm::StringRef to_string(Result result) {
  constexpr const char* kNames[] = {"native", "jit", "partial", "none", "unknown"};
  return kNames[static_cast<size_t>(result)];
}

bool is_nvidia_library(llvm::StringRef path) {
  llvm::StringRef name = path.substr(path.find_last_of("/!") + 1);
  name.consume_front("lib");
  return llvm::is_contained({"cublas", "cublasLt", "cudnn", "cufft", "cusolver", "cusolverMg", "cusparse",
                             "cusparseLt", "cutensor", "nccl", "nvinfer", "nvshmem"},
                            name.take_while(llvm::isAlpha));
}

Inventory take_inventory(const Binary& binary, bool strict) {
  Inventory inventory{.groups = groups_of(binary), .is_damaged = !binary.problems.empty()};
  const auto is_leftover = [](const Group& group) { return group.place == Place::leftover; };
  llvm::copy_if(inventory.groups, std::back_inserter(inventory.leftovers), is_leftover);
  std::erase_if(inventory.groups, is_leftover);
  inventory.has_code = llvm::any_of(inventory.groups, has_code);
  if (inventory.has_code) std::erase_if(inventory.groups, std::not_fn(has_code));
  if (inventory.groups.size() > 1 && deciding_place(inventory.groups) == Place::embedded) {
    inventory.selects = true;
    llvm::append_range(inventory.general, llvm::seq(inventory.groups.size()));
  } else if (!strict && inventory.groups.size() > 1 &&
             (is_nvidia_library(binary.name) || selects_by_design(inventory.groups))) {
    inventory.selects = true;
    inventory.is_guessed = !is_nvidia_library(binary.name);
    inventory.general = general_groups(inventory.groups);
  }
  return inventory;
}

std::string reason_for(llvm::ArrayRef<Miss> misses, int capability) {
  std::set<Image> images;
  for (const Miss& miss : misses) {
    if (miss.verdict.obstacle != Obstacle::architecture) return miss.verdict.reason;
    images.insert(miss.group->images.begin(), miss.group->images.end());
  }
  return catalog::loads(std::vector(images.begin(), images.end()), capability).reason;
}

Coverage judge(const Inventory& inventory, int capability, std::optional<catalog::Version> driver) {
  if (inventory.groups.empty())
    return {.reason = inventory.is_damaged ? "it could not be read" : "it holds no device code"};
  const std::vector<catalog::Verdict> verdicts = verdicts_on(inventory, capability, driver);
  const std::vector<bool> required = required_groups(inventory, verdicts, capability);

  Coverage coverage;
  const catalog::Verdict* deciding = nullptr;
  // All of an ordinary binary is used, so its worst part decides. One that selects takes its best.
  const auto decides = [&](const catalog::Verdict& verdict) {
    return !deciding ||
           (inventory.selects ? verdict.result < deciding->result : verdict.result > deciding->result);
  };
  for (const auto& [index, group, verdict] : llvm::enumerate(inventory.groups, verdicts)) {
    coverage.containers += group.containers.size();
    if (verdict.result < Load::unknown || (required[index] && verdict.result == Load::unknown))
      coverage.loaded += group.containers.size();
    if (!required[index]) continue;
    if (verdict.result == Load::none) {
      coverage.misses.push_back({&group, verdict});
    } else if (!inventory.selects || std::ranges::binary_search(inventory.general, index)) {
      if (decides(verdict)) deciding = &verdict;
    }
    if (group.place == Place::registered) coverage.driver = std::max(coverage.driver, verdict.driver_needed);
  }
  if (deciding) coverage.driver = std::max(coverage.driver, deciding->driver_needed);

  if (!coverage.misses.empty()) {
    coverage.result = coverage.loaded == 0 ? Result::none : Result::partial;
    coverage.reason = reason_for(coverage.misses, capability);
  } else {
    constexpr Result kResults[] = {Result::native, Result::jit, Result::unknown};
    coverage.result = kResults[static_cast<size_t>(deciding->result)];
    coverage.reason = deciding->reason;
  }
  if (!inventory.has_code && !coverage.misses.empty())
    return {.reason = "it holds no kernels, so no launch can fail", .containers = coverage.containers};
  if (inventory.is_damaged && coverage.result != Result::partial)
    return {.reason = "not all of it could be read",
            .containers = coverage.containers,
            .loaded = coverage.loaded};
  return coverage;
}

std::vector<Generation> generations_for(const Inventory& inventory) {
  constexpr int kMaxwell = 50;
  std::set<int> built;
  for (const Group& group : inventory.groups)
    for (const Image& image : group.images) built.insert(image.target.capability);
  std::vector<Generation> generations;
  for (const catalog::TargetInfo& info : catalog::all_targets()) {
    const int capability = info.target.capability;
    if (info.target.suffix == catalog::Suffix::none &&
        ((capability >= kMaxwell && !info.tegra) || built.contains(capability)))
      generations.push_back({capability, info.architecture, info.first_driver});
  }
  return generations;
}

}  // namespace kernfit::binary
