#pragma once

#include <set>
#include <string>

namespace kernfit::rules {

// What a linker would see in the object of a CUDA file, by mangled names. The rule build-fails publishes it.
struct Symbols {
  std::set<std::string> defined;  // that no other object may define
  std::set<std::string> weak;
  std::set<std::string> needed;
  std::set<std::string> templates;  // the plain names of the function and member templates that it defines
};

}  // namespace kernfit::rules
