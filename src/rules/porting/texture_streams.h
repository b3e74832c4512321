#pragma once

// A texture that is kept in constant memory has one value for all kernels, so its copies must be ordered with
// the launches that read it. These functions find the cheapest way that is right for a project.

#include <set>

#include "rules/porting/project_text.h"

namespace kernfit::rules {

// Whether the default stream waits for every stream that code in these files can be given.
bool has_only_blocking_streams(ProjectText& project, const std::set<std::string>& files);

struct LaunchText {
  const SourceText* source;
  std::vector<SourceText::Run> configuration;  // between <<< and >>>

  bool names_stream() const;
  // Makes its stream bindless::on(stream).
  std::vector<report::Edit> on_its_stream() const;
};

// Nothing if these files can start kernels in other ways too, as through cudaLaunchKernel. Thrust on its
// default stream is told of by `uses_default_stream`.
std::optional<std::vector<LaunchText>> launches_in(ProjectText& project, const std::set<std::string>& files,
                                                   bool& uses_default_stream);

// The edits that have host code set a module's textures through bindless_driver.h, and the places that need
// that header. Nothing if the code calls a function that the header lacks, or is not C or C++.
struct DriverPort {
  std::vector<report::Edit> edits;
  std::vector<ProjectText::Place> users;
};
std::optional<DriverPort> port_driver_calls(ProjectText& project);

// Whether some file asks a module for one of these textures by its name.
bool is_bound_by_name(ProjectText& project, llvm::ArrayRef<std::string> textures);

}  // namespace kernfit::rules
