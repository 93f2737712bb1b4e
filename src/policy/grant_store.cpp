#include "policy/grant_store.hpp"

#include "base/bytes.hpp"
#include "base/json.hpp"
#include "base/text.hpp"
#include "os/environment.hpp"
#include "workspace/walk/repository.hpp"
#include "workspace/workspace.hpp"

namespace adze {
namespace {

constexpr int grants_version = 1;
constexpr std::size_t max_grants_bytes = std::size_t{1} << 20;

Path grants_file(const Path& owner) { return os::data_folder() / "grants" / (content_hash(owner.native()) + ".json"); }

Result<std::vector<Rule>> load_grants(const Path& owner) {
  const Path file = grants_file(owner);
  std::vector<Rule> rules;
  const auto content = os::read_regular_file(file, max_grants_bytes);
  if (!content && content.error().code == Code::not_found) return rules;
  const Json stored = parse_json(without_mark(TRY(content))).value_or(Json());
  if (integer_at(stored, "version") > grants_version) {
    return fail(Code::unavailable, "The grants in {} are from a later adze. Update this one.", file.native());
  }
  // The name is a fast hash, which another folder could be made to share.
  if (!at(stored, "allow").is_array() || text_at(stored, "workspace") != to_utf8(owner.native())) {
    return fail(Code::failed, "The grants in {} are damaged. Mend or delete the file.", file.native());
  }
  for (const Json& text : list_at(stored, "allow")) {
    auto rule = Rule::parse(text_of(text));
    if (!rule) return fail(Code::failed, "{}: {}", file.native(), rule.error().message);
    rules.push_back(std::move(*rule));
  }
  return rules;
}

Result<> change_grants(const Path& owner, const Rule& rule, bool granted) {
  const Path file = grants_file(owner);
  TRY(os::make_private_folders(file.parent_path()));
  const os::Fd lock = TRY(os::lock_file(file.parent_path() / "lock"));
  std::vector<Rule> rules = TRY(load_grants(owner));
  const bool was_granted = std::erase(rules, rule) > 0;
  if (!granted && !was_granted) return fail(Code::not_found, "This workspace has no grant `{}`.", rule.text());
  if (granted) rules.push_back(rule);

  Json stored = {{"version", grants_version}, {"workspace", to_utf8(owner.native())}, {"allow", Json::array()}};
  for (const Rule& kept : rules) stored["allow"].push_back(kept.text());
  const std::string content = dump(stored, 2) + "\n";
  if (content.size() > max_grants_bytes) {
    return fail(Code::too_large, "The grants in {} would pass {}.", file.native(), byte_size(max_grants_bytes));
  }
  return os::replace_file(file, content);
}

}  // namespace

GrantStore::GrantStore(const Path& workspace) : owners_{repository_of(project_root(workspace))} {
  if (owners_.front() != workspace) owners_.push_back(workspace);
}

Path GrantStore::file() const { return grants_file(owners_.front()); }

Result<std::vector<Rule>> GrantStore::load() const {
  std::vector<Rule> all;
  for (const Path& owner : owners_) {
    std::vector<Rule> rules = TRY(load_grants(owner));
    for (Rule& rule : rules) {
      if (std::ranges::count(all, rule) == 0) all.push_back(std::move(rule));
    }
  }
  return all;
}

Result<> GrantStore::add(const Rule& rule) const { return change_grants(owners_.front(), rule, true); }

Result<> GrantStore::remove(const Rule& rule) const {
  Result<> outcome = change_grants(owners_.front(), rule, false);
  if (owners_.size() > 1 && change_grants(owners_.back(), rule, false)) return {};
  return outcome;
}

}  // namespace adze
