#include "tools/mcp/oauth/sign_in.hpp"

#include <sha2.h>

#include <set>

#include "base/bytes.hpp"
#include "base/text.hpp"
#include "os/machine.hpp"
#include "tools/mcp/oauth/discovery.hpp"
#include "tools/mcp/oauth/requests.hpp"
#include "tools/mcp/oauth/store.hpp"

namespace adze::mcp::oauth {
namespace {

bool offers(const Json& issuer, std::string_view key, std::string_view value) {
  return std::ranges::count(texts_of(at(issuer, key)), value) > 0;
}

std::string pkce_challenge(const std::string& verifier) {
  SHA2_CTX state;
  std::array<std::uint8_t, SHA256_DIGEST_LENGTH> digest{};
  SHA256Init(&state);
  SHA256Update(&state, reinterpret_cast<const std::uint8_t*>(verifier.data()), verifier.size());
  SHA256Final(digest.data(), &state);
  const std::string text = to_base64({reinterpret_cast<const char*>(digest.data()), digest.size()});
  return replace_all(replace_all(replace_all(text, "+", "-"), "/", "_"), "=", "");
}

std::string auth_method_for(const Json& issuer, bool has_secret) {
  constexpr std::string_view key = "token_endpoint_auth_methods_supported";
  if (!has_secret) return "none";
  // RFC 8414 makes Basic the default.
  if (!issuer.contains(key) || offers(issuer, key, "client_secret_basic")) return "client_secret_basic";
  return offers(issuer, key, "client_secret_post") ? "client_secret_post" : "none";
}

// A client is registered anew for each sign-in, so that no issuer ever sees an id that another gave.
Result<Json> client_for(const ServerConfig& config, const Json& issuer, const std::string& redirect,
                        const Cancel& cancel) {
  const OAuthClient& own = config.oauth;
  if (!own.id.empty())
    return Json{{"client_id", own.id},
                {"client_secret", own.secret},
                {"auth_method", auth_method_for(issuer, !own.secret.empty())}};
  if (!own.metadata_url.empty() && flag_at(issuer, "client_id_metadata_document_supported"))
    return Json{{"client_id", own.metadata_url}, {"auth_method", "none"}};
  if (!issuer.contains("registration_endpoint"))
    return fail(Code::unavailable,
                "It registers no clients by itself. Register one with its provider, and give the entry `oauth = {{ "
                "client_id = \"…\" }}`.");
  constexpr std::string_view methods = "token_endpoint_auth_methods_supported";
  const std::string body =
      dump({{"client_name", "adze"},
            {"application_type", "native"},
            {"redirect_uris", {redirect}},
            {"grant_types", Json::array({"authorization_code", "refresh_token"})},
            {"response_types", {"code"}},
            {"token_endpoint_auth_method",
             auth_method_for(issuer, issuer.contains(methods) && !offers(issuer, methods, "none"))}});
  const Answer answer = TRY(ask({.method = "POST",
                                 .url = text_at(issuer, "registration_endpoint"),
                                 .headers = {{"Content-Type", "application/json"}},
                                 .body = body,
                                 .confidential = true},
                                config.url, cancel));
  if (!answer.ok() || text_at(answer.body, "client_id").empty())
    return fail(Code::unavailable, "It did not register adze as a client ({}).", answer.complaint());
  const std::string& secret = text_at(answer.body, "client_secret");
  const std::string& method = text_at(answer.body, "token_endpoint_auth_method");
  const bool is_public = !issuer.contains(methods) ? secret.empty() : offers(issuer, methods, "none");
  return Json{{"client_id", text_at(answer.body, "client_id")},
              {"client_secret", secret},
              {"auth_method", method.empty() ? auth_method_for(issuer, !is_public && !secret.empty()) : method}};
}

// What the user has set or the server asks for, and what was granted before, so that a step up loses nothing.
std::string scope_for(const ServerConfig& config, const Discovery& found, const Json& before) {
  const std::string asked = challenge_parameter(text_at(before, "challenge"), "scope");
  const bool steps_up = challenge_parameter(text_at(before, "challenge"), "error") == "insufficient_scope";
  std::string all = !config.oauth.scopes.empty() ? join(config.oauth.scopes, " ")
                    : asked.empty()              ? join(found.scopes, " ")
                                                 : asked;
  if (steps_up) all += ' ' + asked;
  if (at(before, "issuer") == at(found.issuer, "issuer")) all += ' ' + text_at(before, "scope");
  if (!trim(all).empty() && offers(found.issuer, "scopes_supported", "offline_access")) all += " offline_access";
  std::vector<std::string> scopes;
  for (const std::string_view scope : split(all, ' ')) {
    if (!scope.empty() && std::ranges::count(scopes, scope) == 0) scopes.emplace_back(scope);
  }
  return join(scopes, " ");
}

// RFC 9207. An answer from another issuer is not even quoted.
Result<std::string> code_in(Query answer, const Json& issuer) {
  const bool must_name = flag_at(issuer, "authorization_response_iss_parameter_supported");
  if (answer.contains("iss") ? answer["iss"] != text_at(issuer, "issuer") : must_name)
    return fail(Code::denied, "The answer is not from the issuer {}, so it is not used.",
                excerpt(text_at(issuer, "issuer"), 200));
  if (!answer["code"].empty() && !answer.contains("error")) return answer["code"];
  return fail(Code::denied, "The sign-in was refused: {}",
              excerpt(answer["error"] + ' ' + answer["error_description"], 300));
}

}  // namespace

Result<> sign_in(const ServerConfig& config, const std::function<void(const std::string&)>& show,
                 const ReadLine& pasted, const Cancel& cancel) {
  const Json before = TRY(stored_entry(config.url));
  const Discovery found = TRY(discover(config.url, text_at(before, "challenge"), cancel));
  const os::Listener listener = TRY(os::listen_on_loopback(config.oauth.callback_port));
  const std::string redirect = fmt::format("http://127.0.0.1:{}/callback", listener.port);
  Json entry = TRY(client_for(config, found.issuer, redirect, cancel));
  entry.update({{"issuer", text_at(found.issuer, "issuer")},
                {"token_endpoint", text_at(found.issuer, "token_endpoint")},
                {"resource", found.resource},
                {"scope", scope_for(config, found, before)}});

  const std::string state = TRY(os::random_secret());
  const std::string verifier = TRY(os::random_secret()) + TRY(os::random_secret());
  const std::string page = TRY(os::parse_url(text_at(found.issuer, "authorization_endpoint"))).text;
  show(page + (page.contains('?') ? '&' : '?') +
       form_encoded({{"response_type", "code"},
                     {"client_id", text_at(entry, "client_id")},
                     {"redirect_uri", redirect},
                     {"state", state},
                     {"code_challenge", pkce_challenge(verifier)},
                     {"code_challenge_method", "S256"},
                     {"resource", found.resource},
                     {"scope", text_at(entry, "scope")}}));
  const std::string code = TRY(code_in(TRY(await_callback(listener, state, pasted, cancel)), found.issuer));
  TRY(get_tokens(
      entry,
      {{"grant_type", "authorization_code"}, {"code", code}, {"code_verifier", verifier}, {"redirect_uri", redirect}},
      config.url, cancel));
  const auto keep = [&](Json& stored) -> Result<> {
    stored = entry;
    return {};
  };
  TRY(change_entry(config.url, keep, cancel));
  return {};
}

Result<> sign_out(const ServerConfig& config, const Cancel& cancel) {
  const auto forget = [&](Json& entry) -> Result<> {
    if (std::exchange(entry, Json::object()).contains("access_token")) return {};
    return fail(Code::not_found, "You are not signed in to {}.", config.name);
  };
  TRY(change_entry(config.url, forget, cancel));
  return {};
}

}  // namespace adze::mcp::oauth
