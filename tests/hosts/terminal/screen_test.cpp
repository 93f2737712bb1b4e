// What a terminal shows for the bytes that the interface writes, as libvterm sees it.
#include <gtest/gtest.h>
#include <utf8proc.h>
#include <vterm.h>

#include "base/text.hpp"
#include "hosts/terminal/screen/approval_dialog.hpp"
#include "hosts/terminal/screen/layout.hpp"
#include "hosts/terminal/screen/renderer.hpp"

namespace adze::terminal {
namespace {

class Emulator {
 public:
  explicit Emulator(Size size) : size_(size), terminal_(vterm_new(size.rows, size.columns), vterm_free) {
    static const VTermScreenCallbacks callbacks = {
        .sb_pushline = [](int columns, const VTermScreenCell* cells, void* self) {
          static_cast<Emulator*>(self)->scrollback_ += row_text({cells, static_cast<std::size_t>(columns)});
          return 1;
        }};
    vterm_set_utf8(terminal_.get(), 1);
    vterm_screen_set_callbacks(screen(), &callbacks, this);
    vterm_screen_reset(screen(), 1);
  }

  void write(std::string_view bytes) { vterm_input_write(terminal_.get(), bytes.data(), bytes.size()); }

  VTermScreenCell cell(Place place) const {
    VTermScreenCell found{};
    vterm_screen_get_cell(screen(), {place.row, place.column}, &found);
    return found;
  }

  Place cursor() const {
    VTermPos place{};
    vterm_state_get_cursorpos(vterm_obtain_state(terminal_.get()), &place);
    return {place.row, place.col};
  }

  // The scrollback and the screen. It starts with a line break, as a raw string that is written out in rows does.
  std::string text() const {
    std::string all = '\n' + scrollback_;
    for (int row = 0; row < size_.rows; ++row) {
      std::vector<VTermScreenCell> cells(size_.columns);
      for (int column = 0; column < size_.columns; ++column) cells[column] = cell({row, column});
      all += row_text(cells);
    }
    return all.erase(all.find_last_not_of('\n') + 1);
  }

 private:
  VTermScreen* screen() const { return vterm_obtain_screen(terminal_.get()); }

  static std::string row_text(std::span<const VTermScreenCell> cells) {
    std::string row;
    for (std::size_t i = 0; i < cells.size(); i += std::max<std::size_t>(cells[i].width, 1)) {
      if (cells[i].chars[0] == 0) row += ' ';
      for (const std::uint32_t character : cells[i].chars) {
        if (character == 0) break;
        std::array<utf8proc_uint8_t, 4> bytes{};
        row.append(bytes.begin(), bytes.begin() + utf8proc_encode_char(static_cast<int>(character), bytes.data()));
      }
    }
    return row.erase(row.find_last_not_of(' ') + 1) + '\n';
  }

  Size size_;
  std::unique_ptr<VTerm, decltype(&vterm_free)> terminal_;
  std::string scrollback_;
};

// The view, the composer and the renderer, on a clock that stands still.
struct Stage {
  explicit Stage(Size its_size) : size(its_size), screen(its_size) { view.set_width(size.columns); }

  void draw() {
    const Scene scene{view, composer, dialog.get(), true, busy, steering, queued, standing};
    const std::string bytes = renderer->draw(view.take_finished(), lay_out(scene, size, now), size);
    written += bytes;
    screen.write(bytes);
  }

  void emit(Event::Body body, std::string agent = "") {
    view.apply({std::move(agent), std::move(body)}, now);
    draw();
  }

  void start_call(const ToolCall& call, const std::string& subject, const std::string& agent = "") {
    emit(event::CallStarted{call}, agent);
    emit(event::CallRunning{call.id, subject}, agent);
  }

  void whole_call(const std::string& tool, const std::string& subject, ToolResult result) {
    start_call({"id", tool}, subject);
    emit(event::CallFinished{{"id", tool}, subject, std::make_shared<ToolResult>(std::move(result))});
  }

