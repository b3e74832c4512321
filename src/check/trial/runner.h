#pragma once

#include <map>

#include "base/file_store.h"

namespace kernfit::check::trial {

// Runs programs on a state of the project that need not be on disk, and remembers their results. Everything
// that they write is in a temporary folder.
class Runner {
 public:
  // These words of a command stand for the file that it makes, and for one that holds `input`.
  static constexpr const char* kOutput = "<output>";
  static constexpr const char* kInput = "<input>";

  struct Command {
    std::vector<std::string> words;
    std::string input;
    bool reads_sources = false;  // it takes GCC's -MF, and its absolute paths mean the project's state
    // Tried in turn as its last words, until it passes. Only the last one's failure is believed.
    std::vector<std::vector<std::string>> endings = {{}};

    auto operator<=>(const Command&) const = default;
  };

  struct Result {
    bool has_passed = false;
    std::string messages;
    std::string output;   // the file
    std::string headers;  // as -MF lists them
  };

  static llvm::Expected<std::unique_ptr<Runner>> create(unsigned width);
  Runner(const Runner&) = delete;
  Runner& operator=(const Runner&) = delete;
  ~Runner();

  // From now on, commands see these overlays among the project's files.
  void use(const base::FileStore& store, llvm::ArrayRef<std::string> files);

  // Runs those that have not run on the same text, several at a time. Results last until the next `use`.
  std::vector<const Result*> run(llvm::ArrayRef<Command> commands);

 private:
  Runner(std::string folder, unsigned width) : folder_(std::move(folder)), width_(width) {}

  std::string mirror() const { return overlays_.empty() ? "" : folder_ + "/mirror"; }
  Result execute(const Command& command, llvm::ArrayRef<std::string> ending, const std::string& name) const;

  std::string folder_;
  unsigned width_;
  std::map<std::string, uint64_t> overlays_;  // their hashes
  std::map<Command, Result> results_;
  size_t runs_ = 0;
};

}  // namespace kernfit::check::trial
