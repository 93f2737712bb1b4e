// Key decoding, the composer, and the rule that guards dialogs.
#include <gtest/gtest.h>
#include <random>

#include "base/text.hpp"
#include "hosts/terminal/input/composer.hpp"
#include "hosts/terminal/mentions.hpp"
#include "hosts/terminal/screen/approval_dialog.hpp"
#include "support/scratch.hpp"

namespace adze::terminal {
namespace {

std::vector<Key> keys_in(std::string_view bytes) {
  KeyDecoder decoder;
  std::vector<Key> keys = decoder.feed(bytes);
  std::ranges::move(decoder.give_up(), std::back_inserter(keys));
  return keys;
}

std::string draft_after(std::string_view bytes, PromptHistory history = PromptHistory()) {
  Composer composer(std::move(history), [](std::string_view) { return std::vector<Suggestion>(); });
  for (const Key& key : keys_in(bytes)) composer.handle(key);
  return composer.text();
}

TEST(Keys, EachProtocolGivesTheSameNames) {
  const std::vector<std::pair<std::string, std::vector<std::string>>> spellings = {
      {"shift-enter", {"\x1b[13;2u", "\x1b[27;2;13~"}},
      {"alt-enter", {"\x1b\r", "\x1b[13;3u"}},
      {"ctrl-c", {"\x03", "\x1b[99;5u", "\x1b[27;5;99~", "\x1b[99;69u"}},
      {"shift-tab", {"\x1b[Z", "\x1b[9;2u"}},
      {"up", {"\x1b[A", "\x1bOA"}},
      {"home", {"\x1b[H", "\x1b[1~", "\x1b[7~"}},
      {"escape", {"\x1b", "\x1b[27u"}},
  };
  for (const auto& [name, sequences] : spellings) {
    for (const std::string& bytes : sequences) {
      EXPECT_EQ(keys_in(bytes), (std::vector<Key>{{Key::Kind::named, name}})) << name << ' ' << bytes.substr(1);
    }
  }
  EXPECT_EQ(draft_after("a\x1b[?62;4c\x1b[15~\x1b[Ib"), "ab");
}

TEST(Keys, OtherLayoutsAndTheKeypadWorkAndReportsAreDropped) {
  EXPECT_EQ(keys_in("\x1b[1089::99;5u"), (std::vector<Key>{{Key::Kind::named, "ctrl-c"}}));
  EXPECT_EQ(keys_in("\x1b[57414u"), (std::vector<Key>{{Key::Kind::named, "enter"}}));
  EXPECT_EQ(draft_after("ac\x1b[57417u\x1b[57400u"), "a1c");
  EXPECT_EQ(draft_after("x\x1b]11;rgb:1010/2020/3030\ay\x1bP>|tmux 3.3\x1b\\z\x1b[12;40R"), "xyz");
}

TEST(Keys, ARebindingTakesTheKeyFromItsOtherAction) {
  const Keymap map = Keymap::with({{"show_result", Json::array({"Ctrl+T", "f2"})}}).value();
  EXPECT_EQ(map.of("ctrl-t"), only(Action::show_result));
  EXPECT_EQ(map.of("ctrl-o"), 0);
  EXPECT_EQ(map.label(Action::show_result), "Ctrl-T");
  EXPECT_TRUE(Keymap::with({{"sned", "f2"}}).error().message.contains("no action `sned`"));
  EXPECT_TRUE(Keymap::with({{"send", "x"}}).error().message.contains("is no key"));
}

TEST(Composer, UndoTakesBackACutAndThenTheTyping) {
  EXPECT_EQ(draft_after("one two\x15\x1f"), "one two");
  EXPECT_EQ(draft_after("one\x15\x1f\x1f"), "");
}

TEST(Vim, CountsOperatorsAndObjects) {
  struct Case {
    std::string text, keys, wanted;  // % stands for Esc
  };
  const std::vector<Case> cases = {
      {"one two three four", "wd2w", "one four"},
      {"one two three four", "2dw.", ""},
      {"one two three", "wcwsix%", "one six three"},
      {"one two three", "wdaw", "one three"},
      {"f(a, (b), c) d", "fadi(", "f() d"},
      {"so 'a b' now", "faci'x%", "so 'x' now"},
      {"a,b,c,d", "dt,f,;D", ",b,c"},
      {"one\ntwo\nthree", "jddp", "one\nthree\ntwo"},
      {"one\ntwo\nthree", "yyGP", "one\ntwo\none\nthree"},
      {"one\ntwo\nthree", "Vjd", "three"},
      {"one two", "vey$p", "one twoone"},
      {"one\n  two", "JA!%", "one two!"},
      {"山川 ab", "xrxw~", "x Ab"},
      {"one two", "cwsix%wxuu", "one two"},
      {"one", "otwo%.", "one\ntwo\ntwo"},
      {"ONE TWO", "wveu", "ONE two"},
      {"one two", "gUiwwg~l", "ONE Two"},
      {"one two", "dwxuu\x12", "two"},
      {"a", "3ix%2o-%", "xxxa\n-\n-"},
      {"a\nb\nc\nd", "3J", "a b c\nd"},
      {"a b c d e f g", "2dw3.", "f g"},
      {"ab cd ef gh", "t ;;D", "ab cd e"},
      {"one two", "yewvep", "one one"},
      {"one two", "lvlohrx", "xxx two"},
      {"a\nb\nc", "VjJ", "a b\nc"},
      {"a\nb\n\nc", "dap", "c"},
      {"a\n\nb\nc", "}jdip", "a\n"},
      {"one two", "$gex", "on two"},
      {"one", "Rxyzw%", "xyzw"},
      {R"(a "b\"c" d)", "da\"", "a d"},
      {"one", "l\x7fx", "ne"},
      {"abc\ndef", "ljx", "abc\ndf"},
  };
  for (const auto& [text, keys, wanted] : cases) {
    Composer composer(PromptHistory(), [](std::string_view) { return std::vector<Suggestion>(); });
    composer.use_vim();
    composer.set_text(text);
    for (const Key& key : keys_in(replace_all("%gg0" + keys, "%", "\x1b[27u"))) composer.handle(key);
    EXPECT_EQ(composer.text(), wanted) << keys;
  }
}

TEST(Vim, NoKeysSplitACharacterAndUndoLeadsBack) {
  std::mt19937 random(21);
  const std::string text = "é \"a\\\"山\" (b)\n\n\n  ü.x 😀\nend\n\n";
  const auto keys =
      split("d c y g u U ~ i a p w e E b { } \" ( j k h l $ 0 t ; , . 2 v V o O r R J x é \x1b[27u \x1b[27u", ' ');
  for (int round = 0; round < 2000; ++round) {
    Composer composer(PromptHistory(), [](std::string_view) { return std::vector<Suggestion>(); });
    composer.use_vim();
    composer.set_text(text);
    std::string typed = "\x1b[27ugg";
    for (int count = 0; count < 12; ++count) typed += keys[random() % keys.size()];
    for (const Key& key : keys_in(typed)) composer.handle(key);
    ASSERT_TRUE(is_utf8(composer.text())) << typed;
    for (const Key& key : keys_in("\x1b[27u\x1b[27u99u")) composer.handle(key);
    ASSERT_EQ(composer.text(), text) << typed;
  }
}

TEST(Keys, APasteIsOneKeyWhereverTheReadsCutIt) {
  const std::string bytes = "\x1b[200~one\r\n山\x1b[A\r\x1b[201~x";
  const std::vector<Key> wanted = {{Key::Kind::pasted, "one\n山\x1b[A\n"}, {.text = "x"}};
  for (std::size_t cut = 1; cut < bytes.size(); ++cut) {
    KeyDecoder decoder;
    std::vector<Key> keys = decoder.feed(bytes.substr(0, cut));
    std::ranges::move(decoder.feed(bytes.substr(cut)), std::back_inserter(keys));
    EXPECT_EQ(keys, wanted) << cut;
  }
}

TEST(Keys, APasteWithoutMarkersDoesNotSubmit) {
  EXPECT_EQ(keys_in("one\rtwo\r"), (std::vector<Key>{{Key::Kind::pasted, "one\ntwo\n"}}));
  EXPECT_TRUE(keys_in("one\r").back().is("enter"));
}

TEST(Keys, AFullBufferOfTextIsAPasteThoughItHasOneLine) {
  const std::string line(4095, 'x');
  EXPECT_TRUE((keys_in(line) == std::vector<Key>{{Key::Kind::pasted, line}}));
}

TEST(Keys, APastePastTheLimitIsDropped) {
  const std::vector<Key> keys = keys_in("\x1b[200~" + std::string(max_paste_bytes + 1, 'x') + "\x1b[201~");
  EXPECT_EQ(keys, (std::vector<Key>{{Key::Kind::too_long, ""}}));
}

TEST(Composer, EmacsKeys) {
  EXPECT_EQ(draft_after("one two\x01X\x05Y"), "Xone twoY");
  EXPECT_EQ(draft_after("one src/two\x17\x01\x19"), "src/twoone ");
  EXPECT_EQ(draft_after("one src/two\x1b\x7f"), "one src/");
  EXPECT_EQ(draft_after("one two\x02\x02\x0b"), "one t");
  EXPECT_EQ(draft_after("one\ntwo\x15X"), "one\nX");
  EXPECT_EQ(draft_after("山川山\nab\x1b[AX"), "山X川山\nab");
}

TEST(Composer, UpAndDownGoByRows) {
  Editor editor;
  editor.set_width(10);
  for (const Key& key : keys_in("one two three four five\x1b[A\x1b[AX\x1b[BY")) EXPECT_TRUE(editor.handle(key));
  EXPECT_EQ(editor.text(), "one tXwo threeY four five");
}

TEST(Composer, AFoldedPasteIsOneCharacter) {
  const std::string text(2000, 'p');
  const std::string paste = "a\x1b[200~" + text + "\x1b[201~";
  EXPECT_EQ(draft_after(paste + "\x02X"), "aX" + text);
  EXPECT_EQ(draft_after(paste + "\x7f"), "a");
  EXPECT_EQ(draft_after(paste + "\x17\x19\x19"), "a" + text + text);
}

TEST(Composer, HistoryOfTheFirstFormatOpensAndTheDraftComesBack) {
  const test::Scratch scratch;
  const Path file = scratch.path() / "history";
  std::filesystem::copy_file("tests/data/prompt-history-v1.jsonl", file);
  EXPECT_EQ(draft_after("draft\x1b[A", PromptHistory(file)), "two\nlines");
  EXPECT_EQ(draft_after("draft\x1b[A\x1b[B", PromptHistory(file)), "draft");
  EXPECT_EQ(draft_after("\x12KETT", PromptHistory(file)), "mend the kettle");
  EXPECT_EQ(draft_after("draft\x12kett\x07", PromptHistory(file)), "draft");
}

TEST(Mentions, TheStartOfANameRanksFirst) {
  const std::vector<std::string> paths = {"k/e/t.c", "docs/my kettle.md", "other.c", "src/deep/Kettle.py"};
  std::vector<std::string> found;
  for (const Suggestion& suggestion : suggest_paths(paths, "ket")) found.push_back(suggestion.text);
  EXPECT_EQ(found, (std::vector<std::string>{"@src/deep/Kettle.py", "@\"docs/my kettle.md\"", "@k/e/t.c"}));
}

TEST(Dialogs, ALetterGoesToItsOptionWhereTheDialogWasAskedFor) {
  for (const bool unasked : {false, true}) {
    Choice choice({.question = "Go ahead?", .options = {"Yes", "No"}, .unasked = unasked});
    EXPECT_EQ(choice.handle({.text = "n"}) == Dialog::Step::ignored, unasked);
    EXPECT_EQ(choice.handle({.text = "o"}), Dialog::Step::ignored);
    EXPECT_EQ(choice.answers(), std::vector<std::string>{unasked ? "Yes" : "No"});
  }
}

TEST(Dialogs, EachTakesKeysOnlyAfterASecondOfSilence) {
  DialogQueue queue;
  const auto first = std::make_shared<ApprovalDialog>(ApprovalRequest{.decision = {.rules = {"shell(make)"}}});
  queue.add(first);
  queue.add(std::make_shared<ApprovalDialog>(ApprovalRequest()));
  Clock::time_point now = Clock::now();
  ASSERT_EQ(queue.open_next(now, false), first);
  for (const Key& key : keys_in("any day 1\r")) EXPECT_EQ(queue.handle(key, now += Millis(999)), Dialog::Step::ignored);
  EXPECT_EQ(queue.handle({.text = "y"}, now += Millis(1000)), Dialog::Step::answered);

  // A key that bounces does not answer the next one.
  queue.remove(first);
  EXPECT_EQ(queue.handle({.text = "y"}, now), Dialog::Step::ignored);
  ASSERT_TRUE(queue.open_next(now, false));
  EXPECT_EQ(queue.handle({.text = "y"}, now + Millis(50)), Dialog::Step::ignored);
}

}  // namespace
}  // namespace adze::terminal
