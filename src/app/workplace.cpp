#include "app/workplace.hpp"

#include "app/rules.hpp"
#include "base/bytes.hpp"
#include "extensions/checkpoints.hpp"
#include "tools/code/servers.hpp"
#include "tools/exec/launcher.hpp"
#include "tools/exec/process/process_table.hpp"
#include "tools/search/search_index.hpp"

namespace adze {
namespace {

void guard_folder(Workspace& folder, const Path& original, const Settings& settings, const UserRules& rules,
                  std::vector<std::string> protect = {}) {
  std::ranges::move(settings.texts("files.protect"), std::back_inserter(protect));
  folder.set_protection({protect, settings.texts("files.unprotect")});
  folder.set_fences(fences_for(original, rules.denied, rules.asked));
}

// An added folder's own denials only take rights away, so they need no trust. Gives them.
Result<std::vector<Rule>> guard_added_folder(const Runtime& runtime, Workspace& folder, const Path& original) {
  const Settings& settings = runtime.settings;
  UserRules rules = runtime.policy->rules();
  if (settings.is_bare()) {
    guard_folder(folder, original, settings, rules);
    return std::vector<Rule>();
  }
  const Settings own = TRY(Settings::of_folder(original, settings.flag("compat.enabled")));
  std::vector<Rule> denied = TRY(rules_in(own, "deny", [&](std::string text) { runtime.notify(std::move(text)); }));
  for (Rule& rule : denied) rule.only_in = original;
  rules.denied.insert(rules.denied.end(), denied.begin(), denied.end());
  guard_folder(folder, original, settings, rules, own.texts("files.protect"));
  return denied;
}

Result<std::optional<HostList>> host_list(Runtime& runtime) {
  std::vector<HostPattern> listed;
  for (const std::string& text : runtime.settings.texts("sandbox.allow_hosts")) {
    auto entry = HostPattern::parse(text);
    if (!entry) return fail(Code::invalid_arguments, "--allow-host or sandbox.allow_hosts: {}", entry.error().message);
    listed.push_back(std::move(*entry));
  }
  if (listed.empty() && !runtime.settings.flag("sandbox.ask_hosts")) return std::nullopt;
  const UserPolicy& policy = *runtime.policy;
  const auto entries = [&policy, listed] {
    std::vector<HostPattern> all = policy.granted_hosts();
    all.insert(all.end(), listed.begin(), listed.end());
    return all;
  };
  const auto denies = [&policy](const HostPort& target) {
    return std::ranges::any_of(policy.rules().denied, [&](const Rule& rule) { return rule.fits_host(target.host); });
  };
  const auto ask = [&runtime](const HostPort& target, const Cancel& cancel) {
    const ApprovalRequest request{
        .call = {"host_" + random_hex(12), "a connection", dump({{"host", target.text()}})},
        .subject = target.text(),
        .preview = target.text(),
        .decision = {Verdict::ask,
                     "A sandboxed command wants to reach this host, which is not on the list.",
                     true,
                     {fmt::format("host({})", target.text())}}};
    return runtime.gate->put_to_person(runtime.host, request, cancel);
  };
  return HostList{entries, denies, ask};
}

Result<> add_launcher(Runtime& runtime, Workplace& place, std::vector<const Workspace*> beside) {
  using enum Confinement::Level;
  const Settings& settings = runtime.settings;
  SandboxSettings sandbox{
      .hosts = TRY(host_list(runtime)),
      .passed = settings.texts("shell.pass_env"),
      .notify = [&host = runtime.host](std::string text) { host.on_event({"", event::Notice{std::move(text)}}); },
      .writable = settings.texts("sandbox.writable"),
      .read_only = runtime.policy->rules().guarded,
      .beside = std::move(beside)};
  if (const std::string& level = settings.text("sandbox.level"); !level.empty()) {
    sandbox.level = level == "off" ? off : level == "workspace" ? workspace : read_only;
  }
  if (!settings.get("sandbox.network").is_null()) sandbox.network = settings.flag("sandbox.network");
  if (!settings.get("sandbox.git").is_null()) sandbox.git = settings.flag("sandbox.git");
  const Launcher::Session session{runtime.environment,
                                  [&policy = *runtime.policy] { return policy.grants_observing(); }};
  place.launcher = std::make_shared<Launcher>(place.folders, std::move(sandbox), session);
  place.indexes = std::make_shared<SearchIndexes>();
  const Json& configured = settings.get("code.servers");
  if (!configured.empty()) TRY(code::server_table(configured));
  place.language_servers = std::make_shared<code::Servers>(
      place.folders,
      code::Servers::Setup{
          configured, place.launcher->sandbox(), runtime.environment,
          [root = runtime.workspace().root()] { return is_trusted(code_trust_mark(root), ""); },
          [&host = runtime.host](std::string text) { host.on_event({"", event::Notice{std::move(text)}}); }});
  return {};
}

}  // namespace

Result<std::shared_ptr<Workplace>> open_workplace(const Runtime& runtime, const UserRules& rules, Workspace workspace,
                                                  const Path& original) {
  guard_folder(workspace, original, runtime.settings, rules);
  auto place = std::make_shared<Workplace>(std::move(workspace));
  if (const Path root = project_root(place->folders.main().root()); root != place->folders.main().root()) {
    place->repository = TRY(Workspace::open(root));
    guard_folder(*place->repository, project_root(original), runtime.settings, rules);
  }
  return place;
}

Result<> add_folder(Runtime& runtime, std::string_view path, Access access) {
  const Path& origin = runtime.options.origin;
  Path root = real_path(runtime.workspace().root() / os::expand_home(path));
  // From a worktree, `../lib` still means the folder beside the checkout.
  if (!origin.empty() && !(is_within(root, project_root(runtime.workspace().root())) && os::is_folder(root))) {
    root = real_path(origin / os::expand_home(path));
  }
  return runtime.lead->place->folders.add(root, access, FolderSet::Names::relative, [&](Workspace& folder) -> Result<> {
    runtime.policy->add_denials(TRY(guard_added_folder(runtime, folder, folder.root())));
    return {};
  });
}

Result<> furnish_main_workplace(Runtime& runtime) {
  const Settings& settings = runtime.settings;
  const auto add_all = [&](const std::vector<std::string>& paths, std::string_view key, Access access) -> Result<> {
    for (const std::string& path : paths) {
      const auto added = add_folder(runtime, path, access);
      if (added) continue;
      // A settings file also serves on machines that lack the folder.
      const bool by_flag = std::ranges::count(runtime.options.overrides, Overrides::value_type(key, path)) > 0;
      if (by_flag)
        return fail(Code::invalid_arguments, "--{}-dir: {}", access == Access::write ? "add" : "read",
                    added.error().message);
      runtime.notify(fmt::format("A folder of {} is left out. {}", key, added.error().message));
    }
    return {};
  };
  TRY(add_all(settings.texts("workspace.add_dirs"), "workspace.add_dirs", Access::write));
  TRY(add_all(settings.brought().folders, "permissions.additionalDirectories", Access::write));
  TRY(add_all(settings.texts("workspace.read_dirs"), "workspace.read_dirs", Access::read));

  Workplace& place = *runtime.lead->place;
  TRY(add_launcher(runtime, place, {}));
  if (!settings.flag("undo.enabled")) return {};
  const auto notify = [&host = runtime.host](std::string text) { host.on_event({"", event::Notice{std::move(text)}}); };
  place.checkpoints = std::make_shared<Checkpoints>(place.folders, recording_options(settings, notify), [&runtime] {
    return runtime.processes && !runtime.processes->running().empty();
  });
  return {};
}

WatchChild child_watcher(const Workplace& place) {
  return [&place](const std::string& title, const Cancel& cancel) {
    return place.checkpoints ? place.checkpoints->watch_child(title, cancel) : nullptr;
  };
}

undo::RecordingOptions recording_options(const Settings& settings, std::function<void(std::string)> notify) {
  const auto amount = [&](std::string_view key) { return static_cast<std::int64_t>(settings.number(key).value_or(0)); };
  return {.retention = {.age = std::chrono::days(amount("undo.keep_days")),
                        .bytes = static_cast<std::uint64_t>(amount("undo.keep_mib")) << 20},
          .ignored_bytes = static_cast<std::uint64_t>(amount("undo.ignored_mib")) << 20,
          .notify = std::move(notify)};
}

Result<std::shared_ptr<Workplace>> workplace_in_copy(Runtime& runtime, const Path& copy) {
  const Path& original = runtime.workspace().root();
  const Workspace& checkout = runtime.lead->place->project();
  const auto in_copy = [&](const Path& path) { return copy / path.lexically_relative(checkout.root()); };
  if (!os::is_folder(in_copy(original)))
    return fail(Code::unavailable, "git ignores the workspace, so a worker gets no copy of it.");
  std::shared_ptr<Workplace> place =
      TRY(open_workplace(runtime, runtime.policy->rules(), TRY(Workspace::open(in_copy(original))), original));
  for (const FolderSet::Added& added : runtime.folders().added()) {
    const auto set_up = [&](Workspace& folder) -> Result<> {
      TRY(guard_added_folder(runtime, folder, added.root));
      return {};
    };
    const bool copied = is_within(added.root, checkout.root()) && os::is_folder(in_copy(added.root));
    TRY(copied ? place->folders.add(in_copy(added.root), added.access, FolderSet::Names::relative, set_up)
               : place->folders.add(added.root, Access::read, FolderSet::Names::absolute, set_up));
  }
  TRY(add_launcher(runtime, *place, {&checkout}));
  return place;
}

}  // namespace adze
