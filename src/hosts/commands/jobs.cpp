// `adze jobs`
#include "app/media_setup.hpp"
#include "app/models.hpp"
#include "base/time.hpp"
#include "hosts/commands/table.hpp"
#include "tools/media/ledger.hpp"
#include "workspace/names.hpp"

namespace adze {
namespace {

Result<int> list_media_jobs(const media::JobStore& store, const Settings& settings, const Invocation& invocation,
                            Console& console) {
  Json rows;
  for (const media::Job& job : store.list()) {
    Json files = Json::array();
    for (const media::Item& item : job.items) {
      if (item.state == media::Item::State::delivered) files.push_back(escaped_name(item.path));
    }
    rows.push_back(
        {{"id", job.id},
         {"time", local_time(job.time)},
         {"status", store.status_of(job)},
         {"category", job.category},
         {"provider", job.service.provider},
         {"credits", invocation.has("json") ? Json(job.charged()) : Json(media::credits_text(job.charged()))},
         {"subject", job.subject},
         {"files", std::move(files)}});
  }
  TRY(print_listing(invocation, console, rows, {"id", "time", "status", "category", "credits", "subject"},
                    "This project has no media jobs."));
  if (!invocation.has("json")) console.tell(TRY(media::Ledger::peek(store)).balance(settings.number("media.credits")));
  return exit_code::done;
}

// The files go to the workspace that asked for them, as long as it is there.
Result<int> collect_media_job(media::Studio& studio, const std::string& id, const Settings& settings,
                              const Invocation& invocation, Console& console) {
  const auto show = [&](std::string_view line) { console.tell(line); };
  const media::Job job = TRY(studio.wait(id, never, show, console.cancel()));
  Workspace workspace =
      TRY(Workspace::open(os::is_folder(job.workspace) ? job.workspace : TRY(workspace_of(invocation))));
  workspace.set_protection({settings.texts("files.protect"), settings.texts("files.unprotect")});
  const ToolResult result = TRY(studio.collect(job, workspace, console.cancel()));
  if (invocation.has("json")) {
    TRY(console.print_json(to_json(result)));
  } else if (job.is_open()) {
    console.tell(fmt::format("{}\nThe job {} is kept; wait for it again later.", studio.progress_of(id), id));
  } else {
    TRY(console.print(result.text));
  }
  return result.ok() && !job.is_open() ? exit_code::done : exit_code::failed;
}

Result<int> wait_for_media_jobs(media::Studio& studio, const Settings& settings, const Invocation& invocation,
                                Console& console) {
  if (invocation.words.size() == 2) return collect_media_job(studio, invocation.word(1), settings, invocation, console);
  std::optional<int> code;
  for (const media::Job& job : studio.store().list()) {
    if (!job.is_open() && job.count(media::Item::State::ready) == 0) continue;
    code = std::max(code.value_or(0), TRY(collect_media_job(studio, job.id, settings, invocation, console)));
  }
  if (!code) console.tell("There is no job to wait for.");
  return code.value_or(exit_code::done);
}

Result<int> cancel_media_job(media::Studio& studio, const std::string& id, Console& console) {
  if (const media::Job job = TRY(studio.store().load(id)); !job.is_open()) {
    return fail(Code::failed, "The job {} runs no more; its status is {}.", id, job.status());
  }
  TRY(studio.call_off(id));
  const media::Job job = TRY(studio.wait(id, never, [](std::string_view) {}, console.cancel()));
  if (job.is_open()) return fail(Code::failed, "{}", studio.progress_of(id));
  TRY(console.print(job.status() == "ready"
                        ? fmt::format("Cancelled what was unfinished. `adze jobs wait {}` collects the rest.", id)
                        : fmt::format("Cancelled {}.", id)));
  return exit_code::done;
}

Result<int> run_jobs(const Invocation& invocation, Console& console) {
  const Settings settings = TRY(settings_of(invocation, console));
  const auto studio = media_studio(settings.project().workspace);
  const std::string action = invocation.word(0);
  const std::size_t words = invocation.words.size();
  if (words == 0 || (action == "list" && words == 1))
    return list_media_jobs(studio->store(), settings, invocation, console);
  if (action == "wait" && words <= 2) return wait_for_media_jobs(*studio, settings, invocation, console);
  if (action == "cancel" && words == 2) return cancel_media_job(*studio, invocation.word(1), console);
  return usage_error(jobs_command());
}

}  // namespace

Subcommand jobs_command() {
  return {"jobs", "[list] | wait [ID] | cancel ID", "List, collect or cancel this project's media jobs", run_jobs};
}

}  // namespace adze
