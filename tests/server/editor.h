#pragma once

#include <sys/types.h>

#include <map>

#include "support/workspace.h"

namespace kernfit::test {

// Plays the editor to a real `kernfit server`. Files are named relative to the folder.
class Editor {
 public:
  explicit Editor(const Workspace& folder);
  ~Editor();
  Editor(const Editor&) = delete;
  Editor& operator=(const Editor&) = delete;

  struct Position {
    int line;
    int character;
  };

  // With the text on disk, unless another is given.
  void open(const std::string& file, std::optional<std::string> text = {});
  void type(const std::string& file, Position start, Position end, const std::string& text);
  void notify(const std::string& method, const std::string& file);
  // `params` are added to the file's name. Returns the result.
  llvm::json::Value request(const std::string& method, const std::string& file,
                            llvm::json::Object params = {});

  // The two halves of `request`.
  int ask(const std::string& method, const std::string& file, llvm::json::Object params);
  llvm::json::Value answer(int id);

  // Waits for the next diagnostics of this file, and gives each as "line:character-character rule".
  std::vector<std::string> next_diagnostics(const std::string& file);
  // How many sets of diagnostics have come, and not been taken.
  size_t count_waiting(const std::string& file) { return published_[uri(file)].size(); }

  std::string hover(const std::string& file, Position at);
  llvm::json::Array actions(const std::string& file, int line, llvm::json::Array only = {});

  std::string uri(const std::string& file) const { return "file://" + folder_.path(file); }
  pid_t server() const { return server_; }
  // Asks the server to shut down and exit, and returns its status.
  int quit();

 private:
  void send(llvm::json::Object message);
  // Fails the test if none comes within a minute.
  std::optional<llvm::json::Object> receive();

  const Workspace& folder_;
  pid_t server_ = -1;
  int socket_ = -1;
  int counter_ = 0;
  std::string received_;
  std::map<std::string, std::vector<llvm::json::Array>> published_;
};

}  // namespace kernfit::test
