#include "hosts/terminal/session_picker.hpp"

#include "base/text.hpp"
#include "base/time.hpp"
#include "session/store.hpp"

namespace adze::terminal {
namespace {

std::string time_ago(std::int64_t time) {
  const std::int64_t minutes = (unix_time() - time) / 60;
  if (minutes < 60) return minutes < 1 ? "just now" : fmt::format("{} min ago", minutes);
  return minutes < 24 * 60 ? fmt::format("{} h ago", minutes / 60) : local_time(time, "%F");
}

}  // namespace

Result<std::string> pick_session(const Path& workspace, const Path& current, Bridge& bridge, const Cancel& cancel) {
  constexpr std::size_t most = 300;
  std::vector<std::string> ids;
  Choice::Spec spec{.question = "Resume which session?", .searchable = true};
  for (const Path& path : sessions_of(workspace, SessionKind::conversation)) {
    if (path == current || ids.size() == most) continue;
    const SessionSummary session = summarize_session(path);
    const LastExchange last = last_exchange(path);
    ids.push_back(session.id);
    // A fork starts as its origin does, so it goes by its latest prompt.
    const std::string& about = session.forked_from.empty() || last.prompt.empty() ? session.title : last.prompt;
    spec.options.push_back(excerpt(session.name.empty() ? about : session.name, 38));
    std::vector<std::string> remarks = {
        time_ago(session.updated), session.branch,
        session.forked_from.empty() ? "" : "fork of " + session.forked_from.substr(0, 6)};
    std::erase(remarks, "");
    spec.remarks.push_back(join(remarks, " · "));
    spec.previews.push_back(
        fmt::format("{}\n{}{}", session.title,
                    last.prompt.empty() || last.prompt == session.title ? "" : "… " + last.prompt + '\n', last.reply));
  }
  if (ids.empty()) return fail(Code::not_found, "This workspace has no other session.");
  return ids[TRY(bridge.choose(std::move(spec), cancel))];
}

}  // namespace adze::terminal
