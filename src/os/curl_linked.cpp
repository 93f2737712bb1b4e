#include <mbedtls/ssl.h>

#include <cstdlib>

#include "os/authorities.hpp"
#include "os/curl.hpp"

namespace adze::os {
namespace {

const Result<std::vector<std::string>>& authorities() {
  // Never destroyed, since a thread may still be connecting at the exit.
  static const auto& all = *new auto(read_authorities(named_authorities()));
  return all;
}

// Parsing a system's 150 authorities would take longer than the handshake. So mbedTLS gets only those that hold the
// last part of the issuer's name somewhere, and makes all its checks on them.
int find_issuers(void* /*unused*/, const mbedtls_x509_crt* child, mbedtls_x509_crt** candidates) {
  const mbedtls_x509_name* last = &child->issuer;
  while (last->next != nullptr) last = last->next;
  const std::string_view name(reinterpret_cast<const char*>(last->val.p), last->val.len);
  *candidates = static_cast<mbedtls_x509_crt*>(std::calloc(1, sizeof **candidates));  // mbedTLS frees it
  if (*candidates == nullptr) return MBEDTLS_ERR_X509_ALLOC_FAILED;
  mbedtls_x509_crt_init(*candidates);
  for (const std::string& bytes : *authorities()) {
    // One that cannot be parsed is left out, and vouches for nothing.
    if (bytes.contains(name))
      mbedtls_x509_crt_parse_der_nocopy(*candidates, reinterpret_cast<const unsigned char*>(bytes.data()),
                                        bytes.size());
  }
  return 0;
}

// libcurl calls this for each connection over TLS, also for one to a proxy.
CURLcode prepare_tls(CURL* /*transfer*/, void* config, void* failure) {
  if (!authorities()) {
    *static_cast<std::optional<Error>*>(failure) = authorities().error();
    return CURLE_SSL_CACERT_BADFILE;
  }
  mbedtls_ssl_conf_ca_cb(static_cast<mbedtls_ssl_config*>(config), find_issuers, nullptr);
  return CURLE_OK;
}

}  // namespace

Result<const Curl*> load_curl() {
#define ADZE_LINK(name) .name = &::curl_##name,
  static constexpr Curl curl{ADZE_CURL_FUNCTIONS(ADZE_LINK)};
#undef ADZE_LINK
  static const CURLcode started = curl.global_init(CURL_GLOBAL_DEFAULT);
  if (started != CURLE_OK) return fail(Code::unavailable, "libcurl failed to start.");
  return &curl;
}

void set_authorities(const Curl& curl, CURL* transfer, std::optional<Error>& failure) {
  curl.easy_setopt(transfer, CURLOPT_SSL_CTX_FUNCTION, &prepare_tls);
  curl.easy_setopt(transfer, CURLOPT_SSL_CTX_DATA, &failure);
}

}  // namespace adze::os
