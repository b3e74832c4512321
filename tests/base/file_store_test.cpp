#include "base/file_store.h"

#include <gmock/gmock.h>

#include "support/workspace.h"

namespace kernfit::base {
namespace {

TEST(FileStore, AnOverlayStandsInForAFileUnderEveryName) {
  const test::Workspace folder;
  folder.write("a.cu", "saved");
  ASSERT_EQ(folder.run("ln -s a.cu link.cu").status, 0);
  FileStore store;
  store.set_overlay(folder.path("link.cu"), "typed");
  EXPECT_EQ(store.read_or_empty(folder.path("a.cu")), "typed");

  const FileStore copy = store;
  store.remove_overlay(folder.path("a.cu"));
  EXPECT_EQ(store.read_or_empty(folder.path("link.cu")), "saved");
  EXPECT_EQ(copy.read_or_empty(folder.path("link.cu")), "typed");
}

TEST(FileStore, AnOverlayNeedsNoFileOnDisk) {
  const test::Workspace folder;
  FileStore store;
  EXPECT_FALSE(store.exists(folder.path("new.h")));
  store.set_overlay(folder.path("new.h"), "text");
  EXPECT_TRUE(store.exists(folder.path("new.h")));
  EXPECT_EQ(store.read_or_empty(folder.path("new.h")), "text");
}

}  // namespace
}  // namespace kernfit::base
