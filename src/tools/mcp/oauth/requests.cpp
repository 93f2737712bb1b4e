#include "tools/mcp/oauth/requests.hpp"

#include "base/bytes.hpp"
#include "base/text.hpp"
#include "base/time.hpp"
#include "os/public_address.hpp"

namespace adze::mcp::oauth {

std::string form_encoded(const Fields& fields) {
  std::vector<std::string> pairs;
  for (const auto& [name, value] : fields) {
    if (!value.empty()) pairs.push_back(name + '=' + os::percent_encode(value));
  }
  return join(pairs, "&");
}

std::string origin_of(const os::Url& url) {
  const bool usual_port = url.port == (url.scheme == "https" ? 443 : 80);
  return fmt::format("{}://{}{}", url.scheme, url.host, usual_port ? "" : fmt::format(":{}", url.port));
}

bool may_lead_to(const os::IpAddress& server, const os::IpAddress& target) {
  if (os::is_public(target)) return true;
  if (target.is_loopback()) return server.is_loopback();
  return os::is_private(target) && (os::is_private(server) || server.is_loopback());
}

Result<os::Url> checked_url(const std::string& url, const std::string& server_url) {
  auto parsed = os::parse_url(url);
  const bool here = os::is_this_machine(url) && os::is_this_machine(server_url);
  if (parsed && !parsed->has_credentials && (parsed->scheme == "https" || (here && parsed->scheme == "http")))
    return parsed;
  return fail(Code::blocked_url, "The server names `{}` for signing in, which is no https address.", excerpt(url, 200));
}

std::string Answer::complaint() const {
  const std::string words(trim(fmt::format("{} {}", text_at(body, "error"), text_at(body, "error_description"))));
  return fmt::format("HTTP {}{}{}", status, words.empty() ? "" : ": ", excerpt(words, 300));
}

Result<Answer> ask(os::HttpRequest request, const std::string& server_url, const Cancel& cancel) {
  const os::Url server = TRY(os::parse_url(server_url));
  const os::Url url = TRY(checked_url(request.url, server_url));
  request.url = url.text;
  request.timeout = Millis(30'000);
  request.aside = true;
  request.bypass_proxy = os::is_this_machine(url.text);
  request.headers.emplace_back("Accept", "application/json");
  std::vector<std::string> routes = {""};
  if (origin_of(url) != origin_of(server)) {
    const os::IpAddress own = TRY(os::resolve_host(server.host, cancel)).front();
    routes.clear();
    for (const os::IpAddress& address : TRY(os::resolve_host(url.host, cancel))) {
      if (may_lead_to(own, address)) routes.push_back(fmt::format("{}:{}", address.text(), url.port));
    }
  }
  Result<os::HttpResponse> response = fail(Code::blocked_url, "It is not a public address.");
  for (const std::string& route : routes) {
    request.connect_to = route;
    response = os::http_fetch(request, std::size_t{1} << 20, cancel);
    if (response || !response.error().transient || request.method != "GET") break;
  }
  if (cancel.stop_requested()) return cancelled();
  if (!response) return fail(response.error().code, "{}: {}", excerpt(url.text, 200), response.error().message);
  return Answer{response->status, parse_json(response->body).value_or(Json())};
}

Result<> get_tokens(Json& entry, Fields grant, const std::string& server_url, const Cancel& cancel) {
  os::HttpRequest post{.method = "POST",
                       .url = text_at(entry, "token_endpoint"),
                       .headers = {{"Content-Type", "application/x-www-form-urlencoded"}},
                       .confidential = true};
  const std::string& id = text_at(entry, "client_id");
  const std::string& secret = text_at(entry, "client_secret");
  const std::string& method = text_at(entry, "auth_method");
  if (method == "client_secret_basic") {
    post.headers.emplace_back("Authorization",
                              "Basic " + to_base64(os::percent_encode(id) + ':' + os::percent_encode(secret)));
  } else {
    grant.insert(grant.end(), {{"client_id", id}, {"client_secret", method == "none" ? "" : secret}});
  }
  grant.emplace_back("resource", text_at(entry, "resource"));
  const std::string form = form_encoded(grant);
  post.body = form;
  const Answer answer = TRY(ask(std::move(post), server_url, cancel));
  const std::string& token = text_at(answer.body, "access_token");
  if (!answer.ok() || token.empty()) {
    const bool for_good = answer.status < 500 && answer.status != 429 && answer.status != 408;
    return fail(for_good ? Code::denied : Code::unavailable, "The server gave no token ({}).", answer.complaint());
  }
  entry["access_token"] = token;
  // A server that does not rotate its refresh tokens sends none, and the old one stays good.
  for (const char* key : {"refresh_token", "scope"}) {
    if (!text_at(answer.body, key).empty()) entry[key] = text_at(answer.body, key);
  }
  entry.erase("refresh_at");
  if (const auto seconds = std::min<std::int64_t>(integer_at(answer.body, "expires_in"), 1 << 30); seconds > 0)
    entry["refresh_at"] = unix_time() + seconds - std::min<std::int64_t>(seconds / 2, 60);
  return {};
}

}  // namespace adze::mcp::oauth
