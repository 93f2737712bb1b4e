#include "extensions/instructions.hpp"

#include "base/bytes.hpp"
#include "base/text.hpp"
#include "os/environment.hpp"
#include "workspace/front_matter.hpp"
#include "workspace/setup_files.hpp"
#include "workspace/walk/ignore_file.hpp"

namespace adze {
namespace {

constexpr int deepest_import = 4;

// Any letter case will do, as on the systems where many of these files are written.
std::optional<Path> named_in(std::span<const Path> entries, const Path& wanted) {
  if (std::ranges::binary_search(entries, wanted)) return wanted;
  const std::string name = ascii_lower(wanted.filename().native());
  const auto found =
      std::ranges::find(entries, name, [](const Path& path) { return ascii_lower(path.filename().native()); });
  return found == entries.end() ? std::nullopt : std::optional(*found);
}

// `*.{c,h}` becomes a line for each ending, since gitignore's syntax has no braces.
void add_glob_lines(const std::string& glob, std::string& lines, int& room) {
  const std::size_t close = glob.find('}');
  const std::size_t open = close == std::string::npos ? close : glob.rfind('{', close);
  if (--room < 0) return;
  if (open == std::string::npos) {
    lines += glob.substr(glob.starts_with("./") ? 1 : 0) + '\n';
    return;
  }
  for (const std::string_view choice : split(std::string_view(glob).substr(open + 1, close - open - 1), ',')) {
    add_glob_lines(fmt::format("{}{}{}", glob.substr(0, open), trim(choice), glob.substr(close + 1)), lines, room);
  }
}

bool is_among_paths(const IgnoreFile& paths, Path path) {
  for (bool folder = false; !path.empty() && *path.begin() != ".."; path = path.parent_path(), folder = true) {
    if (const auto verdict = paths.ignores(path.native(), folder)) return *verdict;
  }
  return false;
}

}  // namespace

void Instructions::add_file(const Path& file, const Workspace* within, int depth, std::string& text) {
  auto content = read_setup_file(file, within);
  if (content && depth > 0 && content->size() > import_room_) {
    content = fail(Code::too_large, "All imports together may have {}.", byte_size(max_setup_bytes));
  }
  if (!content)
    return warn_(fmt::format("The instructions in {} were skipped. {}", file.native(), content.error().message));
  // A rule's front matter is for adze. Elsewhere it may as well be text between two lines.
  const bool is_rule = file.native().contains("/rules/");
  const std::size_t start = is_rule ? FrontMatter::of(*content).value_or(FrontMatter()).body_offset() : 0;
  const std::string_view body = trim(std::string_view(*content).substr(start));
  if (body.empty() || !given_.insert(content_hash(body)).second) return;
  if (depth > 0) import_room_ -= content->size();

  const Path plain = file.lexically_normal();
  const std::string name =
      within != nullptr ? within->name_of(plain.lexically_relative(within->root()).native()) : plain.native();
  loaded_.push_back(to_utf8(name));
  text += fmt::format("{}# Instructions from {}\n\n{}", text.empty() ? "" : "\n\n",
                      within != nullptr || depth > 0 ? loaded_.back() : "the user's settings", body);
  if (depth == deepest_import) return;
  for (const std::string& import : imports_in(body)) {
    const Path other = real_path(file).parent_path() / os::expand_home(import);
    if (os::exists(other) && !os::is_folder(other)) add_file(other, within, depth + 1, text);
  }
}

void Instructions::add_rules(const Path& folder, const Workspace* within, std::string& text) {
  for (const InstructionPlaces::RuleFolder& kind : places_.rule_folders) {
    if (within == nullptr && !kind.at_home_too) continue;
    for (const Path& file : find_setup_files(folder / kind.folder, kind.extension)) {
      const std::string content = read_setup_file(file, within).value_or("");  // add_file tells of a failure
      const FrontMatter front = FrontMatter::of(content).value_or(FrontMatter());
      std::string lines;
      int room = 1000;
      for (const std::string& glob : front.list(kind.paths_key)) add_glob_lines(glob, lines, room);
      if (kind.always_key.empty() ? lines.empty() : front.flag(kind.always_key, false)) {
        add_file(file, within, 0, text);
      } else if (!lines.empty()) {
        waiting_.push_back(
            {file, within, within != nullptr ? folder : project_.root(), std::make_shared<const IgnoreFile>(lines)});
      }
    }
  }
}

void Instructions::add_folder(const Path& folder, const Workspace& within, std::string& text) {
  if (places_.in_each_folder.empty()) return;
  const std::vector<Path> entries = os::list_folder(folder);
  for (const std::vector<std::string>& names : places_.in_each_folder) {
    for (const std::string& name : names) {
      const Path wanted = folder / name;
      const auto file =
          name.contains('/') ? named_in(os::list_folder(wanted.parent_path()), wanted) : named_in(entries, wanted);
      if (!file) continue;
      add_file(*file, &within, 0, text);
      break;
    }
  }
  add_rules(folder, &within, text);
}

const std::string& Instructions::load_standing() {
  if (standing_) return *standing_;
  std::string text;
  import_room_ = max_setup_bytes;
  for (const Path& wanted : places_.users_own) {
    const auto file = named_in(os::list_folder(wanted.parent_path()), wanted);
    if (!file) continue;
    add_file(*file, nullptr, 0, text);
    break;
  }
  add_rules(os::home_folder(), nullptr, text);
  Path folder = project_.root();
  add_folder(folder, project_, text);
  for (const Path& part : folders_.main().root().lexically_relative(folder)) {
    if (part != ".") add_folder(folder /= part, project_, text);
  }
  return standing_.emplace(std::move(text));
}

std::string Instructions::standing() {
  const Lock lock(mutex_);
  return load_standing();
}

std::vector<std::string> Instructions::loaded() {
  const Lock lock(mutex_);
  load_standing();
  return loaded_;
}

void Instructions::offer(const std::string& key, const std::function<void(std::string&)>& load,
                         const CallContext& context, ToolResult& result) {
  // Also when it was given before a resume, since a folder may hold rules that still wait.
  const auto [known, is_new] = offered_.try_emplace(key);
  if (is_new) load(known->second);
  const std::string& text = known->second;
  if (!context.transcript().state(key).is_null()) return;
  if (!text.empty() && context.context_window() == 0) {
    result.text += "\n\n" + text;  // another program's model reads nothing but results
  } else if (!text.empty()) {
    // Not through the inbox, which is lost when the run ends before its next step.
    context.transcript().add({.role = Role::notice, .text = text, .topic = key});
  }
  context.transcript().set_state(key, true);
}

void Instructions::after_call(const CallView& view, ToolResult& result) {
  std::vector<std::string> names = view.effects.reads;
  names.insert(names.end(), view.effects.writes.begin(), view.effects.writes.end());
  // A command touches the added folders that it names.
  const std::size_t of_tools = names.size();
  if (!folders_.added().empty()) {
    for (const auto* more : {&view.effects.also_reads, &view.effects.also_writes})
      names.insert(names.end(), more->begin(), more->end());
  }
  if (!result.ok() || names.empty()) return;

  const Lock lock(mutex_);
  load_standing();
  for (std::size_t index = 0; index < names.size(); ++index) {
    const ResolvedPath path = folders_.locate(names[index]);
    const bool added = path.folder != &folders_.main();
    const auto offer_folder = [&](const ResolvedPath& folder) REQUIRES(mutex_) {
      const auto load = [&](std::string& text)
                            REQUIRES(mutex_) { add_folder(folder.absolute(), added ? *path.folder : project_, text); };
      offer("instructions:" + to_utf8(folder.name()), load, view.context, result);
    };
    if (added) offer_folder(path.folder->at(""));
    if (index >= of_tools) continue;
    for (std::size_t slash = path.beneath.find('/'); slash != std::string::npos;
         slash = path.beneath.find('/', slash + 1)) {
      offer_folder(path.folder->at(path.beneath.substr(0, slash)));
    }
    for (const WaitingRule& rule : waiting_) {
      if (!is_among_paths(*rule.paths, path.absolute().lexically_relative(rule.base))) continue;
      const auto load = [&](std::string& text) REQUIRES(mutex_) { add_file(rule.file, rule.within, 0, text); };
      offer("instructions:" + to_utf8(rule.file), load, view.context, result);
    }
  }
}

}  // namespace adze
