#include "tools/web/download.hpp"

#include <re2/re2.h>

#include <algorithm>
#include "base/text.hpp"

namespace adze::web {
namespace {

constexpr int max_redirects = 5;
constexpr std::size_t max_routes = 3;
constexpr std::size_t max_url_bytes = 8192;

bool redirects(const os::HttpHead& head) {
  constexpr std::array statuses = {301, 302, 303, 307, 308};
  return std::ranges::count(statuses, head.status) > 0 && !head.header("location").empty();
}

// Also for those such as `data:` and `mailto:`, which the parser of URLs does not take. `host:80` has none.
std::optional<std::string> scheme_of(std::string_view url) {
  static const RE2 start(R"(^([a-zA-Z][a-zA-Z0-9+.-]*):(?:\D|$))", RE2::Latin1);
  std::string scheme;
  return RE2::PartialMatch(url, start, &scheme) ? std::optional(ascii_lower(scheme)) : std::nullopt;
}

Result<os::Url> checked_url(std::string_view text, const std::string& base) {
  if (text.size() > max_url_bytes) return fail(Code::invalid_arguments, "A URL may have {} bytes.", max_url_bytes);
  if (const auto scheme = scheme_of(text)) TRY(UrlPolicy::check_form({.scheme = *scheme}));
  os::Url url = TRY(os::parse_url(text, base));
  TRY(UrlPolicy::check_form(url));
  return url;
}

// The request is pinned to an address that was judged. So neither a second answer to the look-up nor a proxy's own
// can lead elsewhere. The empty route leaves the look-up to libcurl.
Result<std::vector<std::string>> routes_to(const os::Url& url, const UrlPolicy& policy, const Cancel& cancel) {
  if (policy.excepts(url)) return std::vector<std::string>{""};
  // These mean this machine, whatever a name server says (RFC 6761). A final dot changes no name or number.
  const std::string host = url.host.substr(0, url.host.find_last_not_of('.') + 1);
  const bool local = host == "localhost" || host.ends_with(".localhost");
  const auto known = os::parse_address(local ? "127.0.0.1" : host);
  return policy.routes(url, known ? std::vector{*known} : TRY(os::resolve_host(url.host, cancel)));
}

// `page` holds what arrived, also after a failure.
Result<> receive(Download& page, const std::string& route, BodyLimits limits, const Cancel& cancel) {
  const os::HttpRequest request{
      .url = page.url,
      .headers = {{"Accept", "text/markdown, text/html;q=0.9, text/plain;q=0.8, */*;q=0.5"}},
      .decompress = true,
      .aside = true,
      .connect_to = route,
  };
  const auto on_data = [&](const os::HttpHead& head, std::string_view piece) -> Result<> {
    if (page.status == 0) static_cast<os::HttpHead&>(page) = head;
    page.body += piece;
    const std::size_t limit = redirects(head) ? 0 : page.is_pdf() ? limits.pdf : limits.usual;
    if (page.body.size() <= limit) return {};
    page.body.resize(limit);
    page.cut = true;
    return cancelled();
  };
  auto head = os::http_stream(request, {.on_data = on_data}, cancel);
  if (head) static_cast<os::HttpHead&>(page) = std::move(*head);
  if (head || page.cut) return {};
  return std::unexpected(std::move(head).error());
}

Result<Download> download_once(const os::Url& url, const UrlPolicy& policy, BodyLimits limits, const Cancel& cancel) {
  const std::vector<std::string> routes = TRY(routes_to(url, policy, cancel));
  for (std::size_t i = 0;; ++i) {
    Download page{.url = url.text};
    auto done = receive(page, routes[i], limits, cancel);
    if (done) return page;
    if (done.error().transient && page.status == 0 && i + 1 < std::min(routes.size(), max_routes)) continue;
    done.error().message = fmt::format("Cannot fetch {}: {}", excerpt(url.text, 200), done.error().message);
    return std::unexpected(std::move(done).error());
  }
}

}  // namespace

// Readers look for the mark in the first KiB, since a server's script may print something before it.
bool Download::is_pdf() const {
  const std::size_t mark = std::string_view(body).substr(0, 1024).find("%PDF-");
  return mark == 0 || (mark != std::string::npos && ascii_lower(header("content-type")).starts_with("application/pdf"));
}

Result<os::Url> fetchable_url(std::string_view text) {
  text = trim(text);
  // Behind the scheme that is added, a path's first folder would be taken for a host.
  if (text.find_first_of("/.~") == 0 && !text.starts_with("//")) {
    return fail(Code::invalid_arguments, "That is a path. Give a whole URL, or use read_file for a file.");
  }
  if (text.starts_with("//")) text.remove_prefix(2);
  return checked_url(scheme_of(text) ? std::string(text) : "https://" + std::string(text), "");
}

Result<Download> download(os::Url url, const UrlPolicy& policy, BodyLimits limits, const Cancel& cancel) {
  for (int hops = 0; hops <= max_redirects; ++hops) {
    auto page = download_once(url, policy, limits, cancel);
    if (!page && hops > 0) page.error().message.insert(0, "The page redirects. ");
    if (!page || !redirects(*page)) return page;
    auto next = checked_url(page->header("location"), url.text);
    if (!next) {
      const Code code = next.error().code == Code::blocked_url ? Code::blocked_url : Code::failed;
      return fail(code, "The page redirects. {}", next.error().message);
    }
    if (policy.may_follow && next->host != url.host) TRY(policy.may_follow(*next));
    url = std::move(*next);
  }
  return fail(Code::failed, "The page redirects more than {} times.", max_redirects);
}

}  // namespace adze::web
