// `adze sessions`
#include "base/text.hpp"
#include "base/time.hpp"
#include "hosts/commands/table.hpp"
#include "session/export.hpp"

namespace adze {
namespace {

Result<int> list_sessions(const Invocation& invocation, Console& console) {
  const bool all = invocation.has("all");
  Json rows;
  for (const Path& path :
       all ? all_sessions() : sessions_of(TRY(workspace_of(invocation)), SessionKind::conversation)) {
    const SessionSummary session = summarize_session(path);
    rows.push_back(
        {{"id", session.id},
         {"updated", local_time(session.updated, invocation.has("json") ? "%FT%T%z" : "%F %R")},
         {"name", session.name},
         {"branch", session.branch},
         {"forked_from", session.forked_from},
         {"title", invocation.has("json") ? session.title
                                          : fmt::format("{}{}{}", session.name.empty() ? "" : session.name + ": ",
                                                        session.title, session.forked_from.empty() ? "" : " (a fork)")},
         {"workspace", session.workspace},
         {"path", session.path.native()},
         {"bytes", session.bytes}});
  }
  if (all)
    return print_listing(invocation, console, rows, {"id", "updated", "workspace", "title"}, "There are no sessions.");
  return print_listing(invocation, console, rows, {"id", "updated", "title"},
                       "This workspace has no sessions. --all lists the others.");
}

// Without an id, the workspace's latest.
Result<Path> chosen_session(const Invocation& invocation) {
  if (invocation.words.size() > 1) return find_session(invocation.word(1));
  const auto sessions = sessions_of(TRY(workspace_of(invocation)), SessionKind::conversation);
  if (sessions.empty()) return fail(Code::not_found, "This workspace has no sessions.");
  return sessions.front();
}

Result<int> show_session(const Invocation& invocation, Console& console) {
  const Path output = invocation.value("output");
  std::string format = ascii_lower(invocation.value("format"));
  if (format.empty()) format = ascii_lower(output.extension().native()).starts_with(".htm") ? "html" : "markdown";
  if (format != "html" && format != "markdown" && format != "md" && format != "atif") {
    return fail(Code::invalid_arguments, "--format takes markdown, html or atif, not `{}`.", excerpt(format, 40));
  }
  const auto log =
      TRY(read_session(TRY(chosen_session(invocation)), [&](const std::string& text) { console.tell(text); }));
  std::string text;
  if (format == "atif") {
    text = TRY(export_atif(*log));
  } else if (invocation.has("json")) {
    Json entries = Json::array();
    TRY(log->replay([&](const Json& entry) { entries.push_back(entry); }, ""));
    text = dump(entries);
  } else {
    text = TRY(format == "html" ? export_html(*log) : export_markdown(*log));
  }
  if (!output.empty() && os::exists(output))
    return fail(Code::exists, "{} exists already. Choose another name.", output.native());
  TRY(output.empty() ? console.print(text) : os::replace_file(output, text + '\n'));
  return exit_code::done;
}

Result<int> run_sessions(const Invocation& invocation, Console& console) {
  const std::string action = invocation.word(0);
  const std::size_t count = invocation.words.size();
  if (count == 0 || (action == "list" && count == 1)) return list_sessions(invocation, console);
  if ((action == "show" || action == "export") && count <= 2) return show_session(invocation, console);
  if (action != "delete" || count < 2) return usage_error(sessions_command());
  // All are found before any is deleted.
  std::vector<Path> doomed;
  for (std::size_t i = 1; i < count; ++i) {
    Path path = TRY(find_session(invocation.word(i)));
    if (std::ranges::count(doomed, path) == 0) doomed.push_back(std::move(path));
  }
  for (const Path& path : doomed) {
    TRY(delete_session(path));
    TRY(console.print(fmt::format("Deleted session {}.", path.stem().native())));
  }
  return exit_code::done;
}

}  // namespace

Subcommand sessions_command() {
  return {"sessions",
          "[list] | show [ID] | export [ID] | delete ID...",
          "List, show, export or delete sessions",
          run_sessions,
          {{"all", "", "List those of all workspaces, and those of `adze tool`"},
           {"format", "FORMAT", "Export as markdown, html or atif"},
           {"output", "FILE", "Export into this new file"}}};
}

}  // namespace adze
