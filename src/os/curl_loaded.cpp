#include <dlfcn.h>

#include "os/authorities.hpp"
#include "os/curl.hpp"

namespace adze::os {
namespace {

Result<Curl> open_curl() {
  void* library = ::dlopen("libcurl.so.4", RTLD_LAZY | RTLD_LOCAL);
  if (library == nullptr) return fail(Code::unavailable, "{}. Install the package libcurl4.", ::dlerror());
  Curl curl;
#define ADZE_LOOK_UP(name)                                                            \
  curl.name = reinterpret_cast<decltype(curl.name)>(::dlsym(library, "curl_" #name)); \
  if (curl.name == nullptr) return fail(Code::unavailable, "This libcurl is too old: it lacks curl_" #name ".");
  ADZE_CURL_FUNCTIONS(ADZE_LOOK_UP)
#undef ADZE_LOOK_UP
  if (curl.global_init(CURL_GLOBAL_DEFAULT) != CURLE_OK) return fail(Code::unavailable, "libcurl failed to start.");
  return curl;
}

}  // namespace

Result<const Curl*> load_curl() {
  static const Result<Curl> curl = open_curl();
  if (!curl) return std::unexpected(curl.error());
  return &*curl;
}

void set_authorities(const Curl& curl, CURL* transfer, std::optional<Error>& /*failure*/) {
  const AuthorityPlaces places = named_authorities();
  if (places.file) curl.easy_setopt(transfer, CURLOPT_CAINFO, places.file->c_str());
  if (places.folder) curl.easy_setopt(transfer, CURLOPT_CAPATH, places.folder->c_str());
}

}  // namespace adze::os
