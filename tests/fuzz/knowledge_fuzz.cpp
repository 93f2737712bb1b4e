// Text that users and models write: skills, memories, settings, command lines, prompts and names.
#include "app/mentions.hpp"
#include "base/bytes.hpp"
#include "base/redact.hpp"
#include "base/text.hpp"
#include "base/toml.hpp"
#include "fuzz/target.hpp"
#include "hosts/cli/command_line.hpp"
#include "hosts/terminal/slash/slash.hpp"
#include "os/http.hpp"
#include "policy/rule.hpp"
#include "session/file_log.hpp"
#include "support/scratch.hpp"
#include "tools/mcp/config.hpp"
#include "tools/media/file.hpp"
#include "tools/media/shapes.hpp"
#include "tools/memory/repository_names.hpp"
#include "tools/memory/words.hpp"
#include "workspace/front_matter.hpp"
#include "workspace/image.hpp"
#include "workspace/names.hpp"

namespace adze::fuzz {
namespace {

void read_knowledge(std::string_view bytes) {
  if (const auto front = FrontMatter::of(bytes)) {
    require(front->body_offset() <= bytes.size(), "the body lies in the file");
    const std::string description = front->text("description");
    require(is_utf8(description) && !description.contains('\n'), "a description is a line of UTF-8");
  }
  require(is_utf8(redact(bytes)), "redacted text is UTF-8");
  const std::string index = " " + memory::indexed_words(bytes) + " ";
  for (const std::string& word : memory::query_words(bytes)) {
    require(!word.contains('"') && index.contains(" " + word + " "), "a text is found by each of its words");
  }
}

const test::Scratch& project_folder() {
  static const test::Scratch folder;
  return folder;
}

void read_as_settings(const std::string& text) {
  for (const Json& value : {Json("é"), Json()}) {
    const auto edited = with_toml_value(text, "a.b", value);
    require(!edited || at(at(parse_toml(*edited).value(), "a"), "b") == value, "a setting reads back");
  }
  if (const auto rule = Rule::parse(text)) require(Rule::parse(rule->text()) == *rule, "a rule reads back");
  const mcp::ServerConfig server =
      mcp::read_server_config("s", {{"command", "c"}, {"args", Json::array({text})}}, "", "/", nullptr);
  require(text.contains("${") || server.command.arguments.back() == text, "only variables are expanded");
  project_folder().write(".git/config", text);
  require(!memory::repository_names(project_folder().path()).empty(), "a project has a name");
}

void read_as_typed(const std::string& text) {
  const auto words = split(text, ' ');
  (void)parse_command_line({words.begin(), words.end()});
  (void)terminal::parse_slash(text, nullptr);
  static const FolderSet folders(Workspace::open(project_folder().write("a b", "text").parent_path()).value());
  const std::string prompt = replace_all(text, "/", "");  // so that it names no file elsewhere
  const auto transcript = Transcript::open(scratch_log()).value();
  require(with_attachments(prompt, folders, Seen(*transcript), Mentioner::person, [](const event::Notice&) {})
              .text.starts_with(prompt),
          "files follow the prompt");
  for (const std::string_view piece : media::split_text(text, 20)) {
    require(count_characters(piece) <= 20, "a piece of speech is short");
  }
  (void)media::song_chunks(text, 600);
}

void read_as_encoded(std::string_view bytes) {
  (void)from_base64(bytes);
  (void)os::percent_decode(bytes);
  (void)unescaped_name(bytes);
  require(media::File::holding(bytes).value().format.is_image() != image_type(bytes).empty(),
          "an image is one to both");
  require(from_base64(to_base64(bytes)) == bytes, "base64 reads back");
  require(os::percent_decode(os::percent_encode(bytes)) == bytes, "an encoded URL reads back");
  require(is_utf8(escaped_name(bytes)), "an escaped name is UTF-8");
}

void read_written(std::string_view bytes) {
  read_knowledge(bytes);
  read_as_settings(std::string(bytes));
  read_as_typed(to_utf8(std::string(bytes)));
  read_as_encoded(bytes);
}

const Target knowledge_target("knowledge", read_written,
                              {"# é\r\nc = { d = [1, 'x'] }\r\n[a]\r\nb = \"${X:-y}\"\r\n", "a = { c = 1.5 }",
                               "shell(git 'a b' c)", "[remote \"origin\"]\n\turl = git@example.com:a/b.git\n",
                               "-p --mode=plan sessions list -- x",
                               "/help (@\"a b\" @c.png. [Verse]\nla\n\nla %41 \\xE9\\u00A0",
                               "aGk=", "---\nname: a\ndescription: b: c\n---\nÉté 猫在哪里 すしが好き password: x1",
                               "\xEF\xBB\xBF---\r\ndescription: >-\r\n  a\r\nname: \"\\u00e9\"\r\n---\r\n",
                               "---\n{name: &a [x], 'description': 'it''s'}\n---"});

}  // namespace
}  // namespace adze::fuzz
