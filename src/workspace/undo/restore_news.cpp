#include "workspace/undo/restore_news.hpp"

#include "base/text.hpp"
#include "workspace/names.hpp"

namespace adze::undo {
namespace {

constexpr std::size_t most_restores_kept = 20;
constexpr std::size_t most_restored_paths = 40;

Json::array_t noted_restores(const Path& store) {
  const auto text = os::read_regular_file(store / "restores", std::size_t{16} << 20);
  return text ? list_at(parse_json(*text).value_or(Json()), "restores") : Json::array_t();
}

}  // namespace

Result<> note_restore(const Store& store, std::span<const std::string> paths, bool redo) {
  if (paths.empty()) return {};
  Json names = Json::array();
  for (const std::string& path : paths.first(std::min(paths.size(), most_restored_paths))) {
    names.push_back(escaped_name(path));
  }
  Json::array_t restores = noted_restores(store.path());
  if (restores.size() >= most_restores_kept) restores.erase(restores.begin());
  restores.push_back({{"time_us", os::now_ns() / 1000}, {"redo", redo}, {"count", paths.size()}, {"paths", names}});
  return os::replace_file(store.path() / "restores", dump({{"version", format_version}, {"restores", restores}}),
                          os::Durable::no);
}

RestoreNews restores_since(const Workspace& workspace, std::int64_t known_us) {
  RestoreNews news;
  for (const Json& restore : noted_restores(Store::folder_for(workspace))) {
    news.latest_us = integer_at(restore, "time_us");
    if (news.latest_us <= known_us) continue;
    const std::vector<std::string> names = texts_of(at(restore, "paths"));
    const std::int64_t more = integer_at(restore, "count") - std::ssize(names);
    news.text +=
        fmt::format("The user {} earlier work, which changed: {}{}.\n", flag_at(restore, "redo") ? "redid" : "undid",
                    join(names, ", "), more > 0 ? fmt::format(" and {} more", more) : "");
  }
  if (!news.text.empty()) news.text += "Read these again before you rely on them.";
  return news;
}

}  // namespace adze::undo
