#include "tools/skills/library.hpp"

#include "base/text.hpp"
#include "os/environment.hpp"
#include "os/listing.hpp"
#include "workspace/front_matter.hpp"
#include "workspace/setup_files.hpp"
#include "workspace/text_file.hpp"

namespace adze::skills {
namespace {

constexpr std::size_t max_skill_bytes = std::size_t{1} << 20;
constexpr std::size_t max_name_bytes = 128;
constexpr std::size_t max_description_characters = 1024;
constexpr std::size_t max_folders = 2000;
constexpr int max_depth = 5;

bool is_passed_over(std::string_view name) {
  return name.starts_with('.') || name == "node_modules" || name == "__pycache__";
}

// Sorted, so that each start finds the same.
std::vector<os::Listed> entries_of(const Path& folder) {
  const auto fd = os::open_to_read(folder / "");
  auto entries = fd ? os::list_entries(fd->get()).value_or(std::vector<os::Listed>()) : std::vector<os::Listed>();
  std::ranges::sort(entries, {}, &os::Listed::name);
  return entries;
}

// A cloned repository must not send the user's other files to a model by linking to them.
Result<> check_link(const Path& file, const Path& project) {
  std::error_code error;
  if (project.empty() || !std::filesystem::is_symlink(file, error)) return {};
  const Path target = std::filesystem::canonical(file, error);
  if (error || ascii_lower(target.filename().native()) == "skill.md") return {};
  if (*target.lexically_relative(project).begin() != "..") return {};
  return fail(Code::outside_workspace, "It is a link to a file outside the project");
}

Result<std::string> read_skill(const Path& file) {
  auto bytes = os::read_regular_file(file, max_skill_bytes);
  if (!bytes) return fail(bytes.error().code, "{}", replace_all(bytes.error().message, file.native() + ": ", ""));
  if (is_utf16(encoding_of(*bytes))) bytes = decode_text(*bytes).text;
  if (bytes->contains('\0')) return fail(Code::not_text, "It is not text");
  return bytes;
}

// One word, so that it can be typed as a command.
std::string as_word(std::string_view name) { return replace_all(excerpt(name, max_name_bytes), " ", "-"); }

Result<Skill> skill_in(const Path& file, const Source& source) {
  if (!source.commands) TRY(check_link(file, source.project != nullptr ? source.project->root() : Path()));
  const std::string content =
      TRY(source.commands ? read_setup_file(file, source.project, max_skill_bytes) : read_skill(file));
  // A command may well start with a line of dashes.
  const FrontMatter front =
      source.commands ? FrontMatter::of(content).value_or(FrontMatter()) : TRY(FrontMatter::of(content));
  Skill skill{.description = front.text("description"),
              .file = file,
              .for_model = !source.commands && !front.flag("disable-model-invocation", false),
              .for_user = front.flag("user-invocable", true),
              .is_command = source.commands,
              .plugin = source.plugin,
              .of_project = source.project != nullptr,
              .argument_hint = front.text("argument-hint"),
              .model = front.text("model"),
              .allowed_tools = front.list("allowed-tools", ", ")};
  if (ascii_lower(front.text("context")) == "fork") skill.agent = front.text("agent");
  skill.has_hooks = front.has("hooks");
  if (source.commands) {
    skill.name = as_word(replace_all(file.lexically_relative(source.folder).replace_extension().native(), "/", ":"));
    skill.short_name = as_word(file.stem().native());
    const std::string_view body = trim(std::string_view(content).substr(front.body_offset()));
    const std::string_view first_line = body.substr(0, body.find('\n'));
    if (skill.description.empty())
      skill.description =
          excerpt(first_line.substr(std::min(first_line.find_first_not_of("# "), first_line.size())), 200);
  } else {
    if (!front.is_present())
      return fail(Code::failed, "It has no front matter: `name` and `description` between two `---` lines, at the top");
    if (skill.description.empty()) return fail(Code::failed, "Its front matter has no `description`");
    const std::string name = front.text("name");
    skill.name = as_word(name.empty() ? file.parent_path().filename().native() : name);
    skill.short_name = file.parent_path().filename();
  }
  if (!source.plugin_name.empty()) skill.name = fmt::format("{}:{}", as_word(source.plugin_name), skill.name);
  skill.description.resize(after_characters(skill.description, max_description_characters));
  return skill;
}

// The nearest first.
std::vector<std::string> other_files(const Skill& skill) {
  constexpr std::size_t most = 60;
  std::vector<std::string> files;
  std::vector<std::string> folders = {""};
  for (std::size_t i = 0; i < std::min(folders.size(), most); ++i) {
    for (const os::Listed& entry : entries_of(skill.file.parent_path() / folders[i])) {
      const std::string path = folders[i] + entry.name;
      if (is_passed_over(entry.name) || path == skill.file.filename()) continue;
      if (entry.kind == os::Listed::Kind::folder) {
        folders.push_back(path + "/");
      } else if (files.size() < most) {
        files.push_back(path);
      } else {
        files.emplace_back("and more");
        return files;
      }
    }
  }
  return files;
}

}  // namespace

Library::Library(std::span<const Source> sources, std::span<const std::string> disabled) {
  for (const Source& source : sources) {
    if (!source.commands) scan(source);
    for (const Path& file : source.commands ? find_setup_files(source.folder, ".md") : std::vector<Path>())
      add(file, source);
  }

  const auto folded_name = [](const Skill& skill) { return ascii_lower(skill.name); };
  std::ranges::stable_sort(skills_, {}, folded_name);
  skills_.erase(std::ranges::unique(skills_, {}, folded_name).begin(), skills_.end());
  for (const std::string& name : disabled) {
    if (const Skill* skill = find(name)) skills_[skill - skills_.data()].enabled = false;
  }
}

void Library::scan(const Source& source) {
  const Path& root = source.folder;
  std::vector<std::pair<Path, int>> folders = {{root, 0}};
  for (std::size_t i = 0; i < folders.size(); ++i) {
    if (i > max_folders) {
      warnings_.push_back(fmt::format("Only {} folders of {} were searched for skills.", max_folders, root.native()));
      return;
    }
    const auto [folder, depth] = folders[i];
    Path file = depth > 0 && os::exists(folder / "SKILL.md") ? folder / "SKILL.md" : Path();
    const std::vector<os::Listed> entries = file.empty() ? entries_of(folder) : std::vector<os::Listed>();
    for (const os::Listed& entry : entries) {
      if (depth > 0 && ascii_lower(entry.name) == "skill.md") file = folder / entry.name;
    }
    if (!file.empty()) {
      add(file, source);
      continue;
    }
    for (const os::Listed& entry : entries) {
      const bool may_be_folder = entry.kind == os::Listed::Kind::folder || entry.kind == os::Listed::Kind::link;
      if (may_be_folder && depth < max_depth && !is_passed_over(entry.name)) {
        folders.emplace_back(folder / entry.name, depth + 1);
      }
    }
  }
}

void Library::add(const Path& file, const Source& source) {
  const std::string_view kind = source.commands ? "command" : "skill";
  auto skill = skill_in(file, source);
  if (!skill) {
    const std::string& why = skill.error().message;
    warnings_.push_back(
        fmt::format("The {} {} was skipped. {}{}", kind, file.native(), why, why.ends_with('.') ? "" : "."));
    return;
  }
  if (skill->has_hooks) warnings_.push_back(fmt::format("The `hooks` of the {} {} are not run.", kind, file.native()));
  skills_.push_back(std::move(*skill));
}

const Skill* Library::find(std::string_view name) const {
  const std::string wanted = ascii_lower(replace_all(trim(name), " ", "-"));
  auto found = std::ranges::find(skills_, wanted, [](const Skill& skill) { return ascii_lower(skill.name); });
  if (found != skills_.end()) return &*found;
  const auto short_name = [](const Skill& skill) { return ascii_lower(skill.short_name); };
  found = std::ranges::find(skills_, wanted, short_name);
  const bool unique =
      found != skills_.end() && (!found->is_command || std::ranges::count(skills_, wanted, short_name) == 1);
  return unique ? &*found : nullptr;
}

std::string Library::catalogue() const {
  // It is sent with each request, so past this size the longest descriptions are shortened.
  constexpr std::size_t room = std::size_t{32} << 10;
  constexpr std::size_t shortest = 80;
  const std::string heading = "# Skills\n\nWhen a task fits one of these, load it with `skill` first, and follow it.";
  for (std::size_t each = 4 * max_description_characters;; each = each * 3 / 4) {
    std::string lines;
    for (const Skill& skill : skills_) {
      if (!skill.enabled || !skill.for_model) continue;
      const std::string_view shown = head_of(skill.description, each);
      lines.append("\n- ").append(skill.name).append(": ").append(shown);
      if (shown.size() < skill.description.size()) lines += "…";
    }
    if (lines.empty()) return "";
    if (lines.size() <= room) return heading + lines;
    if (each <= shortest) break;
  }
  // Then only names are left, as many as fit.
  std::string names;
  std::size_t left_out = 0;
  for (const Skill& skill : skills_) {
    if (!skill.enabled || !skill.for_model) continue;
    names.size() < room ? (void)names.append("\n- ").append(skill.name) : (void)++left_out;
  }
  return heading + names + (left_out == 0 ? "" : fmt::format("\n[and {} more, which load by name too]", left_out));
}

Result<std::string> body_of(const Skill& skill) {
  const auto content = read_skill(skill.file);
  if (!content) return fail(content.error().code, "Cannot load {}. {}.", skill.file.native(), content.error().message);
  const std::size_t start = FrontMatter::of(*content).value_or(FrontMatter()).body_offset();
  std::string body(trim(plain_text(std::string_view(*content).substr(start))));
  body = replace_all(body, "${CLAUDE_SKILL_DIR}", skill.file.parent_path().native());
  return to_utf8(skill.plugin.empty() ? body : replace_all(body, "${CLAUDE_PLUGIN_ROOT}", skill.plugin.native()));
}

std::string introduced(const Skill& skill, std::string_view body) {
  if (skill.is_command) return std::string(body);
  std::string text =
      fmt::format("The skill {}. Its paths are relative to {}.", skill.name, skill.file.parent_path().native());
  if (const auto files = other_files(skill); !files.empty()) {
    text += fmt::format(" `skill` with `resource` reads its files: {}.", join(files, ", "));
  }
  return to_utf8(fmt::format("{}\n\n{}", text, body));
}

}  // namespace adze::skills
