#include "workspace/walk/feed.hpp"

#include <gtest/gtest.h>

#include <random>

#include "support/rig.hpp"
#include "workspace/walk/walk.hpp"

namespace adze {
namespace {

using test::must;

std::string random_change(std::mt19937& random) {
  const auto one_of = [&](std::initializer_list<std::string> choices) {
    return choices.begin()[random() % choices.size()];
  };
  const auto path = [&] {
    std::string made = one_of({"a", "b", "c.x"});
    while (random() % 2 == 0) made += '/' + one_of({"a", "b", "c.x"});
    return made;
  };
  const std::string one = path();
  const std::string other = path();
  const std::string rule = one_of({"a", "/b", "*.x", "!a", "!c.x", "b/", ""});
  return one_of({fmt::format("mkdir -p $(dirname {0}); echo $RANDOM >> {0}", one), "mkdir -p " + one, "rm -r " + one,
                 fmt::format("mv -T {} {}", one, other),
                 fmt::format("mv -T {0} ../out; mv -T {1} {0}; mv -T ../out {1}", one, other),
                 fmt::format("ln -sT {} {}", other, one), fmt::format("ln -T {0} {1} && echo more >> {1}", one, other),
                 fmt::format("chmod -f {} {}", one_of({"700", "755"}), one),
                 fmt::format("echo '{}' > $(dirname {})/{}", rule, one, one_of({".gitignore", ".ignore"})),
                 fmt::format("echo '{}' > .git/info/exclude", rule), "git add -f " + one, "git rm -rf --cached " + one,
                 fmt::format("test -d {0} && git init {0}", one)});
}

// From each path to its stamp, as a fresh walk finds them.
std::map<std::string, std::string> walked(const Workspace& workspace, Ignoring ignoring, const auto& describe) {
  std::map<std::string, std::string> found;
  const auto visit = [&](const WalkEntry& entry) {
    return found.emplace(entry.path, describe(must(entry.stamp()))).second;
  };
  must(walk(workspace, {.ignoring = ignoring, .parallel = false}, visit, {}));
  return found;
}

TEST(Feed, EqualsAFreshWalkAfterAnyChanges) {
  const auto describe = [](const os::EntryStamp& stamp) {
    const bool is_folder = stamp.kind() == os::Listed::Kind::folder;
    return fmt::format("{:o} {} {}", stamp.mode, stamp.inode, is_folder ? 0 : stamp.size);
  };
  for (unsigned seed = 0; seed < 6; ++seed) {
    std::mt19937 random(seed);
    const test::Scratch scratch;
    scratch.run("git init -q work; mkdir -p work/a/b work/b/a; sleep 0.03");
    const Workspace workspace = must(Workspace::open(scratch.path() / "work"));
    // With enough watches, with too few, and with none.
    Feed feed(workspace.root(), must(workspace.folder().open_folder("")),
              {.least_watched = seed == 5 ? 1000U : 0U, .most_watches = seed % 2 == 0 ? 100 : 3});
    Feed::Bookmark bookmark;
    std::map<std::string, ListedItem> told;
    std::string history;
    for (int round = 0; round < 30; ++round) {
      // More notices than the kernel's queue holds.
      std::string script = round == 20 && seed == 0 ? "for n in {1..9000}; do : > one; : > two; done;" : "";
      for (unsigned count = 1 + random() % 4; count > 0; --count) script += random_change(random) + ';';
      scratch.run(fmt::format("cd work; set +e; ({}) >/dev/null 2>&1; sleep 0.0{}", script, random() % 2 * 3));
      history += script + '\n';
      const auto note = [&](const Feed::Update& update) {
        update.now != nullptr ? (void)(told[update.path] = *update.now) : (void)told.erase(update.path);
      };
      must(feed.read(bookmark, note, {}));
      for (const Ignoring ignoring : {Ignoring::nothing, Ignoring::as_git, Ignoring::as_search}) {
        std::map<std::string, std::string> seen;
        for (const auto& [path, item] : told) {
          const bool shown =
              ignoring == Ignoring::nothing || (ignoring == Ignoring::as_git ? !item.is_ignored() : item.is_searched());
          if (shown && !path.empty()) seen[path] = describe(item.stamp);
        }
        ASSERT_EQ(seen, walked(workspace, ignoring, describe)) << "seed " << seed << '\n' << history;
      }
    }
  }
}

}  // namespace
}  // namespace adze
