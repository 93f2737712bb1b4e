#include "tools/search/search_index.hpp"

#include <gtest/gtest.h>

#include <random>

#include <set>
#include "base/text.hpp"
#include "support/scratch.hpp"

namespace adze {
namespace {

using test::must;

TEST(GramFilter, NeverDeniesWhatIsThereAndDeniesMostThatIsNot) {
  std::mt19937 random(1);
  const auto letters = [&](std::size_t count) {
    std::string text;
    while (text.size() < count) text += "abcdefghijKLMNOPQRST_( \xC3\xA9"[random() % 25];
    return text;
  };
  int let_through = 0;
  for (int round = 0; round < 200; ++round) {
    const std::string text = letters(round % 50 == 0 ? 270'000 : 1 + random() % 8000);
    GramFilter::Builder builder(text.size());
    builder.add(text);
    const GramFilter filter = builder.finish();
    for (int probe = 0; probe < 20; ++probe) {
      ASSERT_TRUE(filter.may_hold(Grams(ascii_lower(text.substr(random() % text.size(), random() % 12)))));
    }
    let_through += filter.may_hold(Grams(letters(8))) ? 1 : 0;
  }
  EXPECT_LT(let_through, 10);
}

class SearchIndexTest : public testing::Test {
 protected:
  using Names = std::set<std::string>;

  // The files that a search for the literal would read. Waits for the work that the search sets off.
  Names search(SearchIndex& index, const std::string& literal) const {
    const auto wait = [&] {
      while (index.is_busy()) std::this_thread::sleep_for(Millis(5));
    };
    index.note_walk(20);
    wait();
    const auto answer = must(index.ask("", {&literal, 1}, [](auto...) { return true; }, {}));
    wait();
    Names read;
    for (const auto& file : answer.value_or(SearchIndex::Answer{{{"a walk"}}}).files)
      read.insert(file.path + std::string(file.parts.size(), '+'));
    return read;
  }

  test::Scratch scratch;
  Workspace workspace = must(Workspace::open(scratch.path()));
};

TEST_F(SearchIndexTest, PassesOverOnlyWhatCannotMatch) {
  scratch.run(R"(echo hay > hay; echo a MASKED ball > upper; printf 'ma\xC5\xBFked' > twin; printf 'masked\0' > binary
                 printf '\xFF\xFEm\0a\0s\0k\0e\0d\0' > wide; echo hay > .env; sleep 0.05)");
  SearchIndex index(workspace, {.least_files = 2});

  // A protected file is never summarised.
  EXPECT_EQ(search(index, "masked"), (Names{".env", "twin", "upper", "wide"}));
  EXPECT_EQ(search(index, "zz").size(), 6U);
}

TEST_F(SearchIndexTest, SeesEveryKindOfChange) {
  scratch.run(
      "for name in same grown disguised swapped; do echo haystack > $name; done; echo a needle > spare; sleep 0.05");
  SearchIndex index(workspace, {.least_files = 2});
  search(index, "needle");
  ASSERT_EQ(search(index, "needle"), Names{"spare"});
  scratch.run(
      "echo needle >> grown; echo needle > new; touch -r swapped spare; mv spare swapped;"
      "was=$(stat -c %y disguised); echo a needle > disguised; touch -d \"$was\" disguised");
  const Names changed = {"disguised", "grown", "new", "swapped"};
  EXPECT_EQ(search(index, "needle"), changed);
  EXPECT_EQ(search(index, "needle"), changed);
  EXPECT_EQ(search(index, "haystack"), (Names{"grown", "same"}));
}

TEST_F(SearchIndexTest, NamesOnlyThePartsOfALargeFileThatMayMatch) {
  scratch.run("(seq 100000; echo needle; seq 100000; echo needle) > large");
  SearchIndex index(workspace, {.least_files = 2});
  EXPECT_EQ(search(index, "needle"), Names{"large++"});
  EXPECT_EQ(search(index, "haystack"), Names());
}

TEST_F(SearchIndexTest, KeepsToItsLimits) {
  scratch.run("for name in {1..20}; do seq 300 > $name; done; sleep 0.05");
  SearchIndex for_larger_trees(workspace, {.least_files = 21});
  EXPECT_EQ(search(for_larger_trees, "needle"), Names{"a walk"});

  SearchIndex small(workspace, {.least_files = 2, .memory = 1500});
  search(small, "needle");
  const std::size_t read = search(small, "needle").size();
  EXPECT_TRUE(read > 5 && read < 20) << read;
}

}  // namespace
}  // namespace adze
