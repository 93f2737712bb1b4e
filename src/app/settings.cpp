#include "app/settings.hpp"

#include <algorithm>
#include <cmath>

#include "app/setting_table.hpp"
#include "base/text.hpp"
#include "base/toml.hpp"
#include "os/environment.hpp"
#include "providers/facts.hpp"
#include "providers/rows.hpp"
#include "workspace/workspace.hpp"

namespace adze {
namespace {

// As good as no limit, and no arithmetic with it overflows.
constexpr int largest_count = 1'000'000'000;

// The row of this key, or of the free-form table that it lies in.
const SettingRow* row_for(std::string_view key) {
  for (const SettingRow& row : setting_table()) {
    if (row.key == key) return &row;
    if (row.kind == SettingRow::Kind::table && key.starts_with(row.key) && key[row.key.size()] == '.') return &row;
  }
  return nullptr;
}

// Gives the value in its plain form, or in words what it should have been.
std::expected<Json, std::string> checked_value(const SettingRow& row, const Json& value) {
  using enum SettingRow::Kind;
  const auto unless = [&](bool fits, const char* wanted) {
    return fits ? std::expected<Json, std::string>(value) : std::unexpected<std::string>(wanted);
  };
  const auto list_of_all = [&](auto test) { return value.is_array() && std::ranges::all_of(list_of(value), test); };
  switch (row.kind) {
    case flag: return unless(value.is_boolean(), "true or false");
    case whole:
      if (value.is_number_integer() && value > largest_count) return Json(largest_count);
      return unless(value.is_number_integer() && value >= 0, "a whole number from 0 up");
    case count:
      if (value.is_number_integer() && value > largest_count) return Json(largest_count);
      return unless(value.is_number_integer() && value > 0, "a whole number above 0");
    case amount:
      return unless(value.is_number() && value > 0 && std::isfinite(value.get<double>()), "a number above 0");
    case quantity:
      return unless(value.is_number() && value >= 0 && std::isfinite(value.get<double>()), "a number from 0 up");
    case table: return unless(value.is_object(), "a table");
    case tables:
      return unless(list_of_all([](const Json& item) { return item.is_object(); }),
                    "a list of tables, each under a [[header]]");
    case texts:
      if (value.is_string()) return Json::array({value});
      return unless(list_of_all([](const Json& item) { return item.is_string(); }), "a list of strings");
    case text: break;
  }
  if (row.choices.empty()) return unless(value.is_string(), "a string");
  const std::string lower = ascii_lower(text_of(value));
  if (std::ranges::count(split(row.choices, '|'), lower) > 0) return Json(lower);
  return std::unexpected("one of " + replace_all(row.choices, "|", ", "));
}

std::string nearest_setting(std::string_view key) {
  std::vector<std::string> keys;
  for (const SettingRow& row : setting_table()) {
    // Most often the key is right and its table is missing or wrong.
    const auto last_part = [](std::string_view dotted) { return dotted.substr(dotted.rfind('.') + 1); };
    if (!key.contains('.') && (last_part(row.key) == key || row.key == fmt::format("{}.name", key)))
      return std::string(row.key);
    keys.emplace_back(row.key);
  }
  return nearest(key, keys);
}

// Takes the keys that nothing reads out of each hook or model, and gives a warning for each.
std::vector<std::string> drop_unknown_members(std::string_view setting, Json& tables) {
  std::vector<std::string> known;
  if (setting == "hooks") known = {"event", "matcher", "command", "timeout_seconds"};
  if (setting == "models") known = model_fact_names();
  if (setting == "providers") known = provider_key_names();
  std::vector<std::string> warnings;
  if (known.empty()) return warnings;
  for (Json& table : tables) {
    if (!table.is_object()) continue;
    auto& members = table.get_ref<Json::object_t&>();
    const auto is_unknown = [&](const auto& member) { return std::ranges::count(known, member.first) == 0; };
    for (const auto& member : members) {
      if (!is_unknown(member)) continue;
      warnings.push_back(fmt::format("there is no key `{}` in `{}`. The nearest is `{}`.", excerpt(member.first, 80),
                                     setting, nearest(member.first, known)));
    }
    std::erase_if(members, is_unknown);
  }
  return warnings;
}

}  // namespace

Result<Overrides::value_type> parse_override(std::string_view text) {
  const std::size_t equals = text.find('=');
  const std::string key(trim(text.substr(0, equals)));
  if (equals == std::string_view::npos || key.empty()) {
    return fail(Code::invalid_arguments, "-c takes KEY=VALUE, not `{}`.", excerpt(text, 80));
  }
  const std::string_view plain = text.substr(equals + 1);
  const Json value = at(parse_toml(fmt::format("value = {}", plain)).value_or(Json()), "value");
  const SettingRow* row = row_for(key);
  const bool wants_text = row != nullptr && row->kind == SettingRow::Kind::text;
  return std::pair(key, value.is_null() || (wants_text && !value.is_string()) ? Json(plain) : value);
}

Result<Settings> Settings::defaults() {
  Settings settings;
  for (const SettingRow& row : setting_table()) {
    settings.values_.emplace(row.key, row.fallback.empty() ? Json() : TRY(parse_json(row.fallback)));
  }
  return settings;
}

Result<> Settings::add_project(const Path& workspace) {
  project_ = TRY(read_project_files(workspace));
  for (const auto& [path, content] : project_.contents) {
    if (path.extension() == ".toml")
      TRY(add_file(path, content, project_.trusted ? Layer::project : Layer::untrusted_project));
  }
  return {};
}

Result<Settings> Settings::of_folder(const Path& folder, bool with_compat) {
  Settings settings = TRY(defaults());
  TRY(settings.add_project(folder));
  for (const Path& file : with_compat ? compat::settings_files(folder, false) : std::vector<Path>()) {
    compat::add_settings_file(settings.brought_, file, project_root(folder));
  }
  return settings;
}

Result<Settings> Settings::load(const Path& workspace, const Overrides& overrides) {
  Settings settings = TRY(defaults());
  settings.bare_ = std::ranges::count(overrides, bare_key, &Overrides::value_type::first) > 0;
  if (settings.bare_) {
    settings.project_.workspace = workspace;
    settings.values_["memory.enabled"] = settings.values_["compat.enabled"] = false;
  } else {
    const auto content = os::read_regular_file(user_settings_path(), max_settings_bytes);
    if (!content && content.error().code != Code::not_found)
      return fail(Code::invalid_arguments, "{}", content.error().message);
    if (content) TRY(settings.add_file(user_settings_path(), *content, Layer::user));
    TRY(settings.add_project(workspace));
  }
  if (!settings.untrusted_keys_.empty()) {
    settings.warnings_.push_back(
        fmt::format("This project's settings are not trusted, so these were skipped: {}. "
                    "Read .adze/config.toml, then run `adze trust`.",
                    join(settings.untrusted_keys_, ", ")));
  }

  for (const auto& [name, key] : {std::pair("ADZE_PROVIDER", "model.provider"), std::pair("ADZE_MODEL", "model.name"),
                                  std::pair("ADZE_BASE_URL", "model.base_url")}) {
    // A file of variables that was saved with CRLF leaves a CR on each.
    const std::string value(trim(os::variable(name).value_or("")));
    if (!value.empty()) TRY(settings.add(key, value, "The environment", Layer::user));
  }
  for (const auto& [key, value] : overrides) {
    if (key != bare_key) TRY(settings.add(key, value, "The command line", Layer::user));
  }

  compat::Brought& brought = settings.brought_;
  for (const Path& file :
       settings.flag("compat.enabled") ? compat::settings_files(workspace, true) : std::vector<Path>()) {
    compat::add_settings_file(brought, file, project_root(workspace));
  }
  for (const std::string& folder : settings.texts("plugins.dirs"))
    TRY(compat::add_plugin(brought, real_path(workspace / os::expand_home(folder))));
  settings.warnings_.insert(settings.warnings_.end(), brought.warnings.begin(), brought.warnings.end());
  return settings;
}

bool Settings::is_from_command_line(const std::string& key) const {
  return sources_.contains(key) && sources_.at(key) == "The command line";
}

Result<> Settings::add_file(const Path& path, std::string_view content, Layer layer) {
  const auto table = parse_toml(content);
  if (!table) return fail(Code::invalid_arguments, "{}: {}", path.native(), table.error().message);
  for (const auto& [key, value] : members_of(*table)) TRY(add(key, value, path, layer));
  return {};
}

Result<> Settings::add(const std::string& key, const Json& value, const std::string& source, Layer layer) {
  const SettingRow* row = row_for(key);
  if (row == nullptr) {
    for (const auto& [name, inner] : members_of(value)) TRY(add(fmt::format("{}.{}", key, name), inner, source, layer));
    if (value.is_object()) return {};
    if (key.starts_with("extensions.")) {
      warnings_.push_back(
          fmt::format("{}: `{}` has no effect. Only compaction, truncation, retry and repetition can be switched.",
                      source, excerpt(key, 80)));
      return {};
    }
    warnings_.push_back(fmt::format("{}: there is no setting `{}`. The nearest is `{}`.", source, excerpt(key, 80),
                                    nearest_setting(key)));
    return {};
  }
  if (layer != Layer::user && row->from == SettingRow::From::user_only) {
    warnings_.push_back(
        fmt::format("{}: `{}` counts only in your own settings, {}.", source, key, user_settings_path().native()));
    return {};
  }
  if (layer == Layer::untrusted_project && row->from != SettingRow::From::any_project) {
    untrusted_keys_.push_back(key);
    return {};
  }

  Json given = value;
  if (key != row->key) {  // a key inside a free-form table, whose names may need TOML's quotes
    given = at(parse_toml(fmt::format("value{} = 0", key.substr(row->key.size()))).value_or(Json()), "value");
    Json* inner = &given;
    while (inner->is_object() && !inner->empty()) inner = &inner->front();
    if (!given.is_null()) *inner = value;
  }
  auto checked = checked_value(*row, given);
  if (!checked) {
    return fail(Code::invalid_arguments, "{}: `{}` must be {}, not {}.", source, key, checked.error(),
                excerpt(dump(value), 80));
  }
  for (const std::string& warning : drop_unknown_members(row->key, *checked))
    warnings_.push_back(fmt::format("{}: {}", source, warning));
  // A `!` pattern would lift what the user protects.
  if (key == "files.protect" && layer != Layer::user) {
    std::erase_if(checked->get_ref<Json::array_t&>(), [](const Json& pattern) {
      return text_of(pattern).starts_with('!') || text_of(pattern).contains('\n');
    });
  }
  if (key == "model.provider") leave_provider(ascii_lower(text_of(*checked)), source);
  const bool leaves_media =
      key.starts_with("media.") && key.ends_with(".provider") && !get(key).is_null() && get(key) != *checked;
  const bool leaves_search =
      key == "web.search.provider" && *checked != (get(key).is_null() ? Json("searxng") : get(key));
  if (leaves_media || leaves_search) {
    // As for models: what was set for the provider of an earlier layer stays with it.
    for (const char* name : {"base_url", "model", "female_voice", "male_voice"}) {
      const std::string other = key.substr(0, key.rfind('.') + 1) + name;
      if (values_.contains(other) && sources_[other] != source) values_[other] = nullptr;
    }
  }
  sources_[key] = source;
  Json& current = values_.find(row->key)->second;
  if (current.is_array()) {
    for (const Json& item : list_of(*checked)) current.push_back(item);
  } else if (current.is_object()) {
    current.merge_patch(*checked);
  } else {
    current = *checked;
  }
  return {};
}

// When a later layer names another provider, the earlier one's address and model do not carry over. Above all, the new
// provider's key must not go to the old one's address.
void Settings::leave_provider(const std::string& provider, const std::string& source) {
  std::string old = ascii_lower(text("model.provider"));
  const std::string& url_source = sources_["model.base_url"];
  const bool implied = old.empty() && url_source.starts_with('/') && url_source != source;
  if (implied) old = "compatible";
  if (old.empty() || old == provider) return;
  const std::string old_source = implied ? url_source : sources_["model.provider"];
  for (const char* key : {"model.base_url", "model.name", "model.review"}) {
    const std::string& from = sources_[key];
    if (from != source && (from == old_source || from.starts_with('/'))) values_[key] = nullptr;
  }
}

const Json& Settings::get(std::string_view key) const { return values_.at(std::string(key)); }

std::optional<double> Settings::number(std::string_view key) const {
  const Json& value = get(key);
  return value.is_number() ? std::optional(value.get<double>()) : std::nullopt;
}

Path user_settings_path() { return os::config_folder() / "config.toml"; }

Result<> save_setting(const Path& file, std::string_view key, const Json& value) {
  const os::Fd lock = TRY(os::lock_file(os::data_folder() / "settings.lock"));
  const auto content = os::read_regular_file(file, max_settings_bytes);
  if (!content && content.error().code != Code::not_found) return std::unexpected(content.error());
  const auto changed = with_toml_value(content.value_or(""), key, value);
  if (!changed) return fail(changed.error().code, "{}: {}", file.native(), changed.error().message);
  return os::replace_file(file, *changed);
}

}  // namespace adze
