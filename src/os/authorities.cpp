#include "os/authorities.hpp"

#include <array>

#include "base/bytes.hpp"
#include "base/text.hpp"
#include "os/environment.hpp"
#include "os/files.hpp"

namespace adze::os {
namespace {

constexpr std::size_t max_bundle_bytes = std::size_t{16} << 20;

constexpr std::array system_bundles = {
    "/etc/ssl/certs/ca-certificates.crt",                 // Debian, Ubuntu, Alpine, Arch
    "/etc/pki/tls/certs/ca-bundle.crt",                   // Fedora, RHEL
    "/etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem",  // Fedora, where that link is gone
    "/etc/ssl/ca-bundle.pem",                             // SUSE
    "/etc/ssl/cert.pem",                                  // Alpine with only the bundle
};

void add_certificates(std::string_view text, std::vector<std::string>& certificates) {
  constexpr std::string_view mark = "-----BEGIN CERTIFICATE-----";
  for (std::size_t begin = text.find(mark); begin != std::string_view::npos; begin = text.find(mark)) {
    text.remove_prefix(begin + mark.size());
    std::string digits(text.substr(0, text.find('-')));
    std::erase_if(digits, [](char c) { return c <= ' '; });
    if (auto bytes = from_base64(digits)) certificates.push_back(std::move(*bytes));
  }
}

}  // namespace

AuthorityPlaces named_authorities() {
  const auto bundle = variable("CURL_CA_BUNDLE");
  return {bundle ? bundle : variable("SSL_CERT_FILE"), variable("SSL_CERT_DIR")};
}

Result<std::vector<std::string>> read_authorities(const AuthorityPlaces& places) {
  std::vector<std::string> certificates;
  if (places.file) {
    const auto text = read_regular_file(*places.file, max_bundle_bytes);
    if (text) add_certificates(*text, certificates);
    if (certificates.empty()) {
      return fail(Code::failed, "CURL_CA_BUNDLE or SSL_CERT_FILE names no file of certificates: {}",
                  text ? *places.file : text.error().message);
    }
  }
  const std::string folders = places.folder.value_or("");
  for (const std::string_view folder : split(folders, ':')) {
    for (const Path& file : list_folder(folder)) {
      // As for OpenSSL, only the names that `openssl rehash` gives count. The others are the same files again.
      if (file.stem().native().size() == 8 && file.has_extension() &&
          parse_integer(file.extension().native().substr(1)))
        add_certificates(read_regular_file(file, max_bundle_bytes).value_or(""), certificates);
    }
  }
  if (const auto* bundle = std::ranges::find_if(system_bundles, [](const char* path) { return exists(path); });
      bundle != system_bundles.end() && !(places.file && places.folder) && places.file != *bundle) {
    add_certificates(TRY(read_regular_file(*bundle, max_bundle_bytes)), certificates);
  }
  if (!certificates.empty()) return certificates;
  return fail(Code::unavailable,
              "This system has no certificates to check servers against. Install the package ca-certificates, or set "
              "SSL_CERT_FILE.");
}

}  // namespace adze::os
