// The certificate authorities that servers are checked against.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/result.hpp"

namespace adze::os {

struct AuthorityPlaces {
  std::optional<std::string> file;
  std::optional<std::string> folder;
};

// By CURL_CA_BUNDLE, SSL_CERT_FILE and SSL_CERT_DIR. The curl program reads these variables, but its library does not.
AuthorityPlaces named_authorities();

// Each certificate in those places, as DER. As with Debian's libcurl, the system's count too unless both are named.
Result<std::vector<std::string>> read_authorities(const AuthorityPlaces& places);

}  // namespace adze::os
