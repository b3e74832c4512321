#pragma once

#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "machine/shared_library.h"
#include "run/journal.h"

namespace kernfit::run {

// Maps a new journal in `folder`; null if that fails. It stays locked until the process ends.
Journal* create_journal(const std::string& folder);

std::string real_path(const char* path);

template <size_t kSize>
void set_text(char (&field)[kSize], std::string_view text) {
  field[text.copy(field, kSize - 1)] = '\0';
}

// A call that has just failed.
struct Incident {
  Call call = Call::runtime_launch;
  int error = 0;
  const char* function = "";
  const char* symbol = nullptr;
  const void* kernel = nullptr;  // a function on the host, or the driver's handle
  std::optional<Shape> shape;
  const char* image = nullptr;
  const char* image_file = nullptr;
};

// Writes failures into the journal, and what becomes of them. For any thread.
class Recorder {
 public:
  Recorder(Journal& journal, std::string folder, const machine::SharedLibrary& driver)
      : journal_(journal), folder_(std::move(folder)), driver_(driver) {}

  void record(const Incident& incident);

  // Each marks earlier failures of the calling thread as noticed.
  void error_was_seen(int error);
  void call_succeeded(Call call, const void* kernel);

 private:
  struct Pending {
    uint64_t thread;
    Failure* failure;
    const void* kernel;
    uint64_t count;
  };

  Address address_of(const void* address);
  void trace_stack(Failure& failure);
  void add_details(Failure& failure, const Incident& incident);
  Failure* find_or_add(const Failure& seen, const Incident& incident);
  template <class Predicate>
  void notice(Predicate matches);

  Journal& journal_;
  std::string folder_;
  const machine::SharedLibrary& driver_;
  std::mutex mutex_;
  std::vector<Pending> pending_;
};

}  // namespace kernfit::run
