#include "tools/mcp/oauth/bearer.hpp"

#include "base/text.hpp"
#include "base/time.hpp"
#include "tools/mcp/oauth/requests.hpp"
#include "tools/mcp/oauth/store.hpp"

namespace adze::mcp::oauth {

std::string Bearer::token(const Cancel& cancel) {
  Lock lock(mutex_);
  if (!entry_) entry_ = stored_entry(url_).value_or(Json());
  std::string known = text_at(*entry_, "access_token");
  const bool due = entry_->contains("refresh_token") && integer_at(*entry_, "refresh_at", INT64_MAX) <= unix_time();
  lock.unlock();
  // The old token may still do, and if not, the refusal leads to the true error.
  return due ? refresh(known, cancel).value_or(known) : known;
}

Result<std::string> Bearer::refresh(const std::string& old, const Cancel& cancel) {
  const auto renew = [&](Json& entry) -> Result<> {
    // A refresh token works once, and another adze may just have used it.
    if (text_at(entry, "access_token") != old || !entry.contains("refresh_token")) return {};
    auto renewed = get_tokens(
        entry, {{"grant_type", "refresh_token"}, {"refresh_token", text_at(entry, "refresh_token")}}, url_, cancel);
    if (renewed || renewed.error().code != Code::denied) return renewed;
    entry.erase("refresh_token");
    return {};
  };
  Json entry = TRY(change_entry(url_, renew, cancel));
  const Lock lock(mutex_);
  return text_at(*(entry_ = std::move(entry)), "access_token");
}

Result<bool> Bearer::replace(const std::string& refused, const os::HttpHead& head, const Cancel& cancel) {
  // A token that lacks a scope is no better when it is refreshed, but the user may have signed in again meanwhile.
  const std::string other = TRY(refresh(head.status == 401 ? refused : "", cancel));
  if (!other.empty() && other != refused) return true;
  const auto keep_challenge = [&](Json& entry) -> Result<> {
    entry["challenge"] = to_utf8(std::string(head_of(head.header("www-authenticate"), 4096)));
    return {};
  };
  TRY(change_entry(url_, keep_challenge, cancel));
  return false;
}

}  // namespace adze::mcp::oauth
