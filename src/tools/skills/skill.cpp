// The `skill` tool.
#include "base/text.hpp"
#include "core/context.hpp"
#include "os/listing.hpp"
#include "tools/skills/library.hpp"
#include "workspace/text_file.hpp"

namespace adze::skills {
namespace {

constexpr std::size_t max_resource_bytes = std::size_t{8} << 20;
constexpr std::size_t page_bytes = std::size_t{50} << 10;

Result<const Skill*> usable_skill(const Library& library, std::string_view name) {
  const Skill* skill = library.find(name);
  if (skill != nullptr && skill->enabled) return skill;
  if (skill != nullptr) return fail(Code::not_found, "The skill {} is off: skills.disabled names it.", skill->name);
  std::vector<std::string> names;
  for (const Skill& known : library.all()) {
    if (known.enabled && known.for_model) names.push_back(known.name);
  }
  const std::string shown = excerpt(name, 80);
  return fail(Code::not_found, "There is no skill `{}`.{}", shown,
              names.empty() ? "" : fmt::format(" The nearest is `{}`.", nearest(shown, names)));
}

// The skill's folder stands in for the workspace, so the same rules for links and credentials hold.
Result<std::string> read_resource(const Skill& skill, const std::string& resource, const Protection& protection) {
  Workspace folder = TRY(Workspace::open(skill.file.parent_path()));
  folder.set_protection(protection);
  const std::string shown = excerpt(resource, 200);
  const auto path = folder.resolve(resource, Access::read);
  if (!path && path.error().code == Code::outside_workspace) {
    return fail(Code::outside_workspace, "{} is not inside the skill's folder. Give a path relative to that.", shown);
  }
  const auto file = folder.folder().open_to_read(TRY(Result<ResolvedPath>(path)).beneath);
  if (!file) return fail(file.error().code, "Cannot open {}. The skill itself lists its files.", shown);
  if (TRY(os::stamp_entry(file->get(), "")).kind() != os::Listed::Kind::file) {
    return fail(Code::not_text, "{} is not a file. The skill itself lists its files.", shown);
  }
  const auto bytes = os::read_all(file->get(), max_resource_bytes);
  if (!bytes) return fail(bytes.error().code, "Cannot read {}. {}.", shown, bytes.error().message);
  const TextFile content = decode_text(*bytes);
  if (content.is_binary()) {
    return fail(Code::not_text, "{} is not text. A command can use it at {}.", shown, path->absolute().native());
  }
  return plain_text(content.text);
}

Result<ToolResult> load_skill(const Library& library, const Protection& protection, const Json& arguments) {
  const Skill& skill = *TRY(usable_skill(library, text_at(arguments, "name")));
  const std::string& resource = text_at(arguments, "resource");
  if ((resource.empty() && !skill.for_model) || skill.is_command) {
    return fail(Code::denied, "Only the user can start this skill, with /{}.", skill.name);
  }
  const std::string whole =
      resource.empty() ? introduced(skill, TRY(body_of(skill))) : TRY(read_resource(skill, resource, protection));
  const std::size_t start = head_of(whole, static_cast<std::size_t>(integer_at(arguments, "offset"))).size();
  if (start > 0 && start == whole.size()) {
    return fail(Code::invalid_arguments, "`offset` is past the end: there are {} bytes.", whole.size());
  }
  ToolResult result{.text = std::string(head_of(std::string_view(whole).substr(start), page_bytes)),
                    .data = {{"name", skill.name}, {"folder", to_utf8(skill.file.parent_path())}}};
  if (resource.empty() && start == 0) result.topic = std::string(skill_topic) + skill.name;
  if (const std::size_t end = start + result.text.size(); end < whole.size()) {
    result.text += fmt::format("\n[{} more. Go on with offset {}.]", byte_size(whole.size() - end), end);
    result.data["nextOffset"] = end;
  }
  return result;
}

}  // namespace

Tool skill_tool(std::function<Library()> library, Protection protection) {
  return {.name = "skill",
          .summary = "read a skill's files",
          .description = "Load a skill, or a resource: a file in its folder.",
          .params = {{.name = "name", .required = true},
                     {.name = "resource"},
                     {.name = "offset", .type = Type::integer, .min = 0}},
          .tier = Tier::read,
          .lane = Lane::reads,
          .pages_itself = true,
          .prepare = [library = std::move(library), protection = std::move(protection)](
                         const Json& arguments, CallContext&) -> Result<Prepared> {
            // A rule about files holds for those of a skill too.
            Effects effects{.tier = Tier::read, .plan_safe = true};
            const Library skills = library();
            if (const Skill* skill = skills.find(text_at(arguments, "name"))) {
              const std::string& resource = text_at(arguments, "resource");
              const Path file = resource.empty() ? skill->file : skill->file.parent_path() / resource;
              effects.also_reads = {file, real_path(file)};
            }
            return Prepared{.effects = std::move(effects),
                            .subject = excerpt(text_at(arguments, "name") + " " + text_at(arguments, "resource"), 200),
                            .run = [=](CallContext&) { return load_skill(skills, protection, arguments); }};
          }};
}

}  // namespace adze::skills
