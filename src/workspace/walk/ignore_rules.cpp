#include "workspace/walk/ignore_rules.hpp"
#include <algorithm>
#include "os/folder.hpp"
#include "workspace/paths.hpp"

namespace adze {

namespace {

IgnoreRules rules_from(const Path& top, const Path& workspace, const std::string& start, Ignoring ignoring,
                       const Cancel& cancel) {
  IgnoreRules rules(ignoring);
  const std::string goal = as_folder_path(workspace / start);
  for (std::string path = as_folder_path(top); path.size() < goal.size();) {
    if (const auto folder = os::Folder::open(path)) {
      if (const auto entries = os::list_entries(folder->fd()))
        rules = rules.entering(path, folder->fd(), *entries, cancel);
    }
    path = goal.substr(0, goal.find('/', path.size()) + 1);
    auto inner = rules.for_folder(path);
    if (inner && !inner->hides_all_untracked()) {
      rules = std::move(*inner);
    } else if (path.size() > as_folder_path(workspace).size()) {
      return IgnoreRules(Ignoring::nothing);
    } else {
      // A workspace that the repository around it ignores is no part of that.
      return rules_from(workspace, workspace, start, ignoring, cancel);
    }
  }
  return rules;
}

}  // namespace

IgnoreRules IgnoreRules::above(const Path& workspace, const std::string& start, Ignoring ignoring,
                               const Cancel& cancel) {
  return rules_from(project_root(workspace), workspace, start, ignoring, cancel);
}

void IgnoreRules::add_layer(std::shared_ptr<const Layer>& top, const std::string& folder, int fd, const char* name) {
  if (os::stamp_entry(fd, name).value_or(os::EntryStamp()).kind() != os::Listed::Kind::file) return;
  const auto file = os::open_entry(fd, name);
  const auto text = file ? os::read_all(file->get(), max_ignore_file_bytes).value_or("") : "";
  top = std::make_shared<const Layer>(Layer{IgnoreFile(text), folder.size(), top});
}

IgnoreRules IgnoreRules::entering(const std::string& folder, int fd, std::span<const os::Listed> entries,
                                  const Cancel& cancel, std::shared_ptr<const GitRepository> known) const {
  IgnoreRules rules = *this;
  if (ignoring_ == Ignoring::nothing) return rules;
  const auto holds = [&](std::string_view name) {
    return std::ranges::any_of(entries, [&](const os::Listed& entry) { return entry.name == name; });
  };
  if (!repository_ || holds(".git")) {
    rules.repository_ = known
                            ? std::move(known)
                            : std::make_shared<const GitRepository>(folder, ignoring_ != Ignoring::at_a_glance, cancel);
    rules.repository_size_ = folder.size();
    rules.gitignore_ = nullptr;
    rules.only_tracked_ = false;
  }
  if (holds(".gitignore")) add_layer(rules.gitignore_, folder, fd, ".gitignore");
  if (ignoring_ == Ignoring::as_search && holds(".ignore")) add_layer(rules.dot_ignore_, folder, fd, ".ignore");
  return rules;
}

IgnoreRules IgnoreRules::with_dot_ignore(const std::string& folder, int fd) const {
  IgnoreRules rules = *this;
  rules.ignoring_ = Ignoring::as_search;
  add_layer(rules.dot_ignore_, folder, fd, ".ignore");
  return rules;
}

std::optional<bool> IgnoreRules::verdict_of(const Layer* layer, std::string_view path, bool is_folder) {
  for (; layer != nullptr; layer = layer->outer.get()) {
    if (const auto verdict = layer->file.ignores(path.substr(layer->folder_size), is_folder)) return verdict;
  }
  return std::nullopt;
}

bool IgnoreRules::git_ignores(std::string_view path, bool is_folder) const {
  if (!repository_) return false;
  if (only_tracked_) return true;
  const auto verdict = verdict_of(gitignore_.get(), path, is_folder);
  return verdict ? *verdict : repository_->excludes(path.substr(repository_size_), is_folder);
}

bool IgnoreRules::hides_file(std::string_view path) const {
  if (const auto verdict = verdict_of(dot_ignore_.get(), path, false)) return *verdict;
  return git_ignores(path, false) && !repository_->tracks(path.substr(repository_size_));
}

std::optional<IgnoreRules> IgnoreRules::for_folder(std::string_view path) const {
  path.remove_suffix(1);
  const auto verdict = verdict_of(dot_ignore_.get(), path, true);
  if (verdict.value_or(false)) return std::nullopt;
  IgnoreRules rules = *this;
  rules.only_tracked_ = !verdict && git_ignores(path, true);
  if (!rules.only_tracked_) return rules;
  // A submodule is tracked by its own name.
  const std::string_view relative = path.substr(repository_size_);
  if (repository_->tracks_inside(relative) || repository_->tracks(relative)) return rules;
  return std::nullopt;
}

}  // namespace adze
