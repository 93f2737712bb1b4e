// Addresses are only judged here. Nothing is looked up or connected to.
#include "tools/web/url_policy.hpp"

#include <gtest/gtest.h>

#include "base/text.hpp"
#include "tools/web/download.hpp"

namespace adze::web {
namespace {

os::IpAddress address_of(std::string_view text) { return os::parse_address(std::string(text)).value(); }

TEST(UrlPolicy, BothEndsOfEachReservedRangeAreRefused) {
  for (const std::string_view text :
       split("0.0.0.0 0.255.255.255 10.0.0.0 10.255.255.255 100.64.0.0 100.127.255.255 127.0.0.0 127.255.255.255 "
             "169.254.0.0 169.254.255.255 172.16.0.0 172.31.255.255 192.0.0.0 192.0.0.255 192.0.2.1 192.88.99.1 "
             "192.168.0.0 192.168.255.255 198.18.0.0 198.19.255.255 198.51.100.1 203.0.113.1 224.0.0.0 255.255.255.255 "
             ":: ::1 ::10.0.0.1 100::1 64:ff9b:1::1 2001::1 2001:1ff::1 2001:db8::1 2002:a00:1:: 3fff:fff::1 5f00::1 "
             "fc00:: fdff::1 fe80::1 fec0::1 ff02::1",
             ' ')) {
    EXPECT_FALSE(os::is_public(address_of(text))) << text;
  }
}

TEST(UrlPolicy, TheirNeighboursArePublic) {
  for (const std::string_view text :
       split("1.0.0.0 9.255.255.255 11.0.0.0 100.63.255.255 100.128.0.0 126.255.255.255 128.0.0.0 169.253.255.255 "
             "169.255.0.0 172.15.255.255 172.32.0.0 192.0.1.0 192.167.255.255 192.169.0.0 198.17.255.255 198.20.0.0 "
             "223.255.255.255 2001:200::1 2001:db9::1 2003::1 2606:4700::1 ::ffff:11.0.0.1 64:ff9b::11.0.0.1",
             ' ')) {
    EXPECT_TRUE(os::is_public(address_of(text))) << text;
  }
}

TEST(UrlPolicy, NoSpellingHidesAnAddress) {
  for (const std::string_view host : split(
           "167772161 0xa000001 012.0.0.1 10.1 0xA.0.1 %31%30.0.0.1 [::ffff:10.0.0.1] [::FFFF:a00:1] [64:ff9b::a00:1]",
           ' ')) {
    const os::Url url = fetchable_url(fmt::format("http://{}/", host)).value();
    EXPECT_EQ(UrlPolicy().routes(url, std::array{address_of(url.host)}).error().code, Code::blocked_url) << host;
  }
}

TEST(UrlPolicy, OnlyJudgedAddressesBecomeRoutes) {
  const os::Url url = fetchable_url("Example.com/a b").value();
  EXPECT_EQ(url.text, "https://Example.com/a%20b");
  const std::array answers = {address_of("10.0.0.1"), address_of("11.0.0.1"), address_of("2003::1")};
  EXPECT_EQ(UrlPolicy().routes(url, answers).value(), (std::vector<std::string>{"11.0.0.1:443", "[2003::1]:443"}));
}

TEST(UrlPolicy, ANameInAnotherScriptIsJudgedAsItIsLookedUp) {
  const os::Url url = fetchable_url("https://Bücher.test/ü").value();
  EXPECT_EQ(url.host, "xn--bcher-kva.test");
  EXPECT_EQ(url.text, "https://xn--bcher-kva.test/%C3%BC");
}

TEST(UrlPolicy, AnExceptionIsOneHostAndOnePort) {
  const auto policy = UrlPolicy::with_exceptions(std::vector<std::string>{"Wiki.lan:80", "[0::1]:81"}).value();
  EXPECT_TRUE(policy.excepts(fetchable_url("http://WIKI.lan/").value()));
  EXPECT_TRUE(policy.excepts(fetchable_url("http://[::1]:81/").value()));
  for (const char* other : {"https://wiki.lan/", "http://a.wiki.lan/", "http://[::1]/", "http://a.test#wiki.lan"}) {
    EXPECT_FALSE(policy.excepts(fetchable_url(other).value())) << other;
  }
  for (const char* bad : {"wiki.lan", "http://wiki.lan:80", ":80", "a:0", "*:80", "[::1]"}) {
    EXPECT_FALSE(UrlPolicy::with_exceptions(std::vector<std::string>{bad})) << bad;
  }
}

TEST(UrlPolicy, OtherSchemesAndCredentialsAreRefused) {
  for (const char* url : {"file:///a", "FTP://a.test/", "gopher://a.test:70/", "data:text/plain,a", "javascript:a()",
                          "http://u@a.test/", "https://:p@a.test/"}) {
    EXPECT_EQ(fetchable_url(url).error().code, Code::blocked_url) << url;
  }
  EXPECT_EQ(fetchable_url("http://").error().code, Code::invalid_arguments);
}

}  // namespace
}  // namespace adze::web
