// What a language server sends, and notebooks.
#include "base/text.hpp"
#include "fuzz/target.hpp"
#include "rpc/readers.hpp"
#include "tools/code/data_files.hpp"
#include "tools/code/positions.hpp"
#include "tools/files/notebook.hpp"

namespace adze::fuzz {
namespace {

void read_frames(std::string_view bytes) {
  const auto messages_in = [&](std::size_t step) {
    std::vector<std::string> messages;
    rpc::FrameReader reader([&](std::string_view message) { messages.emplace_back(message); });
    for (std::size_t at = 0; at < bytes.size() && reader.feed(bytes.substr(at, step));) at += step;
    return messages;
  };
  require(messages_in(1) == messages_in(bytes.size()), "how a stream is cut makes no difference");
}

// The first line holds the edits, and the rest is the text.
void apply_servers_edits(std::string_view bytes) {
  const std::string_view text = bytes.substr(bytes.find('\n') + 1);
  (void)code::with_edits(text, parse_json(bytes.substr(0, bytes.find('\n'))).value_or(Json()));
  const code::Positions positions(text);
  const std::size_t at = std::min(text.find('x'), text.size());
  const Json place = positions.position_of(at);
  const Json edit = {{"range", {{"start", place}, {"end", place}}}, {"newText", "y"}};
  require(code::with_edits(text, Json::array({edit})) == std::string(text).insert(at, "y"),
          "an edit changes no other byte");
  (void)code::new_problems({std::string(bytes), {{1, "a"}, {9, "b"}}}, {std::string(text), {{2, "a"}}});
}

void change_notebook(std::string_view bytes) {
  const auto notebook = Notebook::of(bytes);
  if (!notebook || bytes.contains('\0')) return;
  (void)notebook->show("");
  const auto cells_in = [](const std::string& text) { return Notebook::of(text).value().size(); };
  const std::size_t count = notebook->size();
  require(cells_in(notebook->inserting(count, "a\nb", "")) == count + 1, "an insertion adds one cell");
  if (count == 0) return;
  require(cells_in(notebook->deleting(count - 1)) == count - 1, "a deletion takes one cell");
  require(cells_in(notebook->replacing(0, "\"", "")) == count, "a replacement keeps all cells");
}

void read_code_input(std::string_view bytes) {
  read_frames(bytes);
  apply_servers_edits(bytes);
  change_notebook(bytes);
  for (const char* name : {"a.json", "a.yml"}) (void)code::syntax_error_in(name, std::string(bytes));
}

const Target code_target(
    "code", read_code_input,
    {"hello\nContent-Length: 2\r\nContent-Type: x\r\n\r\n{}content-length:0\n\nContent-Length: 99999999999\r\n",
     R"([{"range": {"start": {"line": 0, "character": 2}, "end": {"line": 1, "character": 9}}, "newText": "a\nb"}]
🫖x
é)",
     R"({"cells": [{"source": "a\"]", "id": "a"}, {"outputs": [{"data": {"image/png": ""}}], "source": ["b"]}], "nbformat_minor": 5})",
     "a: &x [1, *x]\n---\n,"});

}  // namespace

}  // namespace adze::fuzz
