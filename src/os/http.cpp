#include "os/http.hpp"

#include <algorithm>
#include <array>
#include <cctype>
#include <charconv>
#include <cstdio>
#include <list>
#include <memory>
#include <optional>

#include "base/bytes.hpp"
#include "base/known_keys.hpp"
#include "base/mutex.hpp"
#include "base/text.hpp"
#include "os/address.hpp"
#include "os/curl.hpp"
#include "os/debug_log.hpp"
#include "os/fd.hpp"

namespace adze::os {
namespace {

// A multi handle owns its open connections. Each exchange borrows one, so none is shared between threads.
class Connections {
 public:
  Connections(const Curl& curl, bool aside) : curl_(curl), aside_(aside) {
    const Lock lock(pool().mutex);
    if (aside || pool().idle.empty()) pool().idle.push_back(curl.multi_init());
    multi_ = pool().idle.back();
    pool().idle.pop_back();
  }
  Connections(const Connections&) = delete;
  Connections& operator=(const Connections&) = delete;
  ~Connections() {
    if (aside_) {
      curl_.multi_cleanup(multi_);
      return;
    }
    const Lock lock(pool().mutex);
    pool().idle.push_back(multi_);
  }

  CURLM* get() const { return multi_; }

 private:
  struct Pool {
    Mutex mutex;
    std::vector<CURLM*> idle GUARDED_BY(mutex);
  };
  static Pool& pool() {
    static Pool& pool = *new Pool;  // never destroyed: saying goodbye to servers would only delay the exit
    return pool;
  }

  const Curl& curl_;
  bool aside_;
  CURLM* multi_ = nullptr;
};

bool may_pass(CURLcode code) {
  constexpr std::array passing = {
      CURLE_COULDNT_CONNECT, CURLE_COULDNT_RESOLVE_HOST, CURLE_OPERATION_TIMEDOUT, CURLE_PARTIAL_FILE,
      CURLE_GOT_NOTHING,     CURLE_SEND_ERROR,           CURLE_RECV_ERROR,         CURLE_HTTP2,
      CURLE_HTTP2_STREAM};
  return std::ranges::find(passing, code) != passing.end();
}

class Exchange {
 public:
  Exchange(const Curl& curl, const HttpReceiver& receiver, bool aside)
      : curl_(curl),
        receiver_(receiver),
        connections_(curl, aside),
        headers_(nullptr, curl.slist_free_all),
        route_(nullptr, curl.slist_free_all),
        form_(nullptr, curl.mime_free),
        easy_(curl.easy_init(), curl.easy_cleanup) {}
  Exchange(const Exchange&) = delete;
  Exchange& operator=(const Exchange&) = delete;
  ~Exchange() { curl_.multi_remove_handle(connections_.get(), easy_.get()); }

