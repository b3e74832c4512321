#include "run/injected/find_cupti.h"

#include <link.h>

#include <algorithm>
#include <cstdlib>
#include <set>

#include "run/journal.h"

namespace kernfit::run {
namespace {

constexpr int kOldestMajor = 11;
constexpr int kLastMinorOf11 = 8;

std::vector<std::string> loaded_libraries() {
  std::vector<std::string> paths;
  dl_iterate_phdr(
      [](dl_phdr_info* library, size_t, void* list) {
        static_cast<std::vector<std::string>*>(list)->emplace_back(library->dlpi_name);
        return 0;
      },
      &paths);
  return paths;
}

std::vector<std::string> listed_in(const char* variable) {
  std::vector<std::string> paths;
  const char* value = std::getenv(variable);
  for (std::string_view rest = value ? value : ""; !rest.empty();) {
    const size_t end = std::min(rest.find(':'), rest.size());
    paths.emplace_back(rest.substr(0, end));
    rest.remove_prefix(std::min(end + 1, rest.size()));
  }
  return paths;
}

// The folders that would hold the CUPTI that belongs with a loaded library.
std::vector<std::string> folders_near(const std::string& library) {
  const std::string folder = library.substr(0, library.rfind('/') + 1);
  if (library.find("/libcudart.so") != std::string::npos)
    return {folder, folder + "../../cuda_cupti/lib/", folder + "../extras/CUPTI/lib64/",
            folder + "../../../extras/CUPTI/lib64/"};
  constexpr std::string_view kPackages = "-packages/";
  const size_t packages = library.find(kPackages);
  if (packages == std::string::npos) return {};
  const std::string nvidia = library.substr(0, packages + kPackages.size()) + "nvidia/";
  return {nvidia + "cu13/lib/", nvidia + "cuda_cupti/lib/"};
}

}  // namespace

std::vector<std::string> cupti_candidates(int cuda_version) {
  std::vector<std::string> candidates = listed_in(kChosenCuptiVariable);
  if (!candidates.empty()) return candidates;
  std::set<std::string> seen;
  const auto add = [&](const std::string& path) {
    if (seen.insert(path).second) candidates.push_back(path);
  };
  // A CUPTI that is newer than the driver does not work.
  const auto add_versions_in = [&](const std::string& folder) {
    for (int major = cuda_version / 1000; major >= kOldestMajor; --major)
      add(folder + "libcupti.so." + std::to_string(major));
    // CUDA 11 has the minor version in the name.
    for (int minor = kLastMinorOf11; minor >= 0; --minor)
      add(folder + "libcupti.so.11." + std::to_string(minor));
  };
  const std::vector<std::string> libraries = loaded_libraries();
  for (const std::string& library : libraries)
    if (library.find("/libcupti") != std::string::npos) add(library);
  for (const std::string& library : libraries)
    for (const std::string& folder : folders_near(library)) add_versions_in(folder);
  for (const std::string& path : listed_in(kOtherCuptiVariable)) add(path);
  add_versions_in("");
  return candidates;
}

}  // namespace kernfit::run
