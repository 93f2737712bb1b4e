#include "hosts/batch/results.hpp"

#include "base/text.hpp"
#include "core/entry.hpp"
#include "os/disk.hpp"

namespace adze::batch {

Json blank_result(const std::string& id, const std::string& definition) {
  return {{"version", 1},      {"id", id},          {"definition", definition},
          {"status", "error"}, {"commit", nullptr}, {"attempts", 0},
          {"text", ""},        {"steps", 0},        {"usage", to_json(Usage())},
          {"seconds", 0}};
}

Json Results::of(const Item& item) const {
  const auto bytes = os::read_regular_file(folder_ / item.id / "result.json", max_message_bytes);
  Json result = parse_json(without_mark(bytes.value_or(""))).value_or(Json());
  const bool stands =
      at(result, "definition") == item.definition && std::ranges::count(statuses, text_at(result, "status")) > 0;
  return stands ? result : Json{{"id", item.id}, {"status", "pending"}};
}

bool Results::is_done(const Item& item) const {
  const Json status = at(of(item), "status");
  return status != "pending" && status != "error";
}

Result<> Results::check_place(const Item& item) const {
  const Path place = folder_ / item.id;
  const auto is_ours = [](const Path& file) {
    return std::ranges::count(split("result.json change.patch events.jsonl .DS_Store", ' '), file.filename().native()) >
           0;
  };
  if (!os::exists(place) || (os::is_folder(place) && std::ranges::all_of(os::list_folder(place), is_ours))) return {};
  return fail(Code::invalid_arguments, "{} holds other files than a result's. Move them, or choose another --out.",
              place.native());
}

Result<> Results::publish(const Item& item, const Path& finished) const {
  TRY(check_place(item));
  for (const Path& file : os::list_folder(finished)) TRY(os::sync(TRY(os::open_to_read(file)).get()));
  std::error_code failed;
  std::filesystem::rename(folder_ / item.id, finished.native() + ".earlier", failed);
  std::filesystem::rename(finished, folder_ / item.id, failed);
  if (failed) return os::system_error((folder_ / item.id).native(), failed.value());
  return {};
}

void Totals::add(const Json& result) {
  ++counts.at(std::ranges::find(statuses, text_at(result, "status")) - statuses.begin());
  usage += usage_from(result);
  seconds += number_at(result, "seconds").value_or(0);
}

std::string Totals::text() const {
  std::vector<std::string> parts;
  for (std::size_t i = 0; i < counts.size(); ++i) {
    if (counts[i] > 0) parts.push_back(fmt::format("{} {}", counts[i], statuses[i]));
  }
  return join(parts, ", ");
}

}  // namespace adze::batch