  Result<> configure(const HttpRequest& request) {
    if (request.url.contains('\0')) return fail(Code::invalid_arguments, "The URL holds a NUL character.");
    set(CURLOPT_URL, request.url.c_str());
    set(CURLOPT_PROTOCOLS_STR, "http,https");
    set(CURLOPT_USERAGENT, "adze/" ADZE_VERSION);
    set(CURLOPT_NOSIGNAL, 1L);
    set(CURLOPT_QUICK_EXIT, 1L);  // else a cancellation waits for a name lookup to end
    set(CURLOPT_TCP_KEEPALIVE, 1L);
    set(CURLOPT_SUPPRESS_CONNECT_HEADERS, 1L);
    set(CURLOPT_CONNECTTIMEOUT_MS, 20'000L);
    set(CURLOPT_TIMEOUT_MS, static_cast<long>(request.timeout.count()));
    set(CURLOPT_FOLLOWLOCATION, request.max_redirects > 0 ? 1L : 0L);
    set(CURLOPT_MAXREDIRS, static_cast<long>(request.max_redirects));
    if (request.decompress) set(CURLOPT_ACCEPT_ENCODING, "");
    if (request.bypass_proxy) set(CURLOPT_PROXY, "");
    if (!request.connect_to.empty()) {
      route_.reset(curl_.slist_append(nullptr, ("::" + request.connect_to).c_str()));
      if (!route_) return fail(Code::failed, "libcurl failed to start.");
      set(CURLOPT_CONNECT_TO, route_.get());
    }
    set_authorities(curl_, easy_.get(), refusal_);

    if (request.method == "HEAD") {
      set(CURLOPT_NOBODY, 1L);
    } else if (request.method != "GET") {
      TRY(set_body(request));
      if (request.method != "POST") set(CURLOPT_CUSTOMREQUEST, request.method.c_str());
    }
    if (request.stall.count() > 0) {
      set(CURLOPT_LOW_SPEED_LIMIT, 1L);
      set(CURLOPT_LOW_SPEED_TIME, static_cast<long>(request.stall.count()));
    }
    if (request.aws) {
      set(CURLOPT_AWS_SIGV4, request.aws->scope.c_str());
      set(CURLOPT_USERNAME, request.aws->key_id.c_str());
      set(CURLOPT_PASSWORD, request.aws->secret.c_str());
    } else {
      add_header("Expect:");  // saves a round trip before a large body; libcurl before 8.3 would sign this line
    }
    for (const auto& [name, value] : request.headers) {
      const std::string line = fmt::format("{}: {}", name, value);
      if (line.find_first_of(std::string_view("\r\n\0", 3)) != std::string::npos) {
        return fail(Code::invalid_arguments, "The header {} holds a line break.", excerpt(name, 60));
      }
      add_header(value.empty() ? name + ";" : line);  // libcurl drops a header that ends at its colon
    }
    set(CURLOPT_HTTPHEADER, headers_.get());
    set(CURLOPT_ERRORBUFFER, detail_.data());
    set(CURLOPT_HEADERFUNCTION, &on_header);
    set(CURLOPT_HEADERDATA, this);
    set(CURLOPT_WRITEFUNCTION, &on_body);
    set(CURLOPT_WRITEDATA, this);
    return {};
  }

  Result<HttpHead> perform(const Cancel& cancel) {
    CURLM* multi = connections_.get();
    const std::stop_callback wake(cancel, [&] { curl_.multi_wakeup(multi); });
    if (curl_.multi_add_handle(multi, easy_.get()) != CURLM_OK) return fail(Code::failed, "libcurl failed to start.");
    while (!cancel.stop_requested()) {
      int count = 0;
      if (curl_.multi_perform(multi, &count) != CURLM_OK) return fail(Code::failed, "libcurl failed.");
      if (const CURLMsg* done = curl_.multi_info_read(multi, &count)) return outcome(done->data.result);
      const Deadline deadline = receiver_.deadline ? receiver_.deadline() : never;
      const auto left = std::chrono::ceil<Millis>(deadline - Clock::now()).count();
      if (left <= 0) return std::unexpected(Error{Code::timeout, "The server fell silent", true});
      curl_.multi_poll(multi, nullptr, 0, static_cast<int>(std::min<Millis::rep>(left, 60'000)), nullptr);
    }
    return cancelled();
  }

 private:
  struct Upload {
    Exchange& exchange;
    FileSpan file;
    std::uint64_t position = 0;
  };

  template <class Value>
  void set(CURLoption option, Value value) {
    curl_.easy_setopt(easy_.get(), option, value);
  }

  void add_header(const std::string& line) { headers_.reset(curl_.slist_append(headers_.release(), line.c_str())); }

  Result<> set_body(const HttpRequest& request) {
    on_sent_ = request.on_sent;
    if (!request.form.empty()) return set_form(request.form);
    if (request.body_file) {
      set(CURLOPT_UPLOAD, 1L);
      set(CURLOPT_CUSTOMREQUEST, request.method.c_str());  // else it would be PUT
      set(CURLOPT_INFILESIZE_LARGE, static_cast<curl_off_t>(request.body_file->size));
      Upload* upload = &uploads_.emplace_back(Upload{*this, *request.body_file});
      set(CURLOPT_READFUNCTION, &on_read);
      set(CURLOPT_READDATA, upload);
      set(CURLOPT_SEEKFUNCTION, &on_seek);
      set(CURLOPT_SEEKDATA, upload);
    } else {
      set(CURLOPT_POSTFIELDSIZE_LARGE, static_cast<curl_off_t>(request.body.size()));
      set(CURLOPT_POSTFIELDS, request.body.empty() ? "" : request.body.data());
    }
    return {};
  }

  Result<> set_form(const std::vector<FormField>& fields) {
    form_.reset(curl_.mime_init(easy_.get()));
    for (const FormField& field : fields) {
      if (field.content_type.find_first_of("\r\n") != std::string::npos) {
        return fail(Code::invalid_arguments, "The type of the field {} holds a line break.", excerpt(field.name, 60));
      }
      curl_mimepart* part = curl_.mime_addpart(form_.get());
      curl_.mime_name(part, field.name.c_str());
      if (field.file) {
        curl_.mime_data_cb(part, static_cast<curl_off_t>(field.file->size), &on_read, &on_seek, nullptr,
                           &uploads_.emplace_back(Upload{*this, *field.file}));
        curl_.mime_filename(part, field.value.c_str());
      } else {
        curl_.mime_data(part, field.value.data(), field.value.size());
      }
      if (!field.content_type.empty()) curl_.mime_type(part, field.content_type.c_str());
    }
    set(CURLOPT_MIMEPOST, form_.get());
    return {};
  }

  Result<std::size_t> read_more(Upload& upload, std::span<char> buffer) {
    buffer = buffer.first(std::min<std::uint64_t>(buffer.size(), upload.file.size - upload.position));
    if (TRY(read_at(upload.file.fd, buffer, upload.file.offset + upload.position)) < buffer.size()) {
      return fail(Code::stale, "The file became shorter while it was being sent.");
    }
    upload.position += buffer.size();
    std::uint64_t sent = 0;
    for (const Upload& each : uploads_) sent += each.position;
    if (on_sent_) on_sent_(sent);
    return buffer.size();
  }

  static std::size_t on_read(char* buffer, std::size_t /*one*/, std::size_t size, void* source) {
    auto& upload = *static_cast<Upload*>(source);
    try {
      const auto count = upload.exchange.read_more(upload, {buffer, size});
      if (count) return *count;
      upload.exchange.refusal_ = count.error();
    } catch (const std::exception& error) {  // must not unwind through C
      upload.exchange.refusal_ = Error{Code::failed, error.what()};
    }
    return CURL_READFUNC_ABORT;
  }

  // libcurl starts a body again after a redirect, or when a kept connection turns out to be closed.
  static int on_seek(void* source, curl_off_t offset, int origin) {
    auto& upload = *static_cast<Upload*>(source);
    if (origin != SEEK_SET || std::cmp_greater(offset, upload.file.size)) return CURL_SEEKFUNC_CANTSEEK;
    upload.position = static_cast<std::uint64_t>(offset);
    return CURL_SEEKFUNC_OK;
  }

  Result<HttpHead> outcome(CURLcode code) {
    if (refusal_) return std::unexpected(*refusal_);
    if (code == CURLE_OK) return std::move(head_);
    return std::unexpected(Error{code == CURLE_OPERATION_TIMEDOUT ? Code::timeout : Code::failed,
                                 detail_[0] != '\0' ? detail_.data() : curl_.easy_strerror(code), may_pass(code)});
  }

  static std::size_t on_header(const char* data, std::size_t /*one*/, std::size_t size, void* exchange) {
    auto& self = *static_cast<Exchange*>(exchange);
    HttpHead& head = self.head_;
    const std::string_view line = trim({data, size});
    if (line.starts_with("HTTP/")) {  // each redirect starts anew
      head = {.status = static_cast<int>(parse_integer(line.substr(line.find(' ') + 1, 3)).value_or(0))};
    } else if (const std::size_t colon = line.find(':'); colon != std::string_view::npos && head.headers.size() < 256) {
      head.headers[ascii_lower(line.substr(0, colon))] = trim(line.substr(colon + 1));
    } else if (line.empty() && head.status >= 200 && self.receiver_.on_head) {
      self.receiver_.on_head(head);
    }
    return size;
  }

  static std::size_t on_body(const char* data, std::size_t /*one*/, std::size_t size, void* exchange) {
    auto& self = *static_cast<Exchange*>(exchange);
    try {
      if (auto taken = self.receiver_.on_data(self.head_, {data, size}); !taken) self.refusal_ = taken.error();
    } catch (const std::exception& error) {  // must not unwind through C
      self.refusal_ = Error{Code::failed, error.what()};
    }
    return self.refusal_ ? CURL_WRITEFUNC_ERROR : size;
  }

  const Curl& curl_;
  const HttpReceiver& receiver_;
  HttpHead head_;
  std::optional<Error> refusal_;
  std::array<char, CURL_ERROR_SIZE> detail_{};
  Connections connections_;
  std::unique_ptr<curl_slist, void (*)(curl_slist*)> headers_;
  std::unique_ptr<curl_slist, void (*)(curl_slist*)> route_;
  std::function<void(std::uint64_t)> on_sent_;
  std::list<Upload> uploads_;  // libcurl keeps their addresses
  std::unique_ptr<curl_mime, void (*)(curl_mime*)> form_;
  std::unique_ptr<CURL, void (*)(CURL*)> easy_;
};

Result<HttpHead> plain_stream(const HttpRequest& request, const HttpReceiver& receiver, const Cancel& cancel) {
  const Curl* curl = TRY(load_curl());
  Exchange exchange(*curl, receiver, request.aside);
  TRY(exchange.configure(request));
  return exchange.perform(cancel);
}

template <class Headers>
Json logged_headers(const Headers& headers) {
  Json logged = Json::object();
  for (const auto& [name, value] : headers) logged[name] = is_named_like_a_key(name) ? "[hidden key]" : value;
  return logged;
}

// The response is logged whole once it has ended, since a key could straddle two of its pieces.
Result<HttpHead> logged_stream(const HttpRequest& request, const HttpReceiver& receiver, const Cancel& cancel) {
  constexpr std::size_t most_logged = std::size_t{8} << 20;
  const auto shown = [&](std::string_view text) {
    return request.confidential ? "[hidden]" : head_of(text, most_logged);
  };
  for (const auto& [name, value] : request.headers) {
    if (ascii_lower(name) == "authorization") note_key(value.substr(value.rfind(' ') + 1));  // a server may echo it
  }
  const std::string id = random_hex(8);
  debug_log("http_request", {{"id", id},
                             {"method", request.method},
                             {"url", request.url},
                             {"headers", logged_headers(request.headers)},
                             {"body", shown(request.body)}});
  const auto start = Clock::now();
  Json record = {{"id", id}};
  std::string body;
  HttpReceiver logging = receiver;
  logging.on_head = [&](const HttpHead& head) {
    record.update(
        {{"status", head.status}, {"headers", logged_headers(head.headers)}, {"head_ms", since(start).count()}});
    if (receiver.on_head) receiver.on_head(head);
  };
  logging.on_data = [&](const HttpHead& head, std::string_view piece) {
    if (body.size() < most_logged) body += piece;
    return receiver.on_data(head, piece);
  };
  auto head = plain_stream(request, logging, cancel);
  record.update({{"body", shown(body)}, {"elapsed_ms", since(start).count()}});
  if (!head) record["error"] = head.error().message;
  debug_log("http_response", std::move(record));
  return head;
}

}  // namespace

std::optional<Millis> HttpHead::retry_after() const {
  if (const auto millis = parse_number(header("retry-after-ms"))) return from_seconds(*millis / 1000);
  const std::string after(header("retry-after"));
  if (const auto seconds = parse_number(after)) return from_seconds(*seconds);
  return after.empty() ? std::nullopt : time_until_http_date(after);
}

std::string_view HttpHead::header(std::string_view lower_case_name) const {
  const auto found = headers.find(lower_case_name);
  return found == headers.end() ? std::string_view() : found->second;
}

Result<HttpHead> http_stream(const HttpRequest& request, const HttpReceiver& receiver, const Cancel& cancel) {
  return (is_debugging() ? logged_stream : plain_stream)(request, receiver, cancel);
}

Result<HttpResponse> http_fetch(const HttpRequest& request, std::size_t max_bytes, const Cancel& cancel) {
  std::string body;
  const auto collect = [&](const HttpHead&, std::string_view piece) -> Result<> {
    if (body.size() + piece.size() > max_bytes) {
      return fail(Code::too_large, "The reply is larger than the limit of {}.", byte_size(max_bytes));
    }
    body += piece;
    return {};
  };
  HttpHead head = TRY(http_stream(request, {.on_data = collect}, cancel));
  return HttpResponse{std::move(head), std::move(body)};
}

Result<HttpResponse> http_download(const HttpRequest& request, int fd, std::uint64_t max_bytes, const Cancel& cancel) {
  constexpr std::size_t max_complaint_bytes = std::size_t{64} << 10;
  std::string complaint;
  std::uint64_t received = 0;
  const auto store = [&](const HttpHead& head, std::string_view piece) -> Result<> {
    received += piece.size();
    if (received > max_bytes)
      return fail(Code::too_large, "The reply is larger than the limit of {}.", byte_size(max_bytes));
    if (head.ok()) return write_all(fd, piece);
    complaint += piece.substr(0, max_complaint_bytes - complaint.size());
    return {};
  };
  HttpHead head = TRY(http_stream(request, {.on_data = store}, cancel));
  return HttpResponse{std::move(head), std::move(complaint)};
}

bool is_this_machine(std::string_view url) {
  const std::size_t scheme = url.find("://");
  if (scheme == std::string_view::npos) return false;
  url.remove_prefix(scheme + 3);
  url = url.substr(0, url.find_first_of("/?#"));
  url.remove_prefix(url.rfind('@') + 1);
  const std::string host = ascii_lower(url.substr(0, url.starts_with('[') ? url.find(']') + 1 : url.find(':')));
  if (host == "127.0.0.1" || host == "localhost" || host.ends_with(".localhost") || host == "0.0.0.0") return true;
  const auto address = host.starts_with("127.") || host.starts_with('[') ? parse_address(host) : std::nullopt;
  return address && address->is_loopback();
}

Result<> load_http() {
  TRY(load_curl());
  return {};
}

std::optional<Millis> time_until_http_date(const std::string& date) {
  const auto curl = load_curl();
  const std::time_t then = curl ? (*curl)->getdate(date.c_str(), nullptr) : -1;
  if (then < 0) return std::nullopt;
  return from_seconds(std::difftime(then, std::time(nullptr)));
}

std::string percent_encode(std::string_view text, std::string_view also_keep) {
  std::string encoded;
  for (const char c : text) {
    const auto byte = static_cast<unsigned char>(c);
    const bool keep = (byte < 0x80 && std::isalnum(byte) != 0) || contains("-._~", {&c, 1}) || also_keep.contains(c);
    encoded += keep ? std::string(1, c) : fmt::format("%{:02X}", byte);
  }
  return encoded;
}

std::string percent_decode(std::string_view text) {
  std::string decoded;
  for (; !text.empty(); text.remove_prefix(1)) {
    unsigned char byte = 0;
    const bool escaped = text.size() >= 3 && text.front() == '%' &&
                         std::from_chars(text.data() + 1, text.data() + 3, byte, 16).ptr == text.data() + 3;
    decoded += escaped ? static_cast<char>(byte) : text.front();
    if (escaped) text.remove_prefix(2);
  }
  return decoded;
}

}  // namespace adze::os