  void open(std::unique_ptr<Dialog> opened) {
    dialog = std::move(opened);
    view.add_output(dialog->introduce(size));
    draw();
  }

  void type(std::string_view bytes) {
    for (const Key& key : KeyDecoder().feed(bytes)) {
      if (dialog ? dialog->handle(key) != Dialog::Step::ignored : composer.handle(key)) draw();
    }
  }

  Size size;
  Emulator screen;
  std::string written;
  std::unique_ptr<Renderer> renderer = inline_renderer({.reflows = false});
  Clock::time_point now;
  View view;
  Composer composer{PromptHistory(), [](std::string_view) { return std::vector<Suggestion>(); }};
  std::unique_ptr<Dialog> dialog;
  std::optional<View::Busy> busy;
  std::deque<std::string> steering;
  std::deque<std::string> queued;
  Standing standing{.model = "model"};
};

constexpr std::string_view sample_reply = R"(## Findings

The **parser** drops the last field, as [the notes](https://example.com/n) say.

- [x] `split` stops one short when the line ends in a comma
- [ ] nothing tests it

| File | What is wrong with it | Lines |
|---|---|--:|
| a.py | The loop ends too early | 12 |

```python
def split(line):  # mended
    return line.split(",")
```
)";

TEST(Screen, AReplyLooksTheSameHoweverItIsCut) {
  for (const std::size_t piece : {std::size_t{1}, std::size_t{7}, sample_reply.size()}) {
    Stage stage({44, 12});
    stage.view.wrap_words(true);
    stage.view.add_prompt("why?");
    for (std::size_t at = 0; at < sample_reply.size(); at += piece) {
      stage.emit(event::TextDelta{std::string(sample_reply.substr(at, piece))});
    }
    stage.emit(event::UsageReport{});
    EXPECT_EQ(stage.screen.text(), R"(
❯ why?

Findings

The parser drops the last field, as the
notes (https://example.com/n) say.

● split stops one short when the line ends
  in a comma
○ nothing tests it

File  What is wrong with it    Lines
────  ───────────────────────  ─────
a.py  The loop ends too early     12

── python ──────
def split(line):  # mended
    return line.split(",")
────────────────

────────────────────────────────────────────
❯
────────────────────────────────────────────
  normal · model)")
        << piece;
  }
}

TEST(Screen, ATableThatCannotFitBecomesRecords) {
  Stage stage({20, 24});
  stage.view.wrap_words(true);
  stage.emit(
      event::TextDelta{"| File | What is wrong | Where it is |\n|-|-|-|\n| a.py | It ends early | In the loop |\n\n"});
  EXPECT_EQ(stage.screen.text(), R"(
File: a.py
What is wrong: It
  ends early
Where it is: In the
  loop

────────────────────
❯
────────────────────
  normal · model)");
}

TEST(Screen, CallsWorkersAndTheStatusLine) {
  Stage stage({60, 30});
  stage.standing = {Mode::yolo, "model", 300, 1000, {.input_tokens = 12'300, .cost_usd = 0.25}, 1};
  stage.busy = View::Busy{"", stage.now};
  stage.queued = {"then commit"};
  const Json items = {{{"text", "Find it"}, {"status", "done"}}, {{"text", "Mend it"}, {"status", "in_progress"}}};
  stage.whole_call("todo", "", {.data = {{"items", items}}});
  stage.whole_call("read_file", "b.py", ToolResult::from({Code::not_found, "There is no b.py."}));
  stage.whole_call("edit_file", "a.py", {.diff = "--- a/a.py\n+++ b/a.py\n@@ -9,2 +9,2 @@\n same\n-old\n+new\n"});
  stage.start_call({"1", "shell"}, "make");
  stage.start_call({"2", "subagent"}, "Look for more");
  stage.emit(event::WorkerStarted{"2", "Look for more"}, "w1");
  stage.start_call({"1", "grep"}, "split", "w1");
  stage.start_call({"2", "glob"}, "*.py", "w1");
  stage.now += std::chrono::seconds(3);
  stage.emit(event::CallProgress{"1", "\x1b[2Jbuilding\n10%\r90%"});
  EXPECT_EQ(stage.screen.text(), R"(
✓ todo
  ● Find it
  ◐ Mend it
✗ read_file b.py  not found
  There is no b.py.
✓ edit_file a.py  +1 -1
    9   same
   10 - old
   10 + new
▸ w1 Look for more
⠋ shell make  3s
  │ ^[[2Jbuilding
  │ 90%
⠋ w1 Look for more  3s
  ├ grep split
  └ glob *.py

⠋ Mend it  3s · Esc interrupts
↳ afterwards: then commit
────────────────────────────────────────────────────────────
❯ Enter steers · Tab queues
────────────────────────────────────────────────────────────
   YOLO  · model · 1 job · 30% context · $0.25)");
}

TEST(Screen, IndentedCodeIsNotReadAsMarkdown) {
  Stage stage({40, 24});
  stage.emit(event::TextDelta{"Try:\n\n    a*b*c\n\n- item\n\n    more *of* it\n"});
  EXPECT_TRUE(stage.screen.text().starts_with("\nTry:\n\n    a*b*c\n\n• item\n\n    more of it\n"))
      << stage.screen.text();
}

TEST(Screen, ANameKeepsItsUnderscores) {
  Stage stage({40, 24});
  stage.emit(event::TextDelta{"__init__.py is **new** and __very small__\n"});
  EXPECT_TRUE(stage.screen.text().starts_with("\n__init__.py is new and very small\n")) << stage.screen.text();
}

TEST(Screen, AFenceMayOpenInAListItemOrAQuotation) {
  Stage stage({40, 24});
  stage.emit(event::TextDelta{"1. ```\n   a*b*c\n   ```\n> ```\n>   d*e*f\n> ```\n> ```\n> g\n*after*\n"});
  const std::string edge = "────────────────\n";
  EXPECT_TRUE(stage.screen.text().starts_with(fmt::format("\n1.\n{0}a*b*c\n{0}{0}  d*e*f\n{0}{0}g\n{0}after\n", edge)))
      << stage.screen.text();
}

TEST(Screen, ProseIsOneUnpaddedLineThatTheTerminalWraps) {
  Stage stage({20, 24});
  stage.emit(event::TextDelta{
      "- Now run `make -j 2` or something quite different\n\nThe parser drops the last field, as they say.\n\n"});
  EXPECT_TRUE(stage.written.contains(" or something quite different"));
  EXPECT_TRUE(stage.written.contains("The parser drops the last field, as they say."));
}

TEST(Screen, ADiffHasTheTerminalsOwnColoursAndMarksWhatChanged) {
  Stage stage({40, 10});
  stage.whole_call("edit_file", "a", {.diff = "@@ -1 +1 @@\n-f(山, old)\n+f(山, new)\n"});
  for (const auto& [row, index] : {std::pair(1, 1), std::pair(2, 2)}) {
    const VTermColor colour = stage.screen.cell({row, 9}).fg;
    EXPECT_TRUE(VTERM_COLOR_IS_INDEXED(&colour) && colour.indexed.idx == index) << row;
    for (int column = 10; column < 18; ++column) {
      EXPECT_EQ(stage.screen.cell({row, column}).attrs.reverse != 0, column >= 14 && column < 17) << column;
    }
  }
}

TEST(Screen, AnApprovalNamesItsWorkerAndLetsTheRuleBeEdited) {
  Stage stage({60, 12});
  stage.type("a draft");
  auto owned = std::make_unique<ApprovalDialog>(
      ApprovalRequest{.agent = "w2",
                      .call = {"1", "shell"},
                      .preview = "git commit -m fix",
                      .effects = {.command = CommandEffects()},
                      .decision = {.reason = "It runs a command.", .rules = {"shell(git commit)"}}});
  const ApprovalDialog& dialog = *owned;
  stage.open(std::move(owned));
  EXPECT_EQ(stage.screen.text(), R"(

────────────────────────────────────────────────────────────
? Allow shell for w2?
  git commit -m fix
  It runs a command.
  y once   a this session   A always here   n refuse
❯ a draft
────────────────────────────────────────────────────────────
  normal · model)");
  stage.type("A\x17\x7f)\r");
  EXPECT_EQ(dialog.approval().scope, GrantScope::workspace);
  EXPECT_EQ(dialog.approval().rules, std::vector<std::string>{"shell(git)"});
}

TEST(Screen, AQuestionWithSeveralChoices) {
  Stage stage({44, 12});
  stage.open(std::make_unique<Choice>(
      Choice::Spec{.question = "Which?", .options = {"saw", "axe"}, .multiple = true, .free_answer = true}));
  stage.type("2");
  EXPECT_EQ(stage.screen.text(), R"(

────────────────────────────────────────────
? Which?
  1 [ ] saw
❯ 2 [x] axe
  3 Something else: type it
  ↑↓ move · Space ticks · Enter answers
────────────────────────────────────────────
  normal · model)");
}

TEST(Screen, InASmallWindowEachLineOfAReplyAndOfADiffIsThereOnce) {
  Stage stage({60, 10});
  stage.busy = View::Busy{"", stage.now};
  std::string reply;
  for (int i = 0; i < 200; ++i) reply += fmt::format("row {}\n", i);
  for (std::size_t at = 0; at < reply.size(); at += 5) stage.emit(event::TextDelta{reply.substr(at, 5)});
  std::string diff = "@@ -0,0 +1,50 @@\n";
  std::string shown;
  for (int i = 1; i <= 50; ++i) {
    diff += fmt::format("+added {}\n", i);
    shown += fmt::format("{:>5} + added {}\n", i, i);
  }
  stage.open(std::make_unique<ApprovalDialog>(ApprovalRequest{.call = {"1", "write_file"}, .preview = diff}));
  EXPECT_TRUE(stage.screen.text().starts_with(fmt::format("\n{}\n{}\n? Allow", reply, shown))) << stage.screen.text();
  EXPECT_FALSE(stage.written.contains("\x1b[2J") || stage.written.contains("\x1b[3J"));
}

TEST(Screen, ABackspaceTakesOneGraphemeAndTheCursorSitsAtTheCaret) {
  const std::vector<std::pair<std::string, std::uint32_t>> graphemes = {
      {"a", U'a'}, {"山", U'山'}, {"川", U'川'}, {"，", U'，'}, {"🐙", U'🐙'}, {"e\u0301", U'e'}};
  for (int width = 1; width <= 12; ++width) {
    Stage stage({width, 24});
    std::string draft;
    for (const auto& [text, first] : graphemes) stage.type(text), draft += text;
    for (auto last = graphemes.rbegin(); last != graphemes.rend(); ++last) {
      ASSERT_EQ(stage.composer.text(), draft);
      const Place after = stage.screen.cursor();
      EXPECT_EQ(stage.screen.cell(after).chars[0], 0) << width << ' ' << draft;
      stage.type("\x1b[D");
      const bool fits = width > 1 || last->second < 0x80;
      EXPECT_EQ(stage.screen.cell(stage.screen.cursor()).chars[0], fits ? last->second : U'…') << width << ' ' << draft;
      stage.type("\x1b[C\x7f");
      draft.resize(draft.size() - last->first.size());
    }
    EXPECT_TRUE(stage.composer.empty());
  }
}

TEST(Screen, AFrameIsOneSynchronizedUpdateOfWhatChanged) {
  Stage stage({40, 10});
  stage.draw();
  stage.written.clear();
  stage.draw();
  EXPECT_EQ(stage.written, "");
  stage.type("x");
  EXPECT_TRUE(stage.written.starts_with("\x1b[?2026h") && stage.written.ends_with("\x1b[?2026l"));
  EXPECT_FALSE(stage.written.contains("─") || stage.written.contains("model"));
}

}  // namespace
}  // namespace adze::terminal
