// Requests to the addresses that an MCP server names for signing in. The server chooses them, so each is judged first.
#pragma once

#include "base/json.hpp"
#include "os/address.hpp"
#include "os/http.hpp"
#include "os/url.hpp"

namespace adze::mcp::oauth {

using Fields = std::vector<std::pair<std::string, std::string>>;
std::string form_encoded(const Fields& fields);
std::string origin_of(const os::Url& url);

// A server may send adze to a public address, or to one in the same kind of place as its own: this machine, or a
// private network. It is a pure function.
bool may_lead_to(const os::IpAddress& server, const os::IpAddress& target);
// HTTPS, or plain HTTP where both are on this machine.
Result<os::Url> checked_url(const std::string& url, const std::string& server_url);

struct Answer {
  int status = 0;
  Json body;  // null when it is no JSON

  bool ok() const { return status >= 200 && status < 300 && body.is_object(); }
  // The status, and the error's own words.
  std::string complaint() const;
};
// No redirect is followed.
Result<Answer> ask(os::HttpRequest request, const std::string& server_url, const Cancel& cancel);

// Posts a grant to the entry's token endpoint, and puts the tokens into the entry. `denied` when the grant is refused.
Result<> get_tokens(Json& entry, Fields grant, const std::string& server_url, const Cancel& cancel);

}  // namespace adze::mcp::oauth
