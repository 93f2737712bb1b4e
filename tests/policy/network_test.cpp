#include <gtest/gtest.h>

#include "policy/sandbox/network/proxy_request.hpp"
#include "policy/sandbox/registries.hpp"
#include "tools/exec/sandbox_news.hpp"
#include "tools/mcp/oauth/requests.hpp"

namespace adze {
namespace {

os::IpAddress ip(const std::string& text) { return os::parse_address(text).value(); }

bool list_lets(const std::string& entry, const std::string& target, const std::string& address) {
  const std::array list = {HostPattern::parse(entry).value()};
  const HostPort place = HostPort::parse(target, 0).value();
  return list[0].fits(place) && !allowed_addresses(list, place, {ip(address)}).empty();
}

TEST(HostList, AnEntryCoversItsHostAndPortsAndOnlyPublicAddresses) {
  const std::string anywhere = "93.184.216.34";
  EXPECT_TRUE(list_lets("Example.com", "example.COM.:443", anywhere));
  EXPECT_TRUE(list_lets("*.example.com", "a.b.example.com:80", anywhere));
  EXPECT_FALSE(list_lets("example.com", "example.com:22", anywhere));
  EXPECT_FALSE(list_lets("example.com", "a.example.com:443", anywhere));
  EXPECT_FALSE(list_lets("*.example.com", "example.com:443", anywhere));
  EXPECT_FALSE(list_lets("*.example.com", "badexample.com:443", anywhere));
  for (const char* inner :
       {"127.0.0.1", "10.0.0.1", "169.254.169.254", "::1", "::ffff:192.168.0.1", "fd00::1", "0.0.0.0"}) {
    EXPECT_FALSE(list_lets("example.com", "example.com:443", inner)) << inner;
    EXPECT_FALSE(list_lets("*.example.com:443", "a.example.com:443", inner)) << inner;
    EXPECT_TRUE(list_lets("example.com:443", "example.com:443", inner)) << inner;
  }
  EXPECT_FALSE(list_lets("127.0.0.1", "127.0.0.1:80", "127.0.0.1"));
  EXPECT_TRUE(list_lets("127.0.0.1:81", "0x7f.1:81", "127.0.0.1"));
  for (const char* bad :
       {"", "*", "https://example.com", "example.com/a", "a:0", "a:65536", "a b", "a.*.com", "::1", "[x]"})
    EXPECT_FALSE(HostPattern::parse(bad)) << bad;
}

TEST(HostList, TheUsersOwnProxyIsTheWayOn) {
  const os::Variables variables = {{"https_proxy", "http://me:p%40ss@proxy.example:3128/"},
                                   {"no_proxy", ".corp.example, other"}};
  const auto next = [&](std::string_view host, const os::Variables& set) {
    return UsersProxy::for_request(ProxyRequest::parse(fmt::format("CONNECT {}:443 HTTP/1.1\r\n\r\n", host)).value(),
                                   set);
  };
  EXPECT_EQ(next("example.com", variables).value()->place.text(), "proxy.example:3128");
  EXPECT_EQ(next("example.com", variables).value()->authorization, "Proxy-Authorization: Basic bWU6cEBzcw==\r\n");
  for (const char* direct : {"git.corp.example", "other", "localhost"})
    EXPECT_FALSE(next(direct, variables).value()) << direct;
  EXPECT_FALSE(next("example.com", {{"ALL_PROXY", "socks5://proxy.example"}}));
}

TEST(Registries, KeepTheirAddressAndLoseTheirTokens) {
  EXPECT_EQ(without_tokens("\xEF\xBB\xBFregistry=https://me:pw@npm.example/\r\n@token:registry=https://a.example\r\n//"
                           "npm.example/:_authToken=x\r\n; _auth=y\r\n"),
            "registry=https://npm.example/\n@token:registry=https://a.example\n");
  EXPECT_EQ(registry_variables({{"PIP_INDEX_URL", "https://a:b@pip.example"},
                                {"NPM_TOKEN", "x"},
                                {"UV_NO_SYNC", "1"},
                                {"OTHER_TOKEN", "y"}}),
            (os::Variables{{"PIP_INDEX_URL", "https://pip.example"}, {"NPM_TOKEN", ""}}));
}

TEST(SandboxHint, FollowsARefusalAndNoOtherFailure) {
  const Confinement online{.level = Confinement::Level::workspace, .network = Confinement::Network::on};
  const std::array<Path, 1> hidden = {"/w/.env"};
  for (const char* refused : {"OSError: [Errno 30] Read-only file system: 'a'", "cat: .env: Permission denied"})
    EXPECT_TRUE(shows_refusal(refused, online, hidden)) << refused;
  for (const char* own :
       {"AssertionError", "bash: ./run.sh: Permission denied", "a: No such file or directory", "Connection refused"})
    EXPECT_FALSE(shows_refusal(own, online, hidden)) << own;
  EXPECT_TRUE(shows_refusal("Could not resolve host: example.com", {.level = Confinement::Level::workspace}, hidden));
}

TEST(SignIn, AServerCannotSendAdzeToAnInnerAddress) {
  using mcp::oauth::may_lead_to;
  for (const char* inner : {"127.0.0.1", "10.0.0.1", "169.254.169.254"})
    EXPECT_FALSE(may_lead_to(ip("93.184.216.34"), ip(inner))) << inner;
  EXPECT_TRUE(may_lead_to(ip("10.0.0.2"), ip("10.0.0.1")));
  EXPECT_FALSE(may_lead_to(ip("10.0.0.2"), ip("127.0.0.1")));
  EXPECT_FALSE(may_lead_to(ip("127.0.0.1"), ip("169.254.169.254")));
  EXPECT_FALSE(mcp::oauth::checked_url("http://login.example/", "https://mcp.example/"));
  EXPECT_FALSE(mcp::oauth::checked_url("file:///etc/passwd", "http://127.0.0.1:1/"));
}

}  // namespace
}  // namespace adze
