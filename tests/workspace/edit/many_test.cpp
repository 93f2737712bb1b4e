// Many replacements in one pass, against the same ones made one after another.
#include "workspace/edit/many.hpp"
#include "base/text.hpp"

#include <gtest/gtest.h>

#include <random>

namespace adze {
namespace {

TEST(ManyReplacements, GiveWhatTheyGiveInTurn) {
  std::mt19937 random(23);
  const auto words = [&](std::size_t count) {
    constexpr std::array letters = {"a", "b", "c", "é", "\n"};
    std::string text;
    while (count-- > 0) text += letters[random() % letters.size()];
    return text;
  };
  int at_once = 0;
  for (int round = 0; round < 3000; ++round) {
    std::vector<std::pair<std::string, std::string>> pairs(3);
    std::string text;
    for (auto& [old_text, new_text] : pairs) {
      old_text = words(2 + random() % 3);
      new_text = words(random() % 4);
      text.insert(random() % 2 == 0 ? 0 : text.size(), old_text + words(random() % 2));
    }
    const TextFile before{.text = with_endings(text, round % 2 == 0 ? "\n" : "\r\n")};
    std::vector<Replacement> replacements;
    replacements.reserve(pairs.size());
    for (const auto& [old_text, new_text] : pairs) replacements.push_back({old_text, new_text});
    TextFile quickly = before;
    if (!replace_at_once(quickly, replacements)) {
      ASSERT_EQ(quickly.text, before.text);
      continue;
    }
    ++at_once;
    TextFile slowly = before;
    for (const Replacement& each : replacements) ASSERT_TRUE(replace_in(slowly, each)) << round;
    // A file that has lost its last line ending midway no longer shows which kind it had.
    ASSERT_EQ(plain_text(quickly.text), plain_text(slowly.text)) << round;
    ASSERT_TRUE(!before.text.contains('\r') || !quickly.text.contains('\n') || sole_ending(quickly.text) == "\r\n");
  }
  EXPECT_GT(at_once, 1000);
}

}  // namespace
}  // namespace adze
