#include "core/toolbox.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "core/alias.hpp"

namespace adze {

void Toolbox::add(Tool tool) {
  auto added = std::make_shared<const Tool>(std::move(tool));
  const Lock lock(mutex_);
  if (admits_ && !admits_(*added)) return;
  const auto old = std::ranges::find(tools_, added->name, &Tool::name);
  if (old == tools_.end()) {
    tools_.push_back(std::move(added));
  } else {
    std::swap(*old, added);
  }
}

// A tool of that name goes: it was switched off while the session ran.
void Toolbox::add_absent(const std::string& name, std::string how) {
  const Lock lock(mutex_);
  std::erase_if(tools_, [&](const auto& tool) { return tool->name == name; });
  absent_[name] = std::move(how);
}

Result<> Toolbox::keep_only(const std::vector<std::string>& names) {
  Tools kept;
  for (const auto& name : names) {
    TRY(find(name));
    for (const auto& known : all()) {
      if (!answers_to(*known, name) || std::ranges::count(kept, known->name, &Tool::name) > 0) continue;
      Tool tool = *known;
      tool.deferred = false;
      kept.push_back(std::make_shared<const Tool>(std::move(tool)));
    }
  }
  const Lock lock(mutex_);
  for (const auto& tool : tools_) absent_[tool->name] = "It is not among the tools that --tools names.";
  std::swap(tools_, kept);
  return {};
}

void Toolbox::make_brief(bool keep_others) {
  for (const auto& known : all()) {
    if (!known->essentials.empty()) {
      Tool tool = *known;
      tool.brief = true;
      add(std::move(tool));
    } else if (!keep_others && known->name != "process") {  // a slow command goes on as one
      add_absent(known->name, "The setting model.brief_tools leaves it out.");
    }
  }
}

void Toolbox::follow(const Toolbox& parent) {
  Tools kept = parent.all();
  for (auto& tool : kept) {
    const auto own = find(tool->name);
    if (!own) continue;
    Tool same = **own;
    same.deferred = tool->deferred;
    same.brief = tool->brief;
    tool = std::make_shared<const Tool>(std::move(same));
  }
  Lock of_parent(parent.mutex_);
  auto absent = parent.absent_;
  auto admits = parent.admits_;
  of_parent.unlock();

  const Lock lock(mutex_);
  std::swap(tools_, kept);
  absent_ = std::move(absent);
  admits_ = std::move(admits);
}

void Toolbox::restrict_to(const Profile& profile) {
  if (!profile.has_tool) return;
  for (const auto& known : all()) {
    if (!profile.has_tool(*known)) {
      add_absent(known->name, profile.name.empty() ? "A worker cannot use it."
                                                   : fmt::format("The agent {} cannot use it.", profile.name));
    } else if (profile.lists_tools && known->deferred) {
      Tool loaded = *known;
      loaded.deferred = false;
      add(std::move(loaded));
    }
  }
  const Lock lock(mutex_);
  admits_ = [earlier = admits_, has = profile.has_tool](const Tool& tool) {
    return (!earlier || earlier(tool)) && has(tool);
  };
}

void Toolbox::clear() {
  Tools dropped;  // outside the lock: a tool's threads may still look into the box while they end
  const Lock lock(mutex_);
  std::swap(tools_, dropped);
}

Result<std::shared_ptr<const Tool>> Toolbox::find(std::string_view name) const {
  const Lock lock(mutex_);
  auto found = std::ranges::find_if(tools_, [&](const auto& tool) { return tool->name == name; });
  if (found == tools_.end()) {
    found = std::ranges::find_if(tools_, [&](const auto& tool) { return std::ranges::count(tool->aliases, name) > 0; });
  }
  if (found != tools_.end()) return *found;
  if (const auto absent = absent_.find(name); absent != absent_.end()) {
    return fail(Code::unknown_tool, "`{}` is not available. {}", name, absent->second);
  }
  std::vector<std::string> names;
  std::ranges::transform(tools_, std::back_inserter(names), &Tool::name);
  return fail(Code::unknown_tool, "There is no tool `{}`. The tools are: {}.", excerpt(name, 80), join(names, ", "));
}

Toolbox::Tools Toolbox::all() const {
  const Lock lock(mutex_);
  return tools_;
}

std::vector<std::string> Toolbox::known_names() const {
  std::vector<std::string> names;
  const Lock lock(mutex_);
  std::ranges::transform(tools_, std::back_inserter(names), &Tool::name);
  for (const auto& [name, how] : absent_) names.push_back(name);
  return names;
}

}  // namespace adze
