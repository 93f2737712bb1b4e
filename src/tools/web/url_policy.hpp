// Where `web_fetch` may connect: to the public internet, and to what the user has excepted. Pure functions.
#pragma once

#include <span>

#include "os/address.hpp"
#include "os/public_address.hpp"
#include "os/url.hpp"

namespace adze::web {

class UrlPolicy {
 public:
  // Each exception is `HOST:PORT`.
  static Result<UrlPolicy> with_exceptions(std::span<const std::string> exceptions);

  // `blocked_url` for other schemes and for credentials.
  static Result<> check_form(const os::Url& url);
  // Whether the user named this very host, which then needs no look-up.
  bool excepts(const os::Url& url) const { return excepts(url.host, url.port); }
  // Those of the host's addresses that may be connected to, as `ADDRESS:PORT`; `blocked_url` when there is none.
  Result<std::vector<std::string>> routes(const os::Url& url, std::span<const os::IpAddress> addresses) const;

  // The user's rules, for a host that a redirect leads to. The first one has passed the gate. It may be empty.
  std::function<Result<>(const os::Url&)> may_follow;

 private:
  bool excepts(const std::string& host, int port) const;

  std::vector<std::pair<std::string, int>> exceptions_;
};

}  // namespace adze::web
