#include "tools/media/job_store.hpp"

#include <algorithm>

#include "base/bytes.hpp"
#include "base/text.hpp"
#include "base/time.hpp"
#include "os/disk.hpp"
#include "os/entry.hpp"
#include "os/environment.hpp"
#include "workspace/names.hpp"

namespace adze::media {
namespace {

constexpr int job_version = 1;
constexpr std::int64_t kept_seconds = std::int64_t{30} * 24 * 3600;
constexpr auto state_names = std::to_array<std::string_view>({"open", "ready", "delivered", "failed"});

Code code_named(std::string_view name) {
  for (std::uint8_t number = 0; number < std::to_underlying(Code::failed); ++number) {
    if (name_of(Code{number}) == name) return Code{number};
  }
  return Code::failed;
}

Json item_to_json(const Item& item) {
  Json stored{{"state", state_names.at(std::to_underlying(item.state))},
              {"path", escaped_name(item.path)},
              {"queued", item.queued}};
  for (const fal::Ticket& ticket : item.tickets) {
    stored["tickets"].push_back(
        {{"status_url", ticket.status_url}, {"response_url", ticket.response_url}, {"cancel_url", ticket.cancel_url}});
  }
  if (item.state == Item::State::failed) {
    stored["error"] = name_of(item.error.code);
    stored["message"] = item.error.message;
  }
  return stored;
}

Item item_from_json(const Json& stored) {
  const auto* state = std::ranges::find(state_names, text_at(stored, "state"));
  Item item{
      .state = state == state_names.end() ? Item::State::failed : static_cast<Item::State>(state - state_names.begin()),
      .path = unescaped_name(text_at(stored, "path")),
      .error = {code_named(text_at(stored, "error")), text_at(stored, "message")}};
  for (const Json& ticket : list_at(stored, "tickets")) {
    item.tickets.push_back(
        {text_at(ticket, "status_url"), text_at(ticket, "response_url"), text_at(ticket, "cancel_url")});
  }
  item.queued = flag_at(stored, "queued") && !item.tickets.empty();
  return item;
}

}  // namespace

std::size_t Job::count(Item::State state) const {
  return static_cast<std::size_t>(std::ranges::count(items, state, &Item::state));
}

bool Job::is_queued() const {
  return std::ranges::all_of(items, [](const Item& item) { return item.queued || item.state != Item::State::open; });
}

double Job::charged() const {
  return service.cost * static_cast<double>(count(Item::State::ready) + count(Item::State::delivered));
}

std::string_view Job::status() const {
  if (is_open()) return "still_running";
  if (count(Item::State::ready) > 0) return "ready";
  if (count(Item::State::delivered) > 0) return "done";
  const Code code = items.front().error.code;
  return code == Code::cancelled || code == Code::interrupted ? name_of(code) : "failed";
}

JobStore::JobStore(const Path& project) : folder_(os::data_folder() / "media" / content_hash(project.native())) {}

Result<Job> JobStore::load(const std::string& id) const {
  const bool is_name = !id.empty() && id.size() < 64 && id.find_first_of(std::string_view("/.\0", 3)) == id.npos;
  if (!is_name || !os::exists(file(id, "job.json"))) {
    return fail(Code::not_found, "This project has no media job `{}`. `adze jobs list` shows them.", excerpt(id, 60));
  }
  const Json stored = parse_json(TRY(os::read_regular_file(file(id, "job.json"), max_message_bytes))).value_or(Json());
  Job job{.id = id,
          .time = integer_at(stored, "time"),
          .category = text_at(stored, "category"),
          .service = {.provider = text_at(stored, "provider"),
                      .model = text_at(stored, "model"),
                      .base_url = text_at(stored, "base_url"),
                      .cost = number_at(stored, "cost").value_or(0)},
          .subject = text_at(stored, "subject"),
          .workspace = unescaped_name(text_at(stored, "workspace")),
          .seconds = number_at(stored, "seconds").value_or(0)};
  for (const Json& item : list_at(stored, "items")) job.items.push_back(item_from_json(item));
  if (integer_at(stored, "version") == job_version && !job.items.empty()) return job;
  return fail(Code::failed, "{} is damaged, or from a later adze.", file(id, "job.json").native());
}

Result<> JobStore::save(const Job& job) const {
  Json stored{{"version", job_version},
              {"time", job.time},
              {"category", job.category},
              {"provider", job.service.provider},
              {"model", job.service.model},
              {"base_url", job.service.base_url},
              {"cost", job.service.cost},
              {"subject", job.subject},
              {"workspace", escaped_name(job.workspace.native())},
              {"seconds", job.seconds}};
  for (const Item& item : job.items) stored["items"].push_back(item_to_json(item));
  return os::replace_file(file(job.id, "job.json"), dump(stored, 2) + '\n');
}

std::vector<Job> JobStore::list() const {
  std::vector<Job> jobs;
  for (const Path& entry : os::list_folder(folder_ / "jobs")) {
    if (auto job = load(entry.filename())) jobs.push_back(std::move(*job));
  }
  std::ranges::stable_sort(jobs, {}, &Job::time);
  return jobs;
}

Result<> JobStore::keep(const File& content, const Path& path) {
  const Path partial = path.native() + ".part";
  os::remove_file(partial);
  const os::Fd fd = TRY(os::open_to_append(partial));
  auto kept = os::entry::copy_content(content.fd.get(), fd.get());
  if (kept) kept = os::move_file(partial, path);
  if (!kept) os::remove_file(partial);
  return kept;
}

void JobStore::prune() const {
  for (const Job& job : list()) {
    if (job.time > unix_time() - kept_seconds) break;
    const auto matters = [&](const Item& item) { return item.state == Item::State::ready || is_under_way(job, item); };
    std::error_code ignored;
    if (std::ranges::none_of(job.items, matters)) std::filesystem::remove_all(file(job.id, ""), ignored);
  }
}

Result<os::Fd> JobStore::claim(const std::string& id, Millis timeout, const Cancel& cancel) const {
  return os::lock_file(file(id, "claim"), cancel, timeout);
}

std::string_view JobStore::status_of(const Job& job) const {
  const auto under_way = [&](const Item& item) { return is_under_way(job, item); };
  if (!job.is_open() || std::ranges::any_of(job.items, under_way)) return job.status();
  return job.count(Item::State::ready) > 0 ? "ready" : "interrupted";
}

bool JobStore::is_under_way(const Job& job, const Item& item) const {
  return item.state == Item::State::open && (item.queued || !claim(job.id));
}

}  // namespace adze::media
