// Signs a provider's requests: with a key that is known, one that a command prints, or AWS credentials. Thread-safe.
#pragma once

#include <condition_variable>

#include "base/mutex.hpp"
#include "os/http.hpp"

namespace adze {

class Credentials {
 public:
  struct Source {
    std::string header = "Authorization";  // this one gets "Bearer KEY", and any other the bare key
    std::string key;
    std::string command;     // prints the key, where none is given
    Millis lifetime{0};      // of what the command prints
    std::string aws_region;  // with neither, requests are signed for it
    std::string origin;      // a sentence that tells the user where the key comes from
  };

  explicit Credentials(Source source) : source_(std::move(source)) {}

  // Gives the secret that it used. It may have to run a command first.
  Result<std::string> sign(os::HttpRequest& request, const Cancel& cancel);
  // The server has refused that secret. True when the next signature may differ.
  bool forget(const std::string& secret);
  const std::string& origin() const { return source_.origin; }

 private:
  struct Secret {
    std::string value;
    std::string aws_key_id;
    std::string aws_session_token;
    Deadline expiry = never;
  };

  Result<Secret> current(const Cancel& cancel);
  Result<Secret> from_command(const Cancel& cancel) const;
  static Result<Secret> from_aws(const Cancel& cancel);

  const Source source_;
  Mutex mutex_;
  std::condition_variable_any fetched_;
  bool fetching_ GUARDED_BY(mutex_) = false;
  std::optional<Secret> secret_ GUARDED_BY(mutex_);
};

// What a command of the user's, or a cloud's own program, prints. It gets all of adze's variables.
Result<std::string> output_of_key_command(const std::string& command, const Cancel& cancel);

}  // namespace adze
