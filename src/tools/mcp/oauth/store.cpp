#include "tools/mcp/oauth/store.hpp"

#include "base/known_keys.hpp"
#include "os/environment.hpp"

namespace adze::mcp::oauth {
namespace {

Path store_path() { return os::config_folder() / "mcp-auth.json"; }

// The parser's own words would quote the file, and so a token.
Result<Json> read_store() {
  const auto text = os::read_regular_file(store_path(), std::size_t{4} << 20);
  if (!text && text.error().code == Code::not_found) return Json{{"version", 1}, {"servers", Json::object()}};
  Json file = parse_json(TRY(Result<std::string>(text))).value_or(Json());
  if (at(file, "servers").is_object() && integer_at(file, "version") == 1) return file;
  return fail(Code::unavailable, "{} is damaged, or from a later adze. Mend or remove it.", store_path().native());
}

Json noted(const Json& entry) {
  for (const char* key : {"access_token", "refresh_token", "client_secret"}) note_key(text_at(entry, key));
  return entry.is_object() ? entry : Json::object();
}

}  // namespace

Result<Json> stored_entry(const std::string& url) { return noted(at(at(TRY(read_store()), "servers"), url)); }

Result<Json> change_entry(const std::string& url, const std::function<Result<>(Json& entry)>& change,
                          const Cancel& cancel) {
  // Another adze holds it for as long as its refresh takes.
  const os::Fd lock = TRY(os::lock_file(os::data_folder() / "mcp-auth.lock", cancel, Millis(40'000)));
  Json file = TRY(read_store());
  const Json before = noted(at(file["servers"], url));
  Json entry = before;
  const Result<> changed = change(entry);
  if (entry != before) {
    entry.empty() ? (void)file["servers"].erase(url) : (void)(file["servers"][url] = entry);
    TRY(os::replace_file(store_path(), dump(file, 2) + '\n'));
  }
  TRY(Result<>(changed));
  return noted(entry);
}

}  // namespace adze::mcp::oauth
