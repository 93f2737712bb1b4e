#include "tools/mcp/oauth/discovery.hpp"

#include <re2/re2.h>

#include "base/text.hpp"
#include "tools/mcp/oauth/requests.hpp"

namespace adze::mcp::oauth {
namespace {

// Without a query or a final slash.
std::string path_of(const os::Url& url) {
  const std::string bare = url.text.substr(0, url.text.find_first_of("?#"));
  std::string path = bare.substr(std::min(bare.find('/', bare.find("://") + 3), bare.size()));
  while (path.ends_with('/')) path.pop_back();
  return path;
}

// Null when none of them has a document.
Result<Json> first_document(const std::vector<std::string>& urls, const std::string& server_url, const Cancel& cancel) {
  for (const std::string& url : urls) {
    Answer answer = TRY(ask({.url = url}, server_url, cancel));
    if (answer.ok()) return std::move(answer.body);
  }
  return Json();
}

Result<Json> issuer_metadata(const std::string& issuer, const std::string& server_url, const Cancel& cancel) {
  const os::Url url = TRY(checked_url(issuer, server_url));
  const std::string origin = origin_of(url);
  const std::string path = path_of(url);
  std::vector<std::string> places = {origin + "/.well-known/oauth-authorization-server" + path,
                                     origin + "/.well-known/openid-configuration" + path};
  if (!path.empty()) places.push_back(origin + path + "/.well-known/openid-configuration");
  return first_document(places, server_url, cancel);
}

}  // namespace

std::string challenge_parameter(std::string_view header, std::string_view name) {
  static const RE2 parameter(R"re(([\w-]+)\s*=\s*(?:"((?:[^"\\]|\\.)*)"|([^\s,]*)))re", RE2::Latin1);
  re2::StringPiece rest(header);
  for (std::string key, quoted, plain; RE2::FindAndConsume(&rest, parameter, &key, &quoted, &plain);) {
    if (ascii_lower(key) == name) return quoted + plain;
  }
  return "";
}

Result<Discovery> discover(const std::string& server_url, std::string_view challenge, const Cancel& cancel) {
  const os::Url server = TRY(checked_url(server_url, server_url));
  const std::string origin = origin_of(server);
  const std::string well_known = origin + "/.well-known/oauth-protected-resource";
  const std::string named = challenge_parameter(challenge, "resource_metadata");
  const Json resource = TRY(first_document(
      named.empty() ? std::vector{well_known + path_of(server), well_known} : std::vector{named}, server_url, cancel));

  Discovery found{server_url.substr(0, server_url.find('#')), texts_of(at(resource, "scopes_supported"))};
  // A server of the first version of MCP with OAuth has no such document, and is its own issuer.
  std::string issuer = origin;
  if (!resource.is_null()) {
    found.resource = text_at(resource, "resource");
    const auto claimed = os::parse_url(found.resource);
    if (!claimed || origin_of(*claimed) != origin || !(path_of(server) + '/').starts_with(path_of(*claimed) + '/'))
      return fail(Code::denied, "The server's metadata is for `{}`, which is another resource.",
                  excerpt(found.resource, 200));
    issuer = text_of(at(at(resource, "authorization_servers"), 0));
  }

  found.issuer = TRY(issuer_metadata(issuer, server_url, cancel));
  if (found.issuer.is_null() && resource.is_null()) {
    found.issuer = {{"issuer", origin},
                    {"authorization_endpoint", origin + "/authorize"},
                    {"token_endpoint", origin + "/token"},
                    {"registration_endpoint", origin + "/register"},
                    {"code_challenge_methods_supported", {"S256"}}};
  }
  if (found.issuer.is_null()) return fail(Code::unavailable, "{} has no metadata for OAuth.", excerpt(issuer, 200));
  if (const std::string& own = text_at(found.issuer, "issuer");
      own != issuer && !(resource.is_null() && own.starts_with(origin + '/')))
    return fail(Code::denied, "The metadata of the issuer {} names another one, {}.", excerpt(issuer, 200),
                excerpt(own, 200));
  if (std::ranges::count(texts_of(at(found.issuer, "code_challenge_methods_supported")), "S256") == 0)
    return fail(Code::denied, "{} does not offer PKCE with S256, without which a sign-in is not safe.",
                excerpt(issuer, 200));
  for (const char* key : {"authorization_endpoint", "token_endpoint"})
    TRY(checked_url(text_at(found.issuer, key), server_url));
  return found;
}

}  // namespace adze::mcp::oauth
