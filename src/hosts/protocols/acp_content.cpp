#include "hosts/protocols/acp_content.hpp"

#include "base/bytes.hpp"
#include "base/markdown.hpp"
#include "base/text.hpp"
#include "core/attachments.hpp"
#include "os/http.hpp"
#include "workspace/image.hpp"
#include "workspace/names.hpp"

namespace adze::acp {
namespace {

// A file of the workspace is named as the tools take it, followed by the lines that the editor points at.
std::string place_of(const std::string& uri, const Path& root) {
  constexpr std::string_view scheme = "file://";
  if (!uri.starts_with("file:///")) return uri;
  const std::size_t end = std::min(uri.find_first_of("?#"), uri.size());
  const Path given = os::percent_decode(uri.substr(scheme.size(), end - scheme.size()));
  std::error_code failure;
  const Path inside = std::filesystem::weakly_canonical(given, failure).lexically_relative(root);
  return escaped_name((inside.empty() || *inside.begin() == ".." ? given : inside).native()) + uri.substr(end);
}

Result<> attach_image(Message& prompt, const std::string& base64) {
  const auto bytes = from_base64(base64);
  auto image = bytes ? image_from(*bytes) : std::unexpected(bytes.error());
  if (!image) return fail(Code::invalid_arguments, "An attachment: {}", image.error().message);
  prompt.images.push_back(std::move(*image));
  return {};
}

// Editors render content as Markdown, which would reflow output and load the images that it names.
Json verbatim_content(std::string_view text) {
  return {{"type", "content"}, {"content", text_block(fenced_block(text))}};
}

// Takes apart what `unified_diff` wrote.
class DiffContent {
 public:
  DiffContent(std::string_view diff, const Path& root) {
    const std::vector<std::string_view> lines = split_lines(diff);
    for (std::size_t i = 0; i < lines.size(); ++i) {
      // A removed line may look like the first line of a header, but no line of a hunk starts with `@@`.
      if (i + 2 < lines.size() && lines[i].starts_with("--- a/") && lines[i + 2].starts_with("@@ ") &&
          lines[i + 1] == fmt::format("+++ b/{}", lines[i].substr(6))) {
        end_hunk();
        path_ = root / unescaped_name(lines[i++].substr(6));
      } else {
        take(lines[i]);
      }
    }
    end_hunk();
  }

  Json items = Json::array();

 private:
  void take(std::string_view line) {
    const char sign = line.empty() ? '\0' : line.front();
    if (sign == '@' && !path_.empty()) {
      end_hunk();
      in_hunk_ = true;
      is_new_ = line.starts_with("@@ -0,0 ");
    } else if (in_hunk_ && (sign == ' ' || sign == '-' || sign == '+')) {
      if (sign != '+') before_.append(line.substr(1)).append("\n");
      if (sign != '-') after_.append(line.substr(1)).append("\n");
    } else if (in_hunk_ && sign == '\\') {  // the line before has no ending
      if (last_sign_ != '+' && before_.ends_with('\n')) before_.pop_back();
      if (last_sign_ != '-' && after_.ends_with('\n')) after_.pop_back();
    } else {
      end_hunk();
      items.push_back(verbatim_content(line));
    }
    last_sign_ = sign;
  }

  void end_hunk() {
    if (!std::exchange(in_hunk_, false)) return;
    items.push_back(
        {{"type", "diff"}, {"path", path_}, {"oldText", is_new_ ? Json() : Json(before_)}, {"newText", after_}});
    before_.clear();
    after_.clear();
  }

  std::string path_;
  std::string before_;
  std::string after_;
  bool in_hunk_ = false;
  bool is_new_ = false;
  char last_sign_ = '\0';
};

}  // namespace

Result<Message> prompt_from(const Json& blocks, const Path& root) {
  Message prompt;
  std::string attached;
  // Editors cut a sentence into blocks around each file that it mentions.
  const auto add = [&prompt](std::string_view text) {
    const auto is_blank = [](char c) { return c == ' ' || c == '\n'; };
    if (!prompt.text.empty() && !text.empty() && !is_blank(prompt.text.back()) && !is_blank(text.front()))
      prompt.text += ' ';
    prompt.text += text;
  };
  for (const Json& block : list_of(blocks)) {
    const std::string& type = text_at(block, "type");
    const Json& resource = at(block, "resource");
    if (type == "text") {
      add(text_at(block, "text"));
    } else if (type == "image") {
      TRY(attach_image(prompt, text_at(block, "data")));
    } else if (type == "resource_link" || type == "resource") {
      const std::string place = place_of(text_at(type == "resource" ? resource : block, "uri"), root);
      add(fmt::format("`{}`", place));
      if (resource.contains("text")) {
        attached += attached_file(place, plain_text(text_at(resource, "text")));
      } else if (text_at(resource, "mimeType").starts_with("image/")) {
        TRY(attach_image(prompt, text_at(resource, "blob")));
      }
    } else {
      return fail(Code::invalid_arguments, "A prompt cannot hold a block of the type `{}`.", excerpt(type, 40));
    }
  }
  prompt.text += attached;
  if (trim(prompt.text).empty() && prompt.images.empty()) return fail(Code::invalid_arguments, "The prompt is empty.");
  return prompt;
}

Json text_block(std::string_view text) { return {{"type", "text"}, {"text", text}}; }

Json image_block(const Image& image) {
  return {{"type", "image"}, {"mimeType", image.mime_type}, {"data", image.base64}};
}

Json result_content(const ToolResult& result, const Path& root) {
  if (result.ok() && !result.diff.empty()) return DiffContent(result.diff, root).items;
  Json items = Json::array({verbatim_content(result.text)});
  for (const Image& image : result.images) items.push_back({{"type", "content"}, {"content", image_block(image)}});
  return items;
}

Json approval_content(const ApprovalRequest& request, const Path& root) {
  // A command may look like a diff, and must be shown as what it is.
  Json items = request.effects.guarded ? DiffContent(request.preview, root).items
                                       : Json::array({verbatim_content(printable(request.preview))});
  if (request.decision.needs_person) items.push_back(verbatim_content(request.decision.reason));
  return items;
}

std::string_view kind_of_tool(std::string_view name) {
  constexpr auto kinds = std::to_array<std::pair<std::string_view, std::string_view>>({
      {"read", "read_file read_tool_result file_info skill media_extract_text"},
      {"edit", "write_file edit_file edit_notebook copy_file create_folder"},
      {"delete", "delete_directory delete_file"},
      {"move", "rename_file"},
      {"search", "grep glob memory_search web_search mcp_search_tools"},
      {"execute", "shell process pykernel bun_repl"},
      {"think", "todo subagent"},
      {"fetch", "web_fetch"},
  });
  for (const auto& [kind, names] : kinds) {
    if (std::ranges::count(split(names, ' '), name) > 0) return kind;
  }
  return "other";
}

std::string_view main_argument(const Json& arguments) {
  for (const char* key : {"command", "pattern", "path", "url", "query", "task", "name"}) {
    if (const std::string& text = text_at(arguments, key); !text.empty()) return text;
  }
  return "";
}

}  // namespace adze::acp
