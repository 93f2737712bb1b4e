#include "tools/deploy/deploys.hpp"

#include <algorithm>

#include "base/bytes.hpp"
#include "base/text.hpp"
#include "base/time.hpp"
#include "os/environment.hpp"
#include "os/url.hpp"
#include "workspace/names.hpp"

namespace adze::deploy {
namespace {

Path records_folder() { return os::data_folder() / "deploys"; }
Path record_path(const std::string& id) { return records_folder() / (id + ".json"); }

std::string id_of(const Publication& publication) {
  const Destination& to = publication.destination;
  return content_hash(dump(Json::array({to.backend, to.endpoint, to.place, publication.name}))).substr(0, 10);
}

// One deploy of a name at a time.
Result<os::Fd> lock_name(const std::string& id, const Cancel& cancel) {
  return os::lock_file(records_folder() / (id + ".lock"), cancel, std::chrono::minutes(10));
}

Result<Record> read_record(const Path& file) {
  const Json json = TRY(read_stored(file));
  return Record{.id = file.stem(),
                .name = text_at(json, "name"),
                .mode = text_at(json, "mode"),
                .path = text_at(json, "path"),
                .workspace = text_at(json, "workspace"),
                .url = text_at(json, "url"),
                .time = integer_at(json, "time"),
                .files = integer_at(json, "files"),
                .bytes = integer_at(json, "bytes"),
                .destination = destination_from(at(json, "destination"))};
}

Result<> write_record(const Publication& publication, const std::string& url) {
  Json json = stored_form(publication);
  json["url"] = url;
  json["files"] = publication.bundle.files.size();
  json["bytes"] = publication.bundle.size();
  return os::replace_file(record_path(id_of(publication)), dump(json, 2) + '\n');
}

std::string extent_of(const Bundle& bundle) {
  return fmt::format("{} ({})", counted(bundle.files.size(), "file"), byte_size(bundle.size()));
}

// A page is found by its folder and any other file by its name, so one cannot have the other's URL.
void note_lost_url(const Publication& publication, std::vector<std::string>& lines) {
  const auto old = read_record(record_path(id_of(publication)));
  const auto last_part = [](const std::string& url) { return url.substr(url.rfind('/') + 1); };
  const std::string url = expected_url(publication.destination, publication.name, publication.bundle.entry());
  if (!old || last_part(old->url) == last_part(url)) return;
  lines.push_back(fmt::format("The URL changes with the file's type: links to {} stop working.", old->url));
}

}  // namespace

Result<> check_name(std::string_view name) {
  constexpr std::size_t max_name_bytes = 100;
  if (!name.empty() && name.size() <= max_name_bytes && !name.starts_with('.') && trim(name) == name &&
      name.find_first_of("/\\\t\n") == std::string::npos && printable(name) == name) {
    return {};
  }
  return fail(Code::invalid_arguments,
              "`name` becomes one part of the URL, such as `team-report`: 1 to {} bytes of text, with no slash, "
              "no dot at its start and no space at its ends.",
              max_name_bytes);
}

Json stored_form(const Publication& publication) {
  return {{"version", 1},
          {"time", unix_time()},
          {"mode", publication.mode},
          {"path", publication.path},
          {"name", publication.name},
          {"workspace", publication.workspace},
          {"destination", to_json(publication.destination)}};
}

Result<Json> read_stored(const Path& file) {
  Json json = parse_json(TRY(os::read_regular_file(file, max_message_bytes))).value_or(Json());
  const bool whole = check_name(text_at(json, "name")) && at(json, "destination").is_object();
  if (whole && integer_at(json, "version") == 1) return json;
  return fail(Code::failed, "{} is damaged, or from a later adze.", file.native());
}

std::vector<Record> list_deploys(const Warn& warn) {
  std::vector<Record> records;
  for (const Path& file : os::list_folder(records_folder())) {
    if (file.extension() != ".json") continue;
    if (auto record = read_record(file)) {
      records.push_back(std::move(*record));
    } else {
      warn(record.error().message);
    }
  }
  std::ranges::sort(records, std::greater(), &Record::time);
  return records;
}

Result<> keep_earlier_url(Publication& publication) {
  Bundle& bundle = publication.bundle;
  const auto old = read_record(record_path(id_of(publication)));
  const std::string name = old ? os::percent_decode(old->url.substr(old->url.rfind('/') + 1)) : "";
  if (bundle.entry() == index_page || !check_name(name) || name == index_page || name == bundle.entry()) return {};
  bundle.warnings.push_back(
      fmt::format("The URL stays, but servers know a type by its ending. With its own, the file is at {}",
                  expected_url(publication.destination, publication.name, bundle.entry())));
  const BundledFile file = bundle.files.front();
  std::string bytes(file.size, '\0');
  TRY(os::read_at(bundle.content.get(), bytes, 0));
  bundle.files = {{name, file.source, 0, file.size}, {file.name, file.source, file.size, file.size}};
  return os::write_all(bundle.content.get(), bytes);
}

Result<> check_destination(const Publication& publication) {
  const Destination& to = publication.destination;
  if (to.backend == "directory" && !os::exists(record_path(id_of(publication)))) {
    std::error_code error;
    const Path live = Path(to.place) / publication.name;
    const bool empty =
        os::is_folder(live) && !std::filesystem::is_symlink(live, error) && os::list_folder(live).empty();
    if (!empty && std::filesystem::exists(std::filesystem::symlink_status(live, error))) {
      return fail(Code::exists, "{} is there already, and adze did not publish it. Choose another name.",
                  live.native());
    }
  }
  for (const BundledFile& file : publication.bundle.files) {
    if (to.backend == "netlify" && file.name.find_first_of("#?") != std::string::npos) {
      return fail(Code::invalid_arguments, "Netlify takes no # or ? in a file's name. Rename {}.", file.name);
    }
  }
  return {};
}

std::string describe(const Publication& publication) {
  const Bundle& bundle = publication.bundle;
  std::vector<std::string> lines = {
      fmt::format("Makes {} public at {}", extent_of(bundle),
                  expected_url(publication.destination, publication.name, bundle.entry()))};
  const Path folder = Path(publication.path).lexically_normal();
  for (const BundledFile& file : bundle.files) {
    const bool as_named = (folder / file.name).lexically_normal() == file.source;
    lines.push_back(fmt::format("  {}  {}{}", escaped_name(file.name), byte_size(file.size),
                                as_named ? "" : ", from " + escaped_name(file.source)));
  }
  for (const std::string& path : bundle.inlined) lines.push_back("    holds " + escaped_name(path));
  if (const auto old = read_record(record_path(id_of(publication)))) {
    lines.push_back(fmt::format("It replaces the deploy of {}{}.", local_time(old->time),
                                old->workspace == publication.workspace ? "" : ", made in " + old->workspace));
  }
  note_lost_url(publication, lines);
  lines.insert(lines.end(), bundle.warnings.begin(), bundle.warnings.end());
  return printable(join(lines, "\n"));
}

Result<ToolResult> publish(const Publication& publication, const KeyFinder& find_key, const Progress& progress,
                           const Cancel& cancel) {
  const auto backend = TRY(open_backend(publication.destination, find_key));
  const std::string id = id_of(publication);
  const os::Fd lock = TRY(lock_name(id, cancel));
  TRY(check_destination(publication));
  const auto published = backend->publish(publication.name, publication.bundle, progress, cancel);
  // As a result, so that an interruption keeps its words on what could not be undone.
  if (!published) {
    return ToolResult{.text = "The deploy failed. " + published.error().message, .error = published.error().code};
  }

  std::vector<std::string> lines = {fmt::format("Published {} at {}", extent_of(publication.bundle), published->url)};
  lines.insert(lines.end(), publication.bundle.warnings.begin(), publication.bundle.warnings.end());
  if (!published->warning.empty()) lines.push_back(published->warning);
  note_lost_url(publication, lines);
  if (const auto saved = write_record(publication, published->url); !saved) {
    lines.push_back("`adze deploys` will not list it. " + saved.error().message);
  }
  return ToolResult{.text = join(lines, "\n"),
                    .data = {{"artifact_id", id}, {"status", "published"}, {"url", published->url}}};
}

Result<> unpublish(const Record& record, const KeyFinder& find_key, const Cancel& cancel) {
  const auto backend = TRY(open_backend(record.destination, find_key));
  const os::Fd lock = TRY(lock_name(record.id, cancel));
  TRY(backend->remove(record.name, cancel));
  return forget(record);
}

Result<> forget(const Record& record) {
  std::error_code error;
  std::filesystem::remove(record_path(record.id), error);
  if (error) return os::system_error(record_path(record.id).native(), error.value());
  return {};
}

}  // namespace adze::deploy
