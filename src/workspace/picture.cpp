#include "workspace/picture.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "workspace/names.hpp"
#include "workspace/walk/repository.hpp"
#include "workspace/walk/walk.hpp"

namespace adze {
namespace {

constexpr std::size_t longest_pictured_name = 80;

std::string branch_in_words(const Path& root) {
  const auto branch = whole_head_branch(project_root(root));
  if (!branch) return "";
  if (branch->empty()) return ", git with a detached HEAD";
  return ", git branch " + excerpt(escaped_name(*branch), longest_pictured_name);
}

}  // namespace

std::string picture_of(const Workspace& workspace) {
  std::vector<std::string> names;
  const auto visit = [&](const WalkEntry& entry) {
    if (!workspace.is_hidden(entry.path)) names.push_back(escaped_name(entry.path) + (entry.is_folder() ? "/" : ""));
    return false;
  };
  const bool listed = walk(workspace, {.ignoring = Ignoring::at_a_glance, .parallel = false}, visit, {}).has_value();
  // Where not all fit, folders say the most about a project, and hidden files the least.
  std::ranges::sort(
      names, {}, [](std::string_view name) { return std::tuple(name.starts_with('.'), !name.ends_with('/'), name); });

  std::string text = fmt::format("You are inside the folder {}{}.",
                                 excerpt(escaped_name(workspace.root().filename().native()), longest_pictured_name),
                                 branch_in_words(workspace.root()));
  if (names.empty()) return listed ? text + " It is empty." : text;
  text += " It holds:";
  constexpr std::size_t room_for_rest = std::string_view(" and 1000000000 more").size();
  std::size_t left_out = 0;
  for (const std::string& name : names) {
    const std::string word = name.contains(' ') ? " \"" + name + '"' : ' ' + name;
    const bool fits =
        name.size() <= longest_pictured_name && text.size() + word.size() + room_for_rest <= max_picture_bytes;
    text += fits ? word : "";
    left_out += fits ? 0 : 1;
  }
  return left_out > 0 ? fmt::format("{} and {} more", text, left_out) : text;
}

}  // namespace adze
