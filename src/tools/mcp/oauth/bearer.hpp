// The token for one server's requests, refreshed as need be. It never starts a sign-in. Thread-safe.
#pragma once

#include "base/json.hpp"
#include "base/mutex.hpp"
#include "os/http.hpp"

namespace adze::mcp::oauth {

class Bearer {
 public:
  explicit Bearer(std::string url) : url_(std::move(url)) {}

  // Empty when the user has not signed in.
  std::string token(const Cancel& cancel);
  // After a 401 or a 403 for that token. True when there is another one to try. Otherwise the server's challenge is
  // kept, so that the next sign-in asks for what it names.
  Result<bool> replace(const std::string& refused, const os::HttpHead& head, const Cancel& cancel);

 private:
  Result<std::string> refresh(const std::string& old, const Cancel& cancel);

  const std::string url_;
  Mutex mutex_;
  std::optional<Json> entry_ GUARDED_BY(mutex_);
};

}  // namespace adze::mcp::oauth
