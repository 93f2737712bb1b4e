#include "providers/endpoint.hpp"

namespace adze {

os::HttpRequest Endpoint::request_to(const std::string& url, std::string_view body) const {
  os::HttpRequest request{.method = body.empty() ? "GET" : "POST",
                          .url = query.empty() || !url.contains('?') ? url + query : url + '&' + query.substr(1),
                          .headers = provider.headers,
                          .body = body,
                          .bypass_proxy = os::is_this_machine(url)};
  if (!body.empty()) request.headers.emplace_back("Content-Type", "application/json");
  return request;
}

Result<Json> ask_server(const Endpoint& endpoint, const std::string& url, const Json& body, Millis timeout,
                        const Cancel& cancel) {
  const std::string text = body.is_null() ? "" : dump(body);
  os::HttpRequest request = endpoint.request_to(url, text);
  request.timeout = timeout;
  request.aside = true;
  TRY(endpoint.credentials->sign(request, cancel));
  const os::HttpResponse response = TRY(os::http_fetch(request, std::size_t{8} << 20, cancel));
  if (response.status == 401 || response.status == 403)
    return fail(Code::denied, "HTTP {}. {}", response.status, endpoint.credentials->origin());
  if (!response.ok()) return fail(Code::failed, "HTTP {}", response.status);
  return parse_json(response.body);
}

}  // namespace adze
