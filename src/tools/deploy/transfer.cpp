#include "tools/deploy/transfer.hpp"

#include <algorithm>
#include <atomic>

#include "base/mutex.hpp"
#include "base/text.hpp"
#include "base/time.hpp"

namespace adze::deploy {
namespace {

constexpr int max_tries = 4;
constexpr std::size_t requests_at_once = 6;
constexpr std::size_t max_reply_bytes = std::size_t{16} << 20;

// Nothing when the server does not say. Netlify gives the time at which its minute ends.
std::optional<Millis> asked_wait(const os::HttpHead& head) {
  std::optional<Millis> wait = head.retry_after();
  if (const auto reset = parse_number(head.header("x-ratelimit-reset")); !wait && reset && head.status == 429) {
    wait = from_seconds(*reset - static_cast<double>(unix_time()) + 1);
  }
  return wait ? std::optional(std::clamp(*wait, Millis(0), Millis(65'000))) : wait;
}

}  // namespace

Result<os::HttpResponse> send(os::HttpRequest request, const Cancel& cancel) {
  request.stall = std::chrono::seconds(60);
  request.bypass_proxy = os::is_this_machine(request.url);
  for (int tries = 1;; ++tries) {
    auto reply = os::http_fetch(request, max_reply_bytes, cancel);
    const bool broke = reply ? reply->status >= 500 && reply->status != 501 : reply.error().transient;
    const bool again = (reply && reply->status == 429) || (broke && request.method != "POST");
    if (!again || tries == max_tries) return reply;
    const auto asked = reply ? asked_wait(*reply) : std::nullopt;
    if (!sleep_until(after(asked.value_or(Millis(125 << tries))), cancel)) return cancelled();
  }
}

bool is_refused(const std::string& url, const Cancel& cancel) {
  const auto reply = os::http_fetch(
      {.method = "HEAD", .url = url, .timeout = Millis(10'000), .bypass_proxy = os::is_this_machine(url)}, 0, cancel);
  if (!reply) return false;
  const std::string place = ascii_lower(reply->header("location"));
  return reply->status / 100 == 4 || (place.contains("://") && (place.contains("login") || place.contains("access")));
}

Result<> for_each_index(std::size_t count, const std::function<Result<>(std::size_t)>& job) {
  std::atomic<std::size_t> next = 0;
  Mutex mutex;
  Result<> outcome;
  const auto work = [&] {
    for (std::size_t index = next++; index < count; index = next++) {
      auto done = job(index);
      if (done) continue;
      next = count;
      const Lock lock(mutex);
      if (outcome) outcome = std::move(done);
    }
  };
  {
    std::vector<std::jthread> others(std::clamp<std::size_t>(count, 1, requests_at_once) - 1);
    for (std::jthread& other : others) other = std::jthread(work);
    work();
  }
  return outcome;
}

}  // namespace adze::deploy
