// What the back ends that speak HTTP have in common.
#pragma once

#include "tools/deploy/backend.hpp"

namespace adze::deploy {

// How long a failed or interrupted deploy may take to put things back.
inline constexpr Millis time_to_restore(20'000);

// Waits out throttling. But for a POST, it also tries again after a broken connection or a server's error.
Result<os::HttpResponse> send(os::HttpRequest request, const Cancel& cancel);

// Whether a visitor is turned away at that address, or sent to sign in.
bool is_refused(const std::string& url, const Cancel& cancel);

// Runs `job` for each index, several at once. After a failure no more are started, and the first error is given.
Result<> for_each_index(std::size_t count, const std::function<Result<>(std::size_t)>& job);

}  // namespace adze::deploy
