#pragma once

// The facts that reading a binary yields.

#include <llvm/ADT/StringSet.h>
#include <llvm/Support/Allocator.h>

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "binary/function.h"
#include "catalog/platform.h"
#include "catalog/target.h"

namespace kernfit::binary {

// What to find out beyond the list of images, which costs next to nothing.
struct Request {
  catalog::Platform platform;  // kernels are named where they fail on one of its cards
  bool all_names = false;      // name them all, however much has to be unpacked
  bool fp64 = false;           // count in the images that those cards load, or with no card in all
  bool resources = false;      // read each kernel's registers and memory from the same images

  Detail detail() const { return fp64 ? Detail::fp64 : resources ? Detail::resources : Detail::names; }
  bool lists_kernels() const { return fp64 || resources; }
};

struct Site {
  Origin origin;
  unsigned fp64 = 0;
};

struct Kernel {
  llvm::StringRef symbol;
  catalog::ImageKind kind = catalog::ImageKind::cubin;
  catalog::Target target;
  bool is_kernel = true;  // or else a device function that was not inlined
  bool counted = false;
  unsigned fp64 = 0;
  unsigned library = 0;  // of `fp64`, those inside library routines
  unsigned atomics = 0;
  llvm::ArrayRef<Site> sites;  // those with a line or a routine
  std::optional<Resources> resources;
};

enum class Place {
  registered,  // the CUDA runtime loads it by itself, or it is a file of its own
  embedded,    // among a program's data, for the program to load if it chooses
  leftover,    // input of the device linker that stayed in the linked file, for the driver to link anew
};

// An image whose kernels could not be read, or whose FP64 could not be counted.
struct Uncounted {
  catalog::Image image;
  llvm::StringRef reason;
};

// A fatbin, or a cubin or PTX text that stands alone.
struct Container {
  uint64_t offset = 0;
  Place place = Place::registered;
  llvm::StringRef member;  // of a static archive
  std::vector<catalog::Image> images;
  llvm::StringRef damage;              // what was wrong with an image that was unpacked
  bool is_empty = false;               // known to hold no code, like the stub that nvcc adds when it links
  bool is_named = false;               // `names` was read
  std::vector<llvm::StringRef> names;  // the symbols of its kernels
  std::vector<Kernel> kernels;         // under Request::lists_kernels
  std::vector<Uncounted> uncounted;    // likewise
};

// What the strings and sites of one binary point into.
struct Storage {
  // Equal texts are kept once, at one address.
  llvm::StringRef save(llvm::StringRef text) { return strings.insert(text).first->first(); }
  llvm::BumpPtrAllocator& memory() { return strings.getAllocator(); }

  llvm::StringSet<llvm::BumpPtrAllocator> strings;
};

// One file, or one member of an archive. A static archive is one binary.
struct Binary {
  std::string name;      // "lib/a.so", or "a.whl!lib/a.so"
  bool is_named = true;  // by the user, and not met in a folder or an archive
  std::vector<Container> containers;
  std::vector<std::string> problems;  // why some or all of it could not be read
  std::unique_ptr<Storage> storage = std::make_unique<Storage>();
};

}  // namespace kernfit::binary
