// The `web_search` tool, and what each service wants and gives.
#include "base/quoted.hpp"
#include "core/context.hpp"
#include "os/http.hpp"
#include "tools/web/document.hpp"
#include "tools/web/web.hpp"

namespace adze::web {
namespace {

constexpr std::size_t max_search_reply_bytes = std::size_t{8} << 20;
constexpr std::size_t max_query_characters = 400;  // the least that one of the services takes
constexpr std::size_t max_snippet_bytes = 600;

struct SearchApi {
  std::string_view name;
  std::string_view origin;
  std::string_view path;
  std::string_view count_field;  // of a JSON body; empty for a service that takes a GET
  std::string_view results;      // the way to them in the reply
  std::string_view snippet;
};

constexpr auto search_apis = std::to_array<SearchApi>({
    {"firecrawl", "https://api.firecrawl.dev", "/v2/search", "limit", "data.web", "description"},
    {"brave", "https://api.search.brave.com", "/res/v1/web/search", "", "web.results", "description"},
    {"tavily", "https://api.tavily.com", "/search", "max_results", "results", "content"},
    {"searxng", "", "/search", "", "results", "content"},
});

// A base URL may hold the start of the path already, such as `/v2`.
std::string endpoint_of(const SearchApi& api, std::string_view base) {
  base = base.empty() ? api.origin : base.substr(0, base.find_last_not_of('/') + 1);
  std::size_t shared = api.path.size();
  while (shared > 0 && !base.ends_with(api.path.substr(0, shared))) shared = api.path.rfind('/', shared - 1);
  return fmt::format("{}{}", base, api.path.substr(shared));
}

constexpr Millis longest_search_wait(10'000);

Error search_refusal(const SearchService& service, const os::HttpResponse& response, const Json& reply) {
  std::string words;
  for (const Json* said : {&at(reply, "error"), &at(at(reply, "error"), "detail"), &at(at(reply, "detail"), "error"),
                           &at(reply, "detail"), &at(reply, "message")}) {
    if (words.empty()) words = text_of(*said);
  }
  if (!service.key.empty()) words = replace_all(words, service.key, "[hidden key]");
  const int status = response.status;
  std::string text = fmt::format("{} refused the search with HTTP {}{}{}.", service.name, status,
                                 words.empty() ? "" : ": ", excerpt(words, 300));
  if (service.name == "searxng" && status == 403) {
    text += " Its settings.yml must list json under search.formats.";
  } else if (service.name == "searxng" && status >= 400 && status < 429) {
    text += " If another service is at web.search.base_url, the user must name it in web.search.provider.";
  } else if (!service.key.empty() && (status == 401 || status == 403)) {
    text += fmt::format(" The user should check the key: `adze auth set {}`.", service.name);
  }
  // Asking again at once would go against its word.
  if (const auto wait = response.retry_after())
    return {Code::failed, fmt::format("{} It asks for a wait of {} s.", text, wait->count() / 1000)};
  return {Code::failed, text, status == 429 || status >= 500};
}

Result<Json> ask_service(const SearchApi& api, const SearchService& service, const std::string& query,
                         std::size_t count, Millis timeout, const Cancel& cancel) {
  os::HttpRequest request{.url = endpoint_of(api, service.base_url),
                          .headers = {{"Accept", "application/json"}},
                          .timeout = timeout,
                          .decompress = true};
  request.bypass_proxy = os::is_this_machine(request.url);
  std::string body;
  if (!api.count_field.empty()) {
    request.method = "POST";
    request.body = body = dump({{"query", query}, {api.count_field, count}});
    request.headers.insert(request.headers.end(),
                           {{"Authorization", "Bearer " + service.key}, {"Content-Type", "application/json"}});
  } else if (api.name == "brave") {
    request.url += fmt::format("?q={}&count={}", os::percent_encode(query), count);
    request.headers.emplace_back("X-Subscription-Token", service.key);
  } else {
    request.url += fmt::format("?q={}&format=json", os::percent_encode(query));
    request.max_redirects = 3;  // only where no key could follow them
  }
  auto response = os::http_fetch(request, max_search_reply_bytes, cancel);
  for (int waits = 0; waits < 3 && response && !response->ok() &&
                      response->retry_after().value_or(Millis::max()) <= longest_search_wait;
       ++waits) {
    if (!sleep_until(after(*response->retry_after()), cancel)) return cancelled();
    response = os::http_fetch(request, max_search_reply_bytes, cancel);
  }
  if (!response) {
    response.error().message = fmt::format("Cannot search with {}: {}", api.name, response.error().message);
    return std::unexpected(response.error());
  }
  Json reply = parse_json(response->body).value_or(Json());
  if (!response->ok() || at(reply, "success") == false)
    return std::unexpected(search_refusal(service, *response, reply));
  if (reply.is_object()) return reply;
  return fail(Code::failed, "The answer of {} is not its JSON. The user should check web.search.base_url.", api.name);
}

// Brave alone sends HTML.
std::string plain_words(const SearchApi& api, const std::string& text, std::size_t bytes) {
  if (api.name != "brave") return excerpt(text, bytes);
  return excerpt(text_within(parse_html(head_of(text, 4 * bytes), {}).value_or(Node())), bytes);
}

Result<ToolResult> search_results(const SearchApi& api, const Json& reply, std::size_t count) {
  const Json* found = &reply;
  for (const std::string_view key : split(api.results, '.')) found = &at(*found, key);
  Json results = Json::array();
  std::vector<std::string> lines;
  for (const Json& item : list_of(*found)) {
    if (results.size() == count) break;
    const std::string url = excerpt(text_at(item, "url"), 2000);
    if (url.empty()) continue;
    const std::string title = plain_words(api, text_at(item, "title"), 200);
    const std::string snippet = plain_words(api, text_at(item, api.snippet), max_snippet_bytes);
    results.push_back({{"title", title}, {"url", url}, {"snippet", snippet}});
    lines.emplace_back(trim(fmt::format("{}. {}\n{}\n{}", results.size(), title, url, snippet)));
  }
  ToolResult result{.text = quoted_data(fmt::format("a web search with {}", api.name), join(lines, "\n\n")),
                    .data = {{"results", std::move(results)}}};
  if (!lines.empty()) return result;
  result.text = "Nothing was found. Try other or fewer words.";
  if (const Json& silent = at(reply, "unresponsive_engines"); !list_of(silent).empty()) {
    result.text += " These engines did not answer: " + excerpt(dump(silent), 300);
  }
  return result;
}

}  // namespace

Tool search_tool(const SearchService& service, Millis timeout) {
  const SearchApi* api = std::ranges::find(search_apis, service.name, &SearchApi::name);
  const auto prepare = [=](const Json& arguments, CallContext&) -> Result<Prepared> {
    const std::string query(trim(text_at(arguments, "query")));
    if (query.empty() || count_characters(query) > max_query_characters) {
      return fail(Code::invalid_arguments, "`query` must have 1 to {} characters.", max_query_characters);
    }
    const auto count = static_cast<std::size_t>(std::min<std::int64_t>(integer_at(arguments, "maxResults", 5), 10));
    const auto run = [=](CallContext& call) -> Result<ToolResult> {
      const Json reply = TRY(ask_service(*api, service, query, count, timeout, call.cancel()));
      return search_results(*api, reply, count);
    };
    return Prepared{.effects = {.tier = Tier::read, .plan_safe = true, .retry_safe = true, .unverified = true},
                    .subject = excerpt(query, 200),
                    .run = run};
  };
  return {.name = "web_search",
          .summary = "search the web",
          .description = "Search the web, for titles, URLs and snippets. web_fetch reads a result.",
          .params = {{.name = "query", .required = true},
                     {.name = "maxResults", .type = Type::integer, .about = "Default 5, at most 10", .min = 1}},
          .tier = Tier::read,
          .lane = Lane::free,
          .aliases = {"web.search"},
          .prepare = prepare};
}

}  // namespace adze::web
