#include "hosts/batch/plan.hpp"

#include <re2/re2.h>
#include <set>

#include "base/bytes.hpp"
#include "base/text.hpp"
#include "base/toml.hpp"
#include "core/effects.hpp"
#include "os/environment.hpp"
#include "workspace/text_file.hpp"

namespace adze::batch {
namespace {

constexpr std::size_t max_plan_bytes = std::size_t{32} << 20;

// What is wrong, and at which key of the table that was looked at.
struct Flaw {
  std::string key;
  std::string why;
};

bool is_words(const Json& value) { return !trim(text_of(value)).empty() && !text_of(value).contains('\0'); }
bool is_amount(const Json& value) { return value.is_number() && value > 0 && value <= 1'000'000'000; }
bool is_count(const Json& value) { return value.is_number_integer() && is_amount(value); }

bool is_id(const Json& value) {
  static const RE2 form("[A-Za-z0-9][A-Za-z0-9._-]{0,199}");
  return RE2::FullMatch(text_of(value), form) && value != "report.html";
}

// Else git would take it for an option, or for an order to store what it fetches.
bool is_ref(const Json& value) {
  return is_words(value) && !text_of(value).contains(':') && !contains("-+", text_of(value).substr(0, 1));
}

// A version such as 3.10 would lose its last digit as a number.
bool are_vars(const Json& value) {
  static const RE2 form("[A-Za-z_][A-Za-z0-9_-]*");
  return value.is_object() && std::ranges::all_of(members_of(value), [](const auto& var) {
           return RE2::FullMatch(var.first, form) && var.second.is_primitive() && !var.second.is_null() &&
                  !var.second.is_number_float() && !text_of(var.second).contains('\0');
         });
}

struct PlanKey {
  std::string_view name;
  bool (*fits)(const Json&);
  std::string_view wanted;
};

constexpr auto is_command = [](const Json& value) { return value.is_string() && !text_of(value).contains('\0'); };
constexpr auto plan_keys = std::to_array<PlanKey>({
    {"id", is_id, "up to 200 letters, digits, `.`, `_` and `-` that start with a letter or digit, and not report.html"},
    {"repo", [](const Json& value) { return is_words(value) && !text_of(value).starts_with('-'); },
     "a folder or a URL"},
    {"ref", is_ref, "a branch, a tag or a commit"},
    {"prompt", is_words, "a text"},
    {"vars", are_vars, "a table of quoted texts and whole numbers, with names of letters, digits, `_` and `-`"},
    {"setup", is_command, "a command"},
    {"check", is_command, "a command"},
    {"verify", is_command, "a command"},
    {"attempts", is_count, "a whole number above 0"},
    {"mode", [](const Json& value) { return mode_named(text_of(value)).has_value(); },
     "normal, plan, orchestrate, auto or yolo"},
    {"allow_hosts", [](const Json& value) { return value.is_array() && std::ranges::all_of(value, is_words); },
     "a list of hosts"},
    {"model", is_words, "a model's name"},
    {"max_steps", is_count, "a whole number above 0"},
    {"max_cost", is_amount, "a number above 0"},
    {"max_seconds", is_amount, "a number above 0"},
});

std::optional<Flaw> flaw_in(const Json& table) {
  for (const auto& [name, value] : members_of(table)) {
    const auto* key = std::ranges::find(plan_keys, name, &PlanKey::name);
    if (key == plan_keys.end()) {
      std::vector<std::string> names = {"item"};
      for (const PlanKey& known : plan_keys) names.emplace_back(known.name);
      return Flaw{name, fmt::format("There is no key `{}`.{}", excerpt(name, 60), hint_at_nearest(name, names))};
    }
    if (!key->fits(value))
      return Flaw{name, fmt::format("`{}` takes {}, not {}.", name, key->wanted, excerpt(dump(value), 80))};
  }
  return std::nullopt;
}

// A value is never searched for further names. With spaces, as in other templates, an unknown name is plain text.
std::expected<std::string, Flaw> filled(std::string_view prompt, const Json& vars) {
  static const RE2 gap(R"(\{\{( *)([A-Za-z_][A-Za-z0-9_-]*) *\}\})");
  std::string text;
  for (std::array<re2::StringPiece, 3> found; gap.Match(prompt, 0, prompt.size(), RE2::UNANCHORED, found.data(), 3);) {
    const std::string name(found[2]);
    if (!vars.contains(name) && found[1].empty())
      return std::unexpected(Flaw{"vars", fmt::format("`vars` has no `{}`, which the prompt needs.", name)});
    const auto start = static_cast<std::size_t>(found[0].data() - prompt.data());
    text.append(prompt.substr(0, start)).append(vars.contains(name) ? text_at(vars, name) : std::string(found[0]));
    prompt.remove_prefix(start + found[0].size());
  }
  return text.append(prompt);
}

// As git tells them apart: a URL has a colon before its first slash.
std::string located(const std::string& repo, const Path& folder) {
  return repo.find(':') < repo.find('/') ? repo : (folder / os::expand_home(repo)).native();
}

std::expected<Item, Flaw> item_from(const Json& own, const Json& defaults, const Path& folder) {
  if (auto flaw = flaw_in(own)) return std::unexpected(std::move(*flaw));
  Item item{text_at(own, "id"), defaults};
  item.keys.merge_patch(own);
  for (const auto& [name, value] : members_of(defaults)) {
    if (!own.contains(name)) item.inherited.push_back(name);
  }
  for (const char* needed : {"id", "repo", "prompt"}) {
    if (!item.keys.contains(needed)) return std::unexpected(Flaw{"", fmt::format("This item has no `{}`.", needed)});
  }
  item.definition = content_hash(dump(item.keys));
  for (Json& value : item.keys["vars"]) value = value.is_string() ? text_of(value) : dump(value);
  auto prompt = filled(text_at(item.keys, "prompt"), at(item.keys, "vars"));
  if (!prompt) return std::unexpected(prompt.error());
  if (trim(*prompt).empty()) return std::unexpected(Flaw{"vars", "The prompt is empty once it is filled in."});
  item.keys["prompt"] = std::move(*prompt);
  item.keys["repo"] = located(text_at(item.keys, "repo"), folder);
  return item;
}

}  // namespace

Result<std::vector<Item>> read_plan(const Path& file) {
  const auto bytes = os::read_file(file, max_plan_bytes);
  if (!bytes) return fail(Code::invalid_arguments, "{}", bytes.error().message);
  const std::string text = plain_text(decode_text(*bytes).text);
  auto defaults = parse_toml(text);
  if (!defaults) return fail(Code::invalid_arguments, "{}, {}", file.native(), defaults.error().message);
  const auto refuse = [&](const std::string& table, const Flaw& flaw) {
    return fail(Code::invalid_arguments, "{}, line {}: {}", file.native(), toml_line(text, table, flaw.key), flaw.why);
  };
  const Json tables = std::move((*defaults)["item"]);
  defaults->erase("item");
  if (const auto flaw = flaw_in(*defaults)) return refuse("", *flaw);
  if (defaults->contains("id")) return refuse("", {"id", "`id` belongs under an [[item]]."});
  if (list_of(tables).empty()) return refuse("", {"item", "A batch needs at least one [[item]]."});

  const Path folder = std::filesystem::absolute(file).parent_path();
  std::vector<Item> items;
  std::set<std::string> ids;
  for (const Json& table : tables) {
    auto item = item_from(table.is_object() ? table : Json::object(), *defaults, folder);
    if (item && !ids.insert(item->id).second)
      item = std::unexpected(Flaw{"id", fmt::format("An earlier item has the id `{}` too.", item->id)});
    if (!item) return refuse(fmt::format("item[{}]", items.size()), item.error());
    items.push_back(std::move(*item));
  }
  return items;
}

std::string variable_name(std::string_view name) {
  std::string upper = "ADZE_VAR_";
  for (const unsigned char each : name) upper += each == '-' ? '_' : static_cast<char>(std::toupper(each));
  return upper;
}

}  // namespace adze::batch
