#include "workspace/commit.hpp"

#include <fcntl.h>
#include <gtest/gtest.h>

#include <cstdio>

#include "support/rig.hpp"

namespace adze::test {
namespace {

std::string state_of_files(const Scratch& folder) {
  return folder.run("find . -type f -printf '%p %m %n\\n' -o -print | sort; grep -r '' . | sort");
}

FileChange change_to(const Workspace& workspace, const std::string& path, const std::string& after) {
  return {.path = workspace.at(path), .before = must(snapshot_if_present(workspace.at(path))), .after = after};
}

TEST(Commit, AFailureAtAnyWriteLeavesEveryFileAsItWas) {
  const Scratch folder;
  folder.run("echo a > plain; chmod 751 plain; echo b > linked; ln linked twin; echo c > last; chmod 640 last");
  const Workspace workspace = must(Workspace::open(folder.path()));
  const std::string before = state_of_files(folder);
  int failures = 0;
  for (;; ++failures) {
    const std::array changes = {change_to(workspace, "plain", "1"), change_to(workspace, "new/deep/file", "2"),
                                change_to(workspace, "linked", "3, longer"), change_to(workspace, "last", "4")};
    int writes = 0;
    const auto done = commit_changes(changes, {}, [&]() -> Result<> {
      if (writes++ == failures) return fail(Code::failed, "No space left on device");
      return {};
    });
    if (done) break;
    EXPECT_TRUE(done.error().message.ends_with("No file was changed.")) << done.error().message;
    ASSERT_EQ(state_of_files(folder), before) << "at write " << failures;
  }
  EXPECT_EQ(failures, 10);  // four new contents, two saved ones, and four files put in place
  EXPECT_EQ(folder.run("cat plain new/deep/file twin last; ls -A"), "123, longer4last\nlinked\nnew\nplain\ntwin\n");
}

TEST(Commit, AFileThatChangesWhileOthersAreStagedIsKept) {
  for (const char* name : {"old", "new"}) {
    const Scratch folder;
    folder.run("echo a > first; echo b > old");
    const Workspace workspace = must(Workspace::open(folder.path()));
    const std::array changes = {change_to(workspace, "first", "1"), change_to(workspace, name, "2")};
    const auto done = commit_changes(changes, {}, [&]() -> Result<> {
      folder.write(name, "the user's");
      return {};
    });
    ASSERT_FALSE(done);
    EXPECT_EQ(done.error().code, changes[1].before ? Code::stale : Code::exists);
    EXPECT_EQ(folder.read("first") + folder.read(name), "a\nthe user's");
  }
}

TEST(Commit, AChangeDuringTheApprovalIsKept) {
  Rig rig(Overrides{{"policy.mode", "normal"}});
  rig.host.on_approve = [&](const ApprovalRequest& request) {
    EXPECT_TRUE(request.preview.contains("+new\n")) << request.preview;
    rig.workspace.run("echo mine >> f");
    return Approval{Approval::Answer::yes};
  };
  rig.workspace.write("f", "old\n");
  ASSERT_TRUE(rig.call("read_file", {{"path", "f"}}).ok());
  EXPECT_EQ(rig.call("edit_file", {{"path", "f"}, {"old", "old"}, {"new", "new"}}).error, Code::stale);
  EXPECT_TRUE(rig.call("write_file", {{"path", "f"}, {"content", "new\n"}, {"mode", "append"}}).ok());
  EXPECT_EQ(rig.workspace.read("f"), "old\nmine\nmine\nnew\n");
}

// A folder and a file each trade places with a link to the outside, as fast as another thread can do it.
TEST(Commit, ALinkSwappedInALoopNeverLeadsOutside) {
  const Rig rig({{"undo.enabled", false}, {"tools.fs_admin", true}});
  const Scratch outside;
  outside.run("echo SECRET > f; mkdir sub; echo SECRET > sub/f");
  const std::string before = state_of_files(outside);
  rig.workspace.run(fmt::format("mkdir d; echo in > d/f; echo in > f; ln -s '{0}' d.link; ln -s '{0}/f' f.link",
                                outside.path().native()));
  const std::jthread swapper([root = rig.workspace.path()](const std::stop_token& stop) {
    while (!stop.stop_requested()) {
      for (const std::string name : {"d", "f"}) {
        ::renameat2(AT_FDCWD, (root / name).c_str(), AT_FDCWD, (root / (name + ".link")).c_str(), RENAME_EXCHANGE);
      }
    }
  });

  int worked = 0;
  int refused = 0;
  const auto attempt = [&](const std::string& tool, const Json& arguments) {
    const ToolResult result = rig.call(tool, arguments);
    EXPECT_FALSE((result.text + result.diff).contains("SECRET")) << tool;
    worked += result.ok() ? 1 : 0;
    refused += result.error == Code::outside_workspace ? 1 : 0;
  };
  for (int round = 0; round < 40 || worked < 50 || refused < 50; ++round) {
    ASSERT_LT(round, 20'000) << "The swaps never met the calls.";
    for (const char* path : {"d/f", "f"}) {
      attempt("read_file", {{"path", path}});
      attempt("edit_file", {{"edits", {{{"path", path}, {"append", "x"}}}}});
      attempt("write_file", {{"path", path}, {"content", "in\n"}, {"mode", "overwrite"}});
    }
    attempt("write_file", {{"path", "d/sub/new"}, {"content", "in\n"}});
    attempt("copy_file", {{"from", "d/f"}, {"to", "d/sub/copy"}});
    attempt("rename_file", {{"from", "d/sub/f"}, {"to", "taken"}});
    attempt("grep", {{"pattern", "SECRE."}});
    attempt("delete_directory", {{"path", "d/sub"}});
  }
  EXPECT_EQ(state_of_files(outside), before);
}

}  // namespace
}  // namespace adze::test
