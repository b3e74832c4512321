#include "support/workspace.h"

#include <gtest/gtest.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/Path.h>
#include <llvm/Support/Program.h>

#include "base/error.h"
#include "base/files.h"

namespace kernfit::test {
namespace {

std::string must_read(llvm::StringRef path) {
  auto bytes = base::read_file(path);
  if (bytes) return *bytes;
  ADD_FAILURE() << llvm::toString(bytes.takeError());
  return "";
}

}  // namespace

std::string source_path(llvm::StringRef relative) {
  return base::absolute_path(relative, KERNFIT_SOURCE_DIR);
}
std::string build_path(llvm::StringRef relative) { return base::absolute_path(relative, KERNFIT_BUILD_DIR); }

bool has_program(llvm::StringRef name) { return static_cast<bool>(llvm::sys::findProgramByName(name)); }

std::string shell_word(llvm::StringRef text) {
  std::string word = "'";
  for (const char c : text) word += c == '\'' ? "'\\''" : std::string(1, c);
  return word + "'";
}

llvm::json::Object Outcome::json() const {
  auto value = llvm::expectedToOptional(llvm::json::parse(out));
  if (value && value->getAsObject()) return *value->getAsObject();
  ADD_FAILURE() << "not a JSON report:\n" << out << err;
  return llvm::json::Object{{"findings", llvm::json::Array()}};
}

std::vector<std::string> Outcome::findings() const {
  const llvm::json::Object report = json();
  std::vector<std::string> result;
  for (const llvm::json::Value& value : *report.getArray("findings")) {
    const llvm::json::Object& finding = *value.getAsObject();
    result.push_back(formatted(
        "{0}:{1}:{2} {3}", finding.getString("file").value_or(""), finding.getInteger("line").value_or(0),
        finding.getInteger("column").value_or(0), finding.getString("rule").value_or("")));
  }
  return result;
}

Workspace::Workspace() {
  llvm::SmallString<128> root;
  EXPECT_FALSE(llvm::sys::fs::createUniqueDirectory("kernfit-test", root));
  root_ = base::real_path(root);
  EXPECT_FALSE(llvm::sys::fs::create_directory(path()));
}

Workspace::~Workspace() { EXPECT_FALSE(llvm::sys::fs::remove_directories(root_)); }

std::string Workspace::path(llvm::StringRef relative) const {
  return base::absolute_path(relative, root_ + "/project");
}

void Workspace::write(llvm::StringRef relative, llvm::StringRef bytes) const {
  const std::string file = path(relative);
  EXPECT_FALSE(llvm::sys::fs::create_directories(llvm::sys::path::parent_path(file)));
  EXPECT_EQ(llvm::toString(base::write_file(file, bytes)), "");
}

std::string Workspace::read(llvm::StringRef relative) const { return must_read(path(relative)); }

Outcome Workspace::run(llvm::StringRef command) const {
  const std::string script = formatted(
      "exec </dev/null >{0}/out 2>{0}/err; cd {0}/project; export PATH={1}:$PATH XDG_CACHE_HOME={2}\n{3}",
      shell_word(root_), shell_word(build_path("")), shell_word(build_path("test-cache")), command);
  const int status = llvm::sys::ExecuteAndWait("/bin/bash", {"bash", "-c", script});
  return {status, must_read(root_ + "/out"), must_read(root_ + "/err")};
}

}  // namespace kernfit::test
