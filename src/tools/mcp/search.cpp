// `mcp_search_tools`
#include <cmath>

#include "base/text.hpp"
#include "core/context.hpp"
#include "tools/mcp/tools.hpp"

namespace adze::mcp {
namespace {

constexpr std::size_t most_found = 20;
constexpr std::size_t most_query_words = 32;
constexpr std::string_view filler_words = " a an and by for from in of on or the to with ";
// How long a server that is starting holds up a search that others can answer.
constexpr Millis search_timeout{3000};

// In lower case, each between spaces: `getFileInfo` gives " get file info ". A plural's `s` is dropped.
std::string spaced_words(std::string_view text) {
  std::string words = " ";
  const auto end_word = [&] {
    const bool long_enough = words.size() - words.rfind(' ') > 4;
    if (long_enough && words.ends_with('s') && !words.ends_with("ss")) words.pop_back();
    if (!words.ends_with(' ')) words += ' ';
  };
  bool after_lower = false;
  for (const char c : text) {
    const bool upper = c >= 'A' && c <= 'Z';
    const bool lower = c >= 'a' && c <= 'z';
    const bool in_word = upper || lower || (c >= '0' && c <= '9') || static_cast<unsigned char>(c) >= 0x80;
    if (!in_word || (upper && after_lower)) end_word();
    if (in_word) words += upper ? static_cast<char>(c - 'A' + 'a') : c;
    after_lower = lower;
  }
  end_word();
  return words;
}

// A word counts most when it is whole. A part counts too, for other endings and for scripts without spaces.
double match_strength(const std::string& words, std::string_view word) {
  if (words.contains(fmt::format(" {} ", word))) return 1;
  return word.size() >= 4 && words.contains(word) ? 0.5 : 0;
}

struct Candidate {
  const RemoteTool* tool;
  std::string name_words;
  std::string description_words;
  double score = 0;
};

// Rare words weigh more than common ones, and the name more than the description.
void rank_candidates(std::vector<Candidate>& candidates, std::string_view query) {
  const std::string spaced = spaced_words(query);
  std::vector<std::string_view> words = split(spaced, ' ');
  std::erase(words, "");
  if (words.empty()) return;
  const auto is_filler = [](std::string_view word) { return contains(filler_words, fmt::format(" {} ", word)); };
  if (!std::ranges::all_of(words, is_filler)) std::erase_if(words, is_filler);
  words.resize(std::min(words.size(), most_query_words));
  std::vector<double> strengths(candidates.size());
  for (const std::string_view word : words) {
    std::ranges::transform(candidates, strengths.begin(), [&](const Candidate& candidate) {
      return 3 * match_strength(candidate.name_words, word) + match_strength(candidate.description_words, word);
    });
    const auto holders = static_cast<double>(std::ranges::count_if(strengths, [](double one) { return one > 0; }));
    const double rarity = std::log(1 + static_cast<double>(candidates.size()) / (holders + 0.5));
    for (std::size_t i = 0; i < candidates.size(); ++i) candidates[i].score += rarity * strengths[i];
  }
  for (Candidate& candidate : candidates) {
    if (candidate.tool->name == trim(query) || candidate.tool->own_name == trim(query)) candidate.score += 1000;
  }
  std::erase_if(candidates, [](const Candidate& candidate) { return candidate.score <= 0; });
  std::ranges::sort(candidates, {}, [](const Candidate& one) {
    return std::tuple(-one.score, one.name_words.size(), std::string_view(one.tool->name));
  });
}

class ToolSearch {
 public:
  ToolSearch(std::string query, const Cancel& cancel) : query_(std::move(query)), cancel_(cancel) {}

