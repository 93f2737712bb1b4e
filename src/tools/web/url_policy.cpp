#include "tools/web/url_policy.hpp"

#include <algorithm>
#include "base/text.hpp"

namespace adze::web {
namespace {

// One spelling for each address.
std::string canonical_host(std::string_view host) {
  const std::string lower = ascii_lower(host);
  const auto address = os::parse_address(lower);
  return address ? address->text() : lower;
}

}  // namespace

Result<UrlPolicy> UrlPolicy::with_exceptions(std::span<const std::string> exceptions) {
  UrlPolicy policy;
  for (const std::string& entry : exceptions) {
    const std::string_view pair = trim(entry);
    const std::size_t colon = pair.rfind(':');
    const auto port = colon == std::string_view::npos ? 0 : parse_integer(pair.substr(colon + 1)).value_or(0);
    if (colon == 0 || port < 1 || port > 65535 || pair.find_first_of("/*@") != std::string_view::npos) {
      return fail(Code::invalid_arguments, "web.allow_hosts takes HOST:PORT, such as \"localhost:3000\", not \"{}\".",
                  excerpt(entry, 100));
    }
    policy.exceptions_.emplace_back(canonical_host(pair.substr(0, colon)), static_cast<int>(port));
  }
  return policy;
}

Result<> UrlPolicy::check_form(const os::Url& url) {
  if (url.scheme != "http" && url.scheme != "https") {
    return fail(Code::blocked_url, "Only http and https are fetched, not {}.", excerpt(url.scheme, 40));
  }
  if (url.has_credentials) return fail(Code::blocked_url, "A URL with a user name or a password is not fetched.");
  return {};
}

Result<std::vector<std::string>> UrlPolicy::routes(const os::Url& url, std::span<const os::IpAddress> addresses) const {
  std::vector<std::string> routes;
  for (const os::IpAddress& address : addresses) {
    if (os::is_public(address) || excepts(address.text(), url.port)) {
      routes.push_back(fmt::format("{}:{}", address.text(), url.port));
    }
  }
  if (!routes.empty()) return routes;
  return fail(Code::blocked_url,
              "{0} is not a public address, so it is not fetched. The user can except it in their own settings: "
              "web.allow_hosts = [\"{0}:{1}\"].",
              excerpt(url.host, 100), url.port);
}

bool UrlPolicy::excepts(const std::string& host, int port) const {
  return !exceptions_.empty() && std::ranges::count(exceptions_, std::pair(canonical_host(host), port)) > 0;
}

}  // namespace adze::web
