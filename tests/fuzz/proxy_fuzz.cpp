// What a sandboxed command sends to the proxy, and what a server sends about signing in.
#include "base/text.hpp"
#include "fuzz/target.hpp"
#include "policy/sandbox/network/proxy_request.hpp"
#include "policy/sandbox/registries.hpp"
#include "providers/errors.hpp"
#include "tools/mcp/oauth/callback.hpp"
#include "tools/mcp/oauth/discovery.hpp"

namespace adze::fuzz {
namespace {

void read_proxy_request(std::string_view bytes) {
  if (const auto request = ProxyRequest::parse(bytes)) {
    const std::string head = forwarded_head(*request, UsersProxy());
    const auto again = ProxyRequest::parse(head);
    require(again && again->target == request->target && again->rest.empty(),
            "the next hop gets one request, for the host that was judged");
    require(HostPattern::parse(request->target.text()).value().names_exactly(request->target), "a host can be granted");
  }
  (void)HostPattern::parse(bytes);
  (void)without_tokens(bytes);
  (void)mcp::oauth::query_of(bytes);
  (void)mcp::oauth::challenge_parameter(bytes, "scope");
}

const Target proxy_target(
    "proxy", read_proxy_request,
    {"CONNECT Example.com.:443 HTTP/1.1\r\nHost: other\r\nProxy-Authorization: x\r\n\r\nhello",
     "CONNECT [::ffff:1.2.3.4]:80 HTTP/1.0\n\n",
     "POST http://u:p@0x7f.1:8080/a?b=%41 HTTP/1.1\r\nContent-Length: 2\r\nConnection: keep-alive\r\n\r\nabGET",
     "*.example.com:22", "Bearer error=\"a \\\" scope=b\", scope=\"c d\"",
     "//a.example/:_authToken=x\nregistry=https://u:p@a.example/\n"});

void read_refusal(std::string_view bytes) {
  require(is_utf8(error_of_response({400}, bytes).message), "a refusal can be shown");
}

const Target refusal_target("refusal", read_refusal,
                            {R"([{"error": {"message": "retry in 1m2.5s", "param": "reasoning.effort"}}])"});

}  // namespace
}  // namespace adze::fuzz