  Result<ToolResult> run(const std::vector<Server*>& servers, Toolbox& toolbox) {
    for (Server* server : servers) server->start();
    std::vector<Server*> slow;
    for (Server* server : servers) {
      server->wait_for_start(search_timeout, cancel_) ? add(*server) : slow.push_back(server);
    }
    std::vector<Candidate> found = ranked();
    for (Server* server : slow) {
      if (found.empty()) {
        add(*server);
        found = ranked();
      } else {
        remarks_.push_back(fmt::format("MCP server `{}` is still starting.", server->config().name));
      }
    }
    if (cancel_.stop_requested()) return cancelled();
    if (catalogs_.empty()) return fail(Code::unavailable, "{}", join(remarks_, "\n"));
    return result_of(found, toolbox);
  }

 private:
  void add(Server& server) {
    // A start that has just failed is not tried again.
    if (const Server::Status status = server.status(); status.state == "failed") {
      remarks_.push_back(fmt::format("MCP server `{}`: {}", server.config().name, status.detail));
    } else if (auto catalog = server.catalog(cancel_)) {
      catalogs_.push_back(std::move(*catalog));
    } else {
      remarks_.push_back(catalog.error().message);
    }
  }

  std::vector<Candidate> ranked() const {
    std::vector<Candidate> candidates;
    for (const auto& catalog : catalogs_) {
      for (const RemoteTool& tool : catalog->tools) {
        const std::string server = tool.name.substr(5, tool.name.find("__", 5) - 5);
        candidates.push_back({&tool, spaced_words(tool.own_name), spaced_words(server + " " + tool.description)});
      }
    }
    rank_candidates(candidates, query_);
    return candidates;
  }

  ToolResult result_of(const std::vector<Candidate>& found, Toolbox& toolbox) const {
    ToolResult result{.data = {{"tools", Json::array()}, {"total", found.size()}}};
    std::vector<std::string> lines;
    for (const Candidate& candidate : std::span(found).first(std::min(found.size(), most_found))) {
      const RemoteTool& tool = *candidate.tool;
      lines.push_back(fmt::format("{}: {}", tool.name, excerpt(tool.description, 200)));
      result.data["tools"].push_back({{"name", tool.name}, {"description", tool.description}});
      toolbox.add_absent(tool.name, "Select it with mcp_select_tool first.");
    }
    if (found.size() > most_found)
      lines.push_back(fmt::format("[{} more; narrow the query]", found.size() - most_found));
    lines.emplace_back(found.empty() ? "No tool matches. Try other words; an empty query lists the tools."
                                     : "To call one, pass its name to mcp_select_tool first.");
    lines.insert(lines.end(), remarks_.begin(), remarks_.end());
    result.text = join(lines, "\n");
    return result;
  }

  std::string query_;
  const Cancel& cancel_;
  std::vector<std::shared_ptr<const Catalog>> catalogs_;
  std::vector<std::string> remarks_;
};

}  // namespace

Tool search_tool(const std::shared_ptr<Servers>& servers, Toolbox& toolbox) {
  std::vector<Server*> enabled;
  std::vector<std::string> names;
  for (const auto& server : servers->all()) {
    if (server->config().disabled) continue;
    enabled.push_back(server.get());
    names.push_back(server->config().name);
  }
  const auto prepare = [servers, enabled, &toolbox](const Json& arguments, CallContext&) -> Result<Prepared> {
    const std::string& query = text_at(arguments, "query");
    Prepared prepared{.effects = {.tier = Tier::read, .unverified = true}, .subject = excerpt(query, 200)};
    std::vector<Server*> searched = enabled;
    if (const std::string& name = text_at(arguments, "server"); !name.empty()) {
      const auto server = servers->find(name);
      if (server) searched = {*server};
      if (!server) prepared.doomed = server.error();
    }
    prepared.run = [searched, query, &toolbox](CallContext& call) {
      return ToolSearch(query, call.cancel()).run(searched, toolbox);
    };
    return prepared;
  };
  return {.name = "mcp_search_tools",
          .summary = "find tools of MCP servers",
          .description = fmt::format("Find tools on the MCP servers: {}.", excerpt(join(names, ", "), 400)),
          .params = {{.name = "query", .required = true}, {.name = "server"}},
          .tier = Tier::read,
          .lane = Lane::free,
          .deferred = false,
          .prepare = prepare};
}

}  // namespace adze::mcp
