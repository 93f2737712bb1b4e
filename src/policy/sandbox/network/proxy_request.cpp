#include "policy/sandbox/network/proxy_request.hpp"

#include "base/bytes.hpp"
#include "base/text.hpp"
#include "os/http.hpp"

namespace adze {
namespace {

std::string proxy_variable(const os::Variables& variables, std::initializer_list<const char*> names) {
  for (const char* name : names) {
    if (const auto found = variables.find(name); found != variables.end() && !trim(found->second).empty())
      return std::string(trim(found->second));
  }
  return "";
}

// As curl reads `no_proxy`: an entry covers that host and all below it.
bool is_exempt(const HostPort& target, std::string_view no_proxy) {
  const std::string list = ascii_lower(replace_all(no_proxy, " ", ","));
  return os::is_this_machine("http://" + target.text()) ||
         std::ranges::any_of(split(list, ','), [&](std::string_view entry) {
           const std::string name(entry.substr(std::min(entry.find_first_not_of("*."), entry.size())));
           return entry == "*" || (!name.empty() &&
                                   (target.host == name || target.text() == name || target.host.ends_with('.' + name)));
         });
}

}  // namespace

Result<ProxyRequest> ProxyRequest::parse(std::string_view bytes) {
  const auto bad = [](std::string_view why) { return fail(Code::invalid_arguments, "{}", why); };
  const std::size_t end = std::min(bytes.find("\n\r\n"), bytes.find("\n\n"));
  if (end == std::string_view::npos) return bad("The request has no end.");
  const std::vector<std::string_view> lines = split_lines(bytes.substr(0, end + 1));
  const auto is_control = [](unsigned char c) { return c < ' ' && c != '\t'; };
  if (std::ranges::any_of(lines, [&](std::string_view line) { return std::ranges::any_of(line, is_control); }))
    return bad("The request holds a control character.");
  const auto words = split(lines.front(), ' ');
  if (words.size() != 3 || lines.front().contains('\t') || words[0].empty() ||
      (words[2] != "HTTP/1.1" && words[2] != "HTTP/1.0"))
    return bad("That is no HTTP request.");

  ProxyRequest request{.is_tunnel = words[0] == "CONNECT",
                       .method = std::string(words[0]),
                       .version = std::string(words[2]),
                       .rest = std::string(bytes.substr(bytes.find('\n', end + 1) + 1))};
  std::string_view authority = words[1];
  if (!request.is_tunnel) {
    if (!ascii_lower(authority).starts_with("http://"))
      return bad("A proxy takes CONNECT, or a whole http:// address.");
    authority.remove_prefix(7);
    const std::size_t path = std::min(authority.find_first_of("/?"), authority.size());
    request.path = fmt::format("{}{}", authority.substr(path).starts_with('/') ? "" : "/", authority.substr(path));
    authority = authority.substr(0, path);
    authority.remove_prefix(authority.rfind('@') + 1);
  }
  const auto target = HostPort::parse(authority, request.is_tunnel ? 443 : 80);
  if (!target) return bad("The request names no valid host.");
  request.target = *target;

  int lengths = 0;
  for (const std::string_view line : std::span(lines).subspan(1)) {
    const std::string name = ascii_lower(line.substr(0, line.find(':')));
    if (!line.contains(':') || name.empty() || name.find_first_of(" \t") != std::string::npos)
      return bad("A header is malformed.");
    if (name == "content-length" || name == "transfer-encoding") {
      const std::int64_t size = parse_integer(trim(line.substr(name.size() + 1))).value_or(-1);
      if (++lengths > 1 || (name == "content-length" && size < 0)) return bad("The length of the body is unclear.");
      request.body_size = name == "content-length" ? std::optional<std::uint64_t>(size) : std::nullopt;
    }
    if (name != "host" && name != "connection" && name != "keep-alive" && !name.starts_with("proxy-"))
      request.headers += fmt::format("{}\r\n", line);
  }
  return request;
}

Result<std::optional<UsersProxy>> UsersProxy::for_request(const ProxyRequest& request, const os::Variables& variables) {
  const std::string url = request.is_tunnel
                              ? proxy_variable(variables, {"https_proxy", "HTTPS_PROXY", "all_proxy", "ALL_PROXY"})
                              : proxy_variable(variables, {"http_proxy", "HTTP_PROXY", "all_proxy", "ALL_PROXY"});
  if (url.empty() || is_exempt(request.target, proxy_variable(variables, {"no_proxy", "NO_PROXY"})))
    return std::nullopt;
  std::string_view rest = std::string_view(url).substr(ascii_lower(url).starts_with("http://") ? 7 : 0);
  const bool is_http = !rest.contains("://");
  rest = rest.substr(0, rest.find('/'));
  const std::size_t at = rest.rfind('@');
  const auto place = HostPort::parse(rest.substr(at + 1), url.contains("://") ? 80 : 1080);
  if (!is_http || !place)
    return fail(Code::unavailable,
                "The user's own proxy is not an http:// one, so adze cannot pass requests on to it.");
  if (at == std::string_view::npos) return UsersProxy{*place};
  return UsersProxy{
      *place, fmt::format("Proxy-Authorization: Basic {}\r\n", to_base64(os::percent_decode(rest.substr(0, at))))};
}

std::string forwarded_head(const ProxyRequest& request, const std::optional<UsersProxy>& next) {
  const std::string authorization = next ? next->authorization : "";
  if (request.is_tunnel)
    return next ? fmt::format("CONNECT {0} HTTP/1.1\r\nHost: {0}\r\n{1}\r\n", request.target.text(), authorization)
                : "";
  const std::string host = request.target.port == 80 ? request.target.host : request.target.text();
  return fmt::format("{} {}{} {}\r\nHost: {}\r\n{}{}Connection: close\r\n\r\n", request.method,
                     next ? "http://" + host : "", request.path, request.version, host, request.headers, authorization);
}

}  // namespace adze
