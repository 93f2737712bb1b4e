#include "extensions/offered_hints.hpp"

#include "base/text.hpp"

namespace adze {
namespace {

// The ways in which a hint names each argument that the model neither knows nor sent.
std::vector<std::string> mentions_of_unoffered(const Toolbox& tools, const CallView& view) {
  std::vector<std::string> mentions;
  for (const auto& tool : tools.all()) {
    for (const Param& param : tool->brief ? tool->params : std::vector<Param>()) {
      const std::string& name = param.name;
      if (std::ranges::count(tool->essentials, name) + std::ranges::count(view.tool->essentials, name) > 0) continue;
      if (view.arguments.contains(name)) continue;
      mentions.insert(mentions.end(), {'`' + name + '`', '`' + name + ':', "with " + name + ' '});
      if (ascii_lower(name) != name) mentions.push_back(name);
    }
  }
  return mentions;
}

// The first sentence tells what happened, and always stays.
std::string without_sentences(std::string_view line, std::span<const std::string> mentions) {
  std::string kept;
  while (!line.empty()) {
    const std::size_t stop = line.find(". ");
    const std::string_view sentence = line.substr(0, stop == std::string_view::npos ? stop : stop + 2);
    line.remove_prefix(sentence.size());
    if (kept.empty() || std::ranges::none_of(mentions, [&](const auto& each) { return sentence.contains(each); })) {
      kept += sentence;
    }
  }
  return std::string(trim(kept));
}

class OfferedHints final : public Extension {
 public:
  explicit OfferedHints(const Toolbox& tools) : tools_(tools) {}

  void after_call(const CallView& view, ToolResult& result) override {
    if (view.tool == nullptr || !view.tool->brief) return;
    const std::vector<std::string> mentions = mentions_of_unoffered(tools_, view);
    const auto parts = split(result.text, '\n');
    std::vector<std::string> lines(parts.begin(), parts.end());
    for (auto line = lines.rbegin(); line != lines.rend() && line->starts_with('[') && line->ends_with(']'); ++line) {
      *line = '[' + without_sentences(line->substr(1, line->size() - 2), mentions) + ']';
    }
    // Later lines of an error, and all of an interrupted command's, quote the user's text.
    if (!result.ok() && result.data.is_null()) lines.front() = without_sentences(lines.front(), mentions);
    result.text = join(lines, "\n");
  }

 private:
  const Toolbox& tools_;
};

}  // namespace

std::shared_ptr<Extension> offered_hints_only(const Toolbox& tools) { return std::make_shared<OfferedHints>(tools); }

}  // namespace adze
