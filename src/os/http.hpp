// HTTP over libcurl, which is loaded on first use because loading it takes longer than the rest of adze's start.
// Thread-safe. Connections are kept and reused. The usual proxy and CA variables apply.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/cancel.hpp"
#include "base/result.hpp"

namespace adze::os {

using HttpHeaders = std::vector<std::pair<std::string, std::string>>;

// Bytes of an open file, read as they are sent. The descriptor's own position is not used. A file that turns out
// shorter ends the exchange with `stale`.
struct FileSpan {
  int fd = -1;
  std::uint64_t size = 0;
  std::uint64_t offset = 0;
};

struct FormField {
  std::string name;
  std::string value;  // of a file, the name that the server is told
  std::optional<FileSpan> file;
  std::string content_type;
};

// AWS Signature Version 4. Path and query are signed as the URL has them, and the caller sets `x-amz-content-sha256`.
struct AwsSigning {
  std::string scope;  // "aws:amz:REGION:SERVICE"
  std::string key_id;
  std::string secret;
};

struct HttpRequest {
  std::string method = "GET";
  std::string url;
  HttpHeaders headers;
  std::string_view body;
  Millis timeout{0};  // for the whole exchange; 0 for none
  int max_redirects = 0;
  bool decompress = false;
  bool bypass_proxy = false;  // for servers on this machine
  bool confidential = false;  // its bodies hold keys that are not known yet, so the debug log leaves them out
  bool aside = false;         // on a connection of its own, which is not kept
  // `ADDRESS:PORT` to connect to, whatever the URL's host resolves to. A proxy is asked for a tunnel there.
  std::string connect_to;

  // Either takes the place of `body`, with any method but GET and HEAD.
  std::optional<FileSpan> body_file;
  std::vector<FormField> form;                       // multipart/form-data
  std::function<void(std::uint64_t bytes)> on_sent;  // how much of its files has been sent so far
  std::chrono::seconds stall{0};                     // `timeout` when nothing moves for so long; 0 for no limit
  std::optional<AwsSigning> aws;
};

struct HttpHead {
  int status = 0;
  std::map<std::string, std::string, std::less<>> headers;  // names in lower case

  bool ok() const { return status >= 200 && status < 300; }
  std::string_view header(std::string_view lower_case_name) const;
  // How long the server wants a client to wait; nothing when it does not say.
  std::optional<Millis> retry_after() const;
};

struct HttpReceiver {
  // Gets the body in pieces, of any status. An error ends the exchange and becomes its result.
  std::function<Result<>(const HttpHead&, std::string_view)> on_data;
  // Asked again after each piece, so that a receiver can time silence by its own idea of progress.
  std::function<Deadline()> deadline;
  // Hears of a response before any of its body has come. It must not throw.
  std::function<void(const HttpHead&)> on_head;
};

// Any status is a success here. Broken connections and timeouts are transient errors.
Result<HttpHead> http_stream(const HttpRequest& request, const HttpReceiver& receiver, const Cancel& cancel);

struct HttpResponse : HttpHead {
  std::string body;
};

// `too_large` when the body passes `max_bytes`.
Result<HttpResponse> http_fetch(const HttpRequest& request, std::size_t max_bytes, const Cancel& cancel);

// Writes the body of a successful reply to `fd`; `too_large` past `max_bytes`. With any other status nothing is
// written, and the response holds the start of the body.
Result<HttpResponse> http_download(const HttpRequest& request, int fd, std::uint64_t max_bytes, const Cancel& cancel);

// Whether the URL names this machine, by `localhost` or by a loopback address. For `bypass_proxy`; it is no guard.
bool is_this_machine(std::string_view url);

// Loads libcurl now. Call it on another thread to hide the time.
Result<> load_http();

// How long from now until a date in one of HTTP's forms; nothing for other text.
std::optional<Millis> time_until_http_date(const std::string& date);

std::string percent_encode(std::string_view text, std::string_view also_keep = "");
// A `%` that two hex digits do not follow stays as it is.
std::string percent_decode(std::string_view text);

}  // namespace adze::os
