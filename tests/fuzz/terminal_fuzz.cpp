#include <algorithm>

#include "base/text.hpp"
#include "fuzz/target.hpp"
#include "hosts/terminal/input/editor.hpp"
#include "hosts/terminal/text/markdown.hpp"
#include "hosts/terminal/text/wrap.hpp"

namespace adze::fuzz {
namespace {

void require_harmless(const terminal::Line& line) {
  const auto obeyed = [](unsigned char c) { return (c < ' ' && c != '\t') || c == 0x7F; };
  require(is_utf8(line.text()) && std::ranges::none_of(line.text(), obeyed), "a line holds no control character");
}

// The first byte says how much each read gives, and how wide the window is.
void type_keys(std::string_view bytes) {
  if (bytes.empty()) return;
  const std::size_t read_size = static_cast<unsigned char>(bytes[0]) % 32 + 1;
  terminal::KeyDecoder decoder;
  terminal::Editor editor;
  const auto press = [&](const std::vector<terminal::Key>& keys) {
    for (const terminal::Key& key : keys) {
      require(is_utf8(key.text), "a key is valid text");
      require(key.kind != terminal::Key::Kind::pasted || !key.text.contains('\r'), "a paste has LF alone");
      // Killing and yanking can double the draft with each few keys.
      if (editor.text().size() < 4096) editor.handle(key);
    }
  };
  for (std::size_t at = 1; at < bytes.size(); at += read_size) press(decoder.feed(bytes.substr(at, read_size)));
  press(decoder.give_up());
  require(!decoder.timeout(), "nothing is held after giving up");
  require(decoder.feed("x") == std::vector<terminal::Key>{{.text = "x"}}, "typing works after any input");

  require(is_utf8(editor.whole_text()) && editor.caret() <= editor.text().size(), "the draft is whole");
  const terminal::Frame frame = editor.draw(terminal::Line("> "), {static_cast<int>(read_size), 5});
  require(frame.cursor && frame.cursor->row >= 0 && frame.cursor->row < frame.height(), "the caret is in sight");
  for (const terminal::Line& row : frame.rows) require_harmless(row);
}

void stream_markdown(std::string_view bytes) {
  const std::string text = to_utf8(std::string(bytes));
  const int width = static_cast<int>(text.size() % 60) + 1;
  const auto render = [&](std::size_t piece) {
    terminal::MarkdownStream stream;
    terminal::Lines lines;
    for (std::size_t at = 0; at < text.size(); at += piece) {
      extend(lines, stream.feed(std::string_view(text).substr(at, piece), width));
    }
    for (const terminal::Line& row : wrap(stream.preview(width), width)) require_harmless(row);
    extend(lines, stream.finish(width));
    std::string shown;
    for (const terminal::Line& line : lines) {
      require_harmless(line);
      shown += line.encode(true) + '\n';
    }
    return shown;
  };
  require(render(3) == render(text.size()), "how a reply is cut makes no difference");
}

const Target keys_target("keys", type_keys,
                         {"\x07one two\x1b[D\x1b[1;5D\x17\x19\x0b\x1b[13;2u\x1bOA\x7f\x1b[3~\x1b\x1b[C\x1b",
                          "\x03\x1b[200~a\r\nb\x1b[A\r1\r2\r3\r4\r5\r6\r7\r8\r9\r10\x1b[201~\x1b"
                          "b\x02\x7f",
                          "\x1f山川🐙e\u0301\t\x1b[27;2;13~\x1b[128025u\x1b[97;5u\x1b[B\xff\xe5\xb1"});
const Target markdown_target("markdown", stream_markdown,
                             {"# A *b* [c](d) `e` ~~f~~\n> 1. g &#27;[2J\n\n| h | i |\n|--:|:-:|\n| 山 | \tj |\n---\n",
                              "- a\n  ```py\n  '''b\n  c''' # d\\\n  ```\n~~~c\n/* \x1b */ \"e\\\"\r\n"});

}  // namespace
}  // namespace adze::fuzz
