// What needs a tool, a limit or a clock of the test's own. tests/e2e/test_undo.py has the rest.
#include <gtest/gtest.h>

#include "base/time.hpp"
#include "support/rig.hpp"
#include "workspace/undo/recording.hpp"
#include "workspace/undo/session_diff.hpp"
#include "workspace/undo/undo.hpp"

namespace adze::undo {
namespace {

using test::must;

class Undo : public testing::Test {
 protected:
  const Workspace& workspace() const { return rig.runtime->workspace(); }
  std::string sh(const std::string& command) const { return rig.workspace.run(command); }
  Store store() const { return must(Store::open(Store::folder_for(workspace()))); }

  std::unique_ptr<Recording> record(RecordingOptions options = {}) {
    options.notify = [this](std::string text) { rig.runtime->notify(std::move(text)); };
    auto recording = must(Recording::start(workspace(), shelf, std::move(options), {}));
    must(recording->describe({}));
    return recording;
  }
  void call(Recording& recording, const std::string& command, const std::vector<std::string>& named = {}) const {
    must(recording.enter_call({.id = 1, .named = named}, {}));
    sh(command);
    recording.leave_call(1, false);
  }
  void turn(const std::string& command, const std::vector<std::string>& named = {}, RecordingOptions options = {}) {
    options.timeout = Millis(60'000);
    const auto recording = record(std::move(options));
    call(*recording, command, named);
    recording->end();
  }
  void prompt(const std::string& command) {
    rig.model->script = {test::calls({{"shell", {{"command", command}}}})};
    rig.prompt(command);
  }
  std::string apply(const Result<Plan>& plan) const {
    return must(plan).text + must(carry_out(workspace(), *plan, {})).text;
  }
  std::string undo() const { return apply(plan_undo(workspace(), std::nullopt, {})); }
  std::string session() const { return rig.runtime->agent().context().transcript->session_id(); }

  test::Rig rig;
  TrackerShelf shelf;
};

TEST_F(Undo, SavesIgnoredPathsThatAToolNames) {
  sh("echo 'out*' > .gitignore; mkdir -p out/deep; echo 1 | tee out/a out/deep/b out/other out.txt");
  turn("echo 2 | tee out/a out/other; rm -r out/deep out.txt; mkdir -p out/new out2; touch out/new/c out2/d",
       {"out/a", "out/deep", "out.txt", "out/new/c", "out2/d"});
  undo();
  EXPECT_EQ(sh("cat out/a out/deep/b out.txt out/other; ls . out"),
            "1\n1\n1\n2\n.:\nout\nout.txt\n\nout:\na\ndeep\nother\n");
  apply(plan_redo(workspace(), {}));
  EXPECT_EQ(sh("cat out/a; find out* -type f | sort"), "2\nout/a\nout/new/c\nout/other\nout2/d\n");
}

TEST_F(Undo, TheFirstSavedStateOfANamedPathHoldsAlsoAfterAKill) {
  sh("echo out > .gitignore; mkdir out; echo 1 | tee out/a out/b");
  {
    const auto recording = record({.timeout = Millis(60'000)});
    call(*recording, "echo 2 > out/a", {"out/a"});
    call(*recording, "echo 2 > out/new", {"out/new"});
    call(*recording, "rm -r out", {"out"});
  }
  EXPECT_EQ(must(list_turns(workspace(), {})).at(0).state, "killed");
  undo();
  EXPECT_EQ(sh("cat out/*; ls out"), "1\n1\na\nb\n");
}

TEST_F(Undo, SavesALargeFileThatAToolReplaces) {
  sh("truncate -s 51M big");
  turn("echo small > big", {"big"});
  undo();
  EXPECT_EQ(sh("stat -c %s big"), std::to_string(51 << 20) + "\n");
}

TEST_F(Undo, SavesTheSmallestIgnoredFilesAndMovesTheOthersBack) {
  sh("echo '*.db' > .gitignore; echo 1 > small.db; seq 2000 > lost.db; seq 3000 > moved.db; seq 4000 > swapped.db");
  turn("rm small.db lost.db; mkdir d; mv swapped.db d/x.db; mv moved.db swapped.db", {}, {.ignored_bytes = 5000});
  EXPECT_TRUE(undo().contains("lost.db (git ignores it"));
  EXPECT_EQ(sh("ls; tail -qn1 *.db"), "moved.db\nsmall.db\nswapped.db\n3000\n1\n4000\n");
  apply(plan_redo(workspace(), {}));
  EXPECT_EQ(sh("tail -qn1 *.db d/*"), "3000\n4000\n");
}

TEST_F(Undo, AFileToolsChangeIsKnownExactlyBesideTheUsers) {
  sh("echo 1 | tee a mine");
  const auto recording = record({.timeout = Millis(60'000)});
  must(recording->enter_call({.id = 1, .named = {"a"}, .runs_code = false}, {}));
  sh("echo 2 | tee a mine");
  recording->leave_call(1, false);
  recording->end();
  undo();
  EXPECT_EQ(sh("cat a mine"), "1\n2\n");
}

// Whichever of the checkpoint and the command comes first, a file is restored truly or left alone.
TEST_F(Undo, ACheckpointInTheBackgroundNeverTakesACommandsWorkForTheOldState) {
  sh("for n in $(seq 300); do echo old$n > f$n; done; echo old > named");
  {
    const auto recording = record({.timeout = Millis(0)});
    must(recording->enter_call({.id = 1, .named = {"named"}}, {}));
    for (int n = 300; n > 0; --n) rig.workspace.write(fmt::format("f{}", n), "between\n");
    sh("for f in f* named; do echo new > $f; done");
    recording->leave_call(1, false);
    recording->end();
  }
  undo();
  EXPECT_EQ(sh("ls | wc -l; cat named; grep -l between * || true"), "301\nold\n");
}

TEST_F(Undo, AFileThatChangedBetweenListingAndSavingIsNotSaved) {
  sh("echo 1 | tee a b");
  const Store kept = store();
  const Scanner scanner(workspace(), kept.contents());
  Manifest entries = {scanner.look_at("a"), scanner.look_at("b")};
  sh("echo 22 > b");
  EXPECT_FALSE(scanner.save(entries, {}, Need::routine));
  EXPECT_EQ(entries.at(0).state.kind, Kind::file);
  EXPECT_EQ(entries.at(1).state.kind, Kind::unsaved);
}

TEST_F(Undo, AStampIsTrustedOnlyOnceItHasSettled) {
  constexpr std::int64_t second = 1'000'000'000;
  EXPECT_TRUE(os::is_racy(9 * second + 1, 9 * second + second / 100));
  EXPECT_FALSE(os::is_racy(9 * second + 1, 10 * second));
  EXPECT_TRUE(os::is_racy(9 * second, 11 * second));
  EXPECT_TRUE(os::is_racy(20 * second + 1, 10 * second));

  sh("echo 1 > a");
  const Store kept = store();
  const Scanner scanner(workspace(), kept.contents());
  for (const bool settled : {false, true}) {
    Entry earlier = scanner.look_at("a");
    earlier.settled = settled;
    earlier.state.digest = {1, 2};
    Tracker tracker(workspace(), {earlier}, 0, 0);
    must(tracker.look(scanner, {}, {}));
    EXPECT_EQ(tracker.listing().at(1).state == earlier.state, settled);
  }
}

TEST_F(Undo, CopiesThatAPowerFailureEmptiedAreSavedAgain) {
  sh("echo 1 > a; sleep 0.05");
  turn("touch b");
  const Path folder = store().path();
  must(os::replace_file(folder / "latest", encode({{"boot", "an earlier one"}}, must(store().latest()))));
  sh(fmt::format("truncate -s 0 '{}'/contents/*", folder.native()));
  turn("rm a");
  undo();
  EXPECT_EQ(sh("cat a"), "1\n");
}

TEST_F(Undo, PrunesBySizeAndAge) {
  for (int n = 0; n < 5; ++n) turn(fmt::format("printf %1000d {} > a", n), {}, {.retention = {.bytes = 2500}});
  EXPECT_EQ(must(list_turns(workspace(), {})).size(), 2);
  EXPECT_EQ(os::list_folder(store().path() / "contents").size(), 3);
  apply(plan_undo(workspace(), 4, {}));
  EXPECT_EQ(sh("tail -c1 a"), "2");

  for (Record each : must(store().records())) {
    each.head["time"] = unix_time() - 31 * 86400;
    must(store().write(each, os::Durable::no));
  }
  const Path unused = must(Store::open(Store::root() / "unused")).path();
  const Path recent = must(Store::open(Store::root() / "recent")).path();
  sh(fmt::format("touch -d '31 days ago' '{}'", unused.native()));
  must(prune(store(), {}, {}));
  EXPECT_TRUE(must(store().record_ids()).empty());
  EXPECT_EQ(os::list_folder(store().path() / "contents").size(), 1);
  EXPECT_FALSE(os::exists(unused));
  EXPECT_TRUE(os::exists(recent));
}

TEST_F(Undo, PruningWaitsForOpenTurns) {
  sh("echo 1 > a");
  const auto recording = record({.timeout = Millis(60'000)});
  call(*recording, "rm a");
  must(prune(store(), {.bytes = 0}, {}));
  recording->end();
  undo();
  EXPECT_EQ(sh("cat a"), "1\n");
}

TEST_F(Undo, AFileThatChangesWhileThePersonIsAskedStays) {
  turn("echo 1 > a");
  const auto plan = plan_undo(workspace(), std::nullopt, {});
  sh("echo mine > a");
  EXPECT_TRUE(apply(plan).contains("a (it changed just now)"));
  EXPECT_EQ(sh("cat a"), "mine\n");
}

TEST_F(Undo, RewindsAndShowsOneSessionsWork) {
  prompt("echo one > a");
  prompt("true");
  prompt("echo two > a; printf '\\0' > binary; printf '\\377\\376w\\0' > wide");
  turn("echo x > foreign");
  prompt("echo three > a");
  const std::string diff = must(session_diff(workspace(), session(), {})).unified;
  EXPECT_TRUE(diff.contains("+three") && diff.contains("\n+w\n") &&
              diff.contains("binary: was absent; now file of 1 B"))
      << diff;
  EXPECT_FALSE(diff.contains("two") || diff.contains("foreign")) << diff;

  std::vector<std::string> ids;
  for (const auto& each : rig.runtime->agent().context().transcript->prompts()) ids.push_back(each.entry_id);
  apply(plan_rewind(workspace(), session(), std::span(ids).subspan(1), {}));
  EXPECT_EQ(sh("cat a; ls"), "one\na\nforeign\n");
  EXPECT_TRUE(must(session_diff(workspace(), session(), {})).unified.contains("+one"));
}

TEST_F(Undo, AWorkerSharesTheTurnThatItWorksIn) {
  const auto work = [&](const std::string& name) {
    rig.model->script = {test::calls({{"shell", {{"command", "touch " + name}}}})};
    EXPECT_TRUE(rig.call("subagent", {{"task", "go"}}).ok());
  };
  must(rig.runtime->agent().begin_turn(nullptr, {}));
  work("first");
  rig.call("shell", {{"command", "touch own"}});
  rig.runtime->agent().end_turn();
  work("late");
  const auto turns = must(list_turns(workspace(), {}));
  ASSERT_EQ(turns.size(), 2);
  EXPECT_EQ(turns[0].paths, 1);
  EXPECT_EQ(turns[1].paths, 2);
  EXPECT_EQ(turns[0].session, session());
}

TEST_F(Undo, SaysWhyAFolderCannotBeSaved) {
  sh("mkdir -p fine/d repository/d/.git large; touch fine/d/a; truncate -s 51M large/a");
  EXPECT_EQ(must(why_not_saved(workspace(), "fine", {})), std::nullopt);
  EXPECT_EQ(must(why_not_saved(workspace(), "repository", {})), "repository/d is a git repository");
  EXPECT_TRUE(must(why_not_saved(workspace(), "large", {})).value_or("").starts_with("large/a is larger"));
}

TEST_F(Undo, RefusesAStoredPathThatLeadsElsewhere) {
  EXPECT_EQ(decode(encode({}, Manifest{{"a/..b"}})).size(), 1);
  for (const char* path : {"..", "a/../../b", "/a", "a//b", "a/", ".git/config", "a/."}) {
    EXPECT_TRUE(decode(encode({}, Manifest{{path}})).empty()) << path;
  }
}

// Turn 1 is in force, turn 2 was undone, and turn 4 was killed.
TEST_F(Undo, OpensAStoreOfVersion1) {
  sh("umask 022; echo two > a; mkdir d; ln -s ../a d/link; echo killed > k");
  must(os::make_private_folders(Store::root()));
  std::filesystem::copy("tests/data/checkpoints-v1", Store::folder_for(workspace()),
                        std::filesystem::copy_options::recursive);
  std::string states;
  for (const Turn& each : must(list_turns(workspace(), {}))) states += fmt::format("{} {}, ", each.id, each.state);
  EXPECT_EQ(states, "4 killed, 2 undone, 1 done, ");
  apply(plan_redo(workspace(), {}));
  EXPECT_EQ(sh("cat b"), "three\n");
  apply(plan_undo(workspace(), 1, {}));
  EXPECT_EQ(sh("cat a; stat -c %a a; ls"), "one\r\n755\na\n");
}

}  // namespace
}  // namespace adze::undo
