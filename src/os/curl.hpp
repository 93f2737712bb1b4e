// libcurl's functions, for src/os/ alone. The static program has them inside (curl_linked.cpp), and other builds look
// them up in the system's library (curl_loaded.cpp).
#pragma once

#include <curl/curl.h>

#include "base/result.hpp"

namespace adze::os {

#define ADZE_CURL_FUNCTIONS(F) \
  F(global_init)               \
  F(easy_init)                 \
  F(easy_setopt)               \
  F(easy_strerror)             \
  F(easy_cleanup)              \
  F(slist_append)              \
  F(slist_free_all)            \
  F(mime_init)                 \
  F(mime_free)                 \
  F(mime_addpart)              \
  F(mime_name)                 \
  F(mime_data)                 \
  F(mime_data_cb)              \
  F(mime_filename)             \
  F(mime_type)                 \
  F(multi_init)                \
  F(multi_add_handle)          \
  F(multi_perform)             \
  F(multi_poll)                \
  F(multi_wakeup)              \
  F(multi_info_read)           \
  F(multi_remove_handle)       \
  F(multi_cleanup)             \
  F(url)                       \
  F(url_set)                   \
  F(url_get)                   \
  F(url_strerror)              \
  F(url_cleanup)               \
  F(free)                      \
  F(getdate)

struct Curl {
#define ADZE_DECLARE(name) decltype(&::curl_##name) name = nullptr;  // NOLINT(bugprone-macro-parentheses): a declarator
  ADZE_CURL_FUNCTIONS(ADZE_DECLARE)
#undef ADZE_DECLARE
};

Result<const Curl*> load_curl();

// Tells a transfer which authorities to trust: those that the certificate variables name, beside the system's.
// They are read when a connection first needs them. `failure` must outlive the transfer, and gets the reason if they
// cannot be.
void set_authorities(const Curl& curl, CURL* transfer, std::optional<Error>& failure);

}  // namespace adze::os
