// The sandbox on Linux.
#include "base/bytes.hpp"
#include "base/text.hpp"
#include "os/disk.hpp"
#include "os/run.hpp"
#include "policy/sandbox/caches.hpp"
#include "policy/sandbox/git/private_git.hpp"
#include "policy/sandbox/mounts.hpp"
#include "policy/sandbox/network/proxy.hpp"
#include "policy/sandbox/registries.hpp"
#include "policy/sandbox/sandbox.hpp"
#include "policy/secrets.hpp"
#include "workspace/walk/repository.hpp"

namespace adze {
namespace {

// Signals go to a command's whole group. bubblewrap must sit them out, or the command's answer to them would be lost.
constexpr std::string_view group_signals = "INT,TERM,QUIT";

Path sandbox_folder() { return real_path(os::cache_folder()) / "sandbox"; }

// What commands need even where it lies in /tmp or /run.
void reveal_essentials(Mounts& mounts, const Workspace& workspace, bool network) {
  mounts.reveal(real_path(os::home_folder()));
  mounts.reveal(project_root(workspace.root()));
  if (network) mounts.reveal(real_path("/etc/resolv.conf"));
  const std::string search_path = os::variable("PATH").value_or("");
  for (const std::string_view folder : split(search_path, ':')) {
    if (folder.starts_with('/')) mounts.reveal((Path(folder) / "").lexically_normal().parent_path());
  }
}

class Bubblewrap final : public Sandbox {
 public:
  Bubblewrap(const FolderSet& folders, SandboxSettings settings)
      : folders_(folders), workspace_(folders.main()), settings_(std::move(settings)) {}
  Bubblewrap(const Bubblewrap&) = delete;
  Bubblewrap& operator=(const Bubblewrap&) = delete;
  ~Bubblewrap() override {
    Remarks last = settle().remarks;
    for (const auto& [root, git] : gits_) {
      if (git) git->finish(last);
    }
    for (std::string& remark : last) settings_.notify(std::move(remark));
    proxy_.reset();
    namespaces_.reset();
    if (!temporary_.empty()) os::remove_tree(temporary_);
  }

  void take_over_git() override {
    const Lock lock(mutex_);
    for (auto& [root, git] : gits_) {
      if (git) git->take_over(remarks_);
    }
  }

  SandboxNews settle() override {
    take_over_git();
    const Lock lock(mutex_);
    return {std::exchange(remarks_, {}), proxy_ ? proxy_->take_blocked() : std::vector<std::string>()};
  }

  std::vector<Path> hidden() const override {
    const Lock lock(mutex_);
    return hidden_;
  }

  Result<> check_available(const Cancel& cancel) override {
    TRY(programs(cancel));
    return {};
  }
  Result<os::Command> wrap(os::Command command, const Path& folder, const Confinement& confinement,
                           const Cancel& cancel) override;

 private:
  struct Programs {
    Path bwrap;
    Path env;
    std::optional<Path> nsenter;
  };

  Result<Programs> programs(const Cancel& cancel);
  Result<Programs> try_programs(const Cancel& cancel) const;
  Result<> set_up(const Programs& found, const Cancel& cancel);
  Result<> share_namespaces(const Programs& found) REQUIRES(mutex_);
  Result<> add_private_gits(Mounts& mounts, const Confinement& confinement, std::span<const Path> nested)
      REQUIRES(mutex_);
  void add_registries(Mounts& mounts) REQUIRES(mutex_);
  SensitivePaths& sensitive_in(const Workspace& folder) {
    const Lock lock(mutex_);
    return sensitive_.try_emplace(&folder, folder).first->second;
  }
  Result<Mounts> mounts_for(const Confinement& confinement, os::Variables& variables, const Cancel& cancel);

  const FolderSet& folders_;
  const Workspace& workspace_;
  const SandboxSettings settings_;

  // These are set once under the mutex, before the first command, and only read afterwards.
  std::vector<Path> writable_;
  Path temporary_;
  os::Fd temporary_lock_;
  os::Fd layers_lock_;
  std::optional<os::Namespaces> namespaces_;
  std::optional<Proxy> proxy_;

  mutable Mutex mutex_;
  std::map<Path, std::optional<PrivateGit>> gits_ GUARDED_BY(mutex_);  // nothing for one that stays read-only
  std::map<const Workspace*, SensitivePaths> sensitive_ GUARDED_BY(mutex_);
  Remarks remarks_ GUARDED_BY(mutex_);
  std::vector<Path> hidden_ GUARDED_BY(mutex_);
  std::optional<Result<Programs>> programs_ GUARDED_BY(mutex_);
};

Result<Bubblewrap::Programs> Bubblewrap::programs(const Cancel& cancel) {
  const Lock lock(mutex_);
  if (programs_) return *programs_;
  auto tried = try_programs(cancel);
  if (cancel.stop_requested()) return cancelled();
  return programs_.emplace(std::move(tried));
}

Result<Bubblewrap::Programs> Bubblewrap::try_programs(const Cancel& cancel) const {
  // A folder of the workspace's may be on PATH, and a command could have put its own `bwrap` there.
  std::string trusted;
  const std::string search_path = os::variable("PATH").value_or("/usr/local/bin:/usr/bin:/bin");
  for (const std::string_view folder : split(search_path, ':')) {
    const Workspace* holder = folders_.holder_of(real_path(folder));
    const bool own = holder != nullptr && holder->root().has_relative_path();
    if (!own) trusted += fmt::format("{}:", folder);
  }
  const auto bwrap = os::find_program("bwrap", trusted);
  if (!bwrap) return fail(Code::unavailable, "there is no `bwrap` on PATH. Install the package bubblewrap.");
  Programs found{*bwrap, "/usr/bin/env", os::find_program("nsenter", trusted)};
  const os::Command probe{.arguments = {found.bwrap, "--unshare-all", "--ro-bind", "/", "/", "--dev", "/dev", "--proc",
                                        "/proc", found.env, fmt::format("--default-signal={}", group_signals)},
                          .folder = "/"};
  const os::Finished finished = TRY(os::run(probe, {.timeout = Millis(30'000)}, cancel));
  if (finished.exit_code == 0) return found;
  return fail(Code::unavailable, "bubblewrap fails here ({}). It needs user namespaces.",
              excerpt(trim(finished.err), 300));
}

// A session holds the lock of its folder. Those of sessions that were killed are removed here.
Result<> Bubblewrap::set_up(const Programs& found, const Cancel& cancel) {
  const Lock lock(mutex_);
  if (!temporary_.empty()) return {};
  const Path all = sandbox_folder() / "tmp";
  TRY(os::make_private_folders(all));
  const os::Fd turn = TRY(os::lock_file(sandbox_folder() / "lock", cancel));
  for (const Path& other : os::list_folder(all)) {
    const auto held = os::lock_file(other / "lock", {}, Millis(0));
    if (!held) continue;
    Remarks saved;
    for (const Path& home : os::list_folder(other / "git")) PrivateGit::salvage(home, saved);
    for (const std::string& remark : saved) settings_.notify("An earlier session was cut off. " + remark);
    os::remove_tree(other);
  }
  const Path own = all / random_hex(12);
  TRY(os::make_private_folders(own / "tmp"));
  temporary_lock_ = TRY(os::lock_file(own / "lock", cancel));
  temporary_ = own;
  for (const std::string& folder : settings_.writable) {
    writable_.push_back(real_path(workspace_.root() / os::expand_home(folder)));
  }
  if (const Result<> shared = share_namespaces(found); !shared) {
    settings_.notify(fmt::format("{} Each sandboxed command gets a loopback of its own{}, and caches start cold.",
                                 shared.error().message,
                                 settings_.hosts ? ", no host of the list can be reached" : ""));
  }
  return {};
}

Result<> Bubblewrap::share_namespaces(const Programs& found) {
  if (!found.nsenter) return fail(Code::unavailable, "There is no `nsenter` on PATH; it is in the package util-linux.");
  // What a mode's own sandbox downloads is kept for later sessions. The kernel lets one session at a time use a layer.
  Path layers = temporary_ / "layers";
  for (int number = 0; !settings_.level && !layers_lock_ && number < 4; ++number) {
    const Path lasting = sandbox_folder() / "layers" / std::to_string(number);
    auto held = os::lock_file(lasting / "lock", {}, Millis(0));
    if (held) std::tie(layers, layers_lock_) = std::pair(lasting, std::move(*held));
  }
  std::vector<Path> writable = writable_;
  writable.push_back(workspace_.root());
  for (const FolderSet::Added& added : folders_.added()) {
    if (added.access == Access::write) writable.push_back(added.root);
  }
  auto made = os::Namespaces::make(cache_overlays(layers, writable));
  if (!made) return fail(Code::unavailable, "{}.", made.error().message);
  namespaces_ = std::move(*made);
  if (settings_.hosts)
    proxy_.emplace(TRY(os::listen_on_loopback(0, TRY(namespaces_->socket()))), *namespaces_, *settings_.hosts);
  return {};
}

// A repository inside the workspace may be a command's own work, so only submodules count, whose git folders it cannot
// make.
Result<> Bubblewrap::add_private_gits(Mounts& mounts, const Confinement& confinement, std::span<const Path> nested) {
  constexpr std::size_t most_repositories = 16;
  std::vector<Path> roots = {project_root(workspace_.root())};
  for (const FolderSet::Added& added : folders_.added()) {
    if (added.access == Access::write && os::exists(added.root / ".git")) roots.push_back(added.root);
  }
  const Path modules = real_path(git_folder_of(roots.front())) / "modules";
  std::ranges::copy_if(nested, std::back_inserter(roots),
                       [&](const Path& root) { return is_within(real_path(git_folder_of(root)), modules); });
  for (const Path& root : confinement.git ? roots : std::vector<Path>()) {
    if (gits_.contains(root)) continue;
    auto real = gits_.size() < most_repositories
                    ? RealGit::of(root)
                    : fail(Code::limit, "only {} repositories can be written", most_repositories);
    if (!real && real.error().code == Code::not_found) continue;
    if (!real)
      remarks_.push_back(
          fmt::format("The sandbox keeps the repository {} read-only: {}.", root.native(), real.error().message));
    std::optional<PrivateGit>& git = gits_[root];
    if (real) git.emplace(std::move(*real), temporary_ / "git" / std::to_string(gits_.size()));
  }
  // Also for a command that only looks, which would else not see a rebase that is under way.
  for (auto& [root, git] : gits_) {
    if (!git || !os::exists(root / ".git")) continue;
    git->take_over(remarks_);
    TRY(git->refresh());
    git->mount(mounts, confinement.git);
  }
  return {};
}

void Bubblewrap::add_registries(Mounts& mounts) {
  std::vector<Path> files = registry_files();
  std::ranges::copy_if(hidden_, std::back_inserter(files),
                       [](const Path& path) { return path.filename() == ".npmrc"; });
  for (const Path& given : files) {
    const auto content = os::read_regular_file(given, std::size_t{1} << 20);
    const Path file = content ? real_path(given) : Path();
    const bool is_hidden = std::ranges::count(hidden_, file) > 0;
    // A link must not bring another secret to light, and files.unprotect or a rule of the user's has the last word.
    const Workspace* holder = content ? folders_.holder_of(file) : nullptr;
    if (!content || (is_hidden && !file.filename().native().ends_with("npmrc")) ||
        (!is_hidden && (given.filename() == ".npmrc" || !mounts.can_read(file))) ||
        (holder != nullptr && holder->is_hidden(file.lexically_relative(holder->root()).native())))
      continue;
    const std::string plain = without_tokens(*content);
    const Path copy = temporary_ / "settings" / content_hash(plain);
    if ((is_hidden || plain != *content) && (os::exists(copy) || os::replace_file(copy, plain, os::Durable::no)))
      mounts.bind(copy, file, false);
  }
}

Result<Mounts> Bubblewrap::mounts_for(const Confinement& confinement, os::Variables& variables, const Cancel& cancel) {
  Mounts mounts(temporary_ / "tmp");
  reveal_essentials(mounts, workspace_, confinement.network == Confinement::Network::on);
  for (const Path& needed : confinement.needs) mounts.reveal(needed);
  for (const Path& writable : writable_) {
    if (real_path(writable) == writable) mounts.allow_writes(writable);
  }
  std::vector<FolderSet::Added> all = folders_.added();
  all.insert(all.begin(), {workspace_.root(), Access::write, &workspace_});
  for (const auto& [root, access, own] : all) {
    const bool writes = access == Access::write && confinement.level == Confinement::Level::workspace;
    writes ? mounts.allow_writes(root) : mounts.forbid_writes(root);
  }
  mounts.hide(sandbox_folder().parent_path());
  mounts.pin(sandbox_folder().parent_path());
  const bool builds = confinement.level == Confinement::Level::workspace && namespaces_;
  TRY(add_caches(confinement.lasting_caches ? sandbox_folder() / "caches" : Path(),
                 builds ? namespaces_->overlaid() : std::vector<Path>(), mounts, variables));
  std::vector<Path> secrets = secret_places(workspace_);
  std::vector<Path> nested;
  for (const Path& secret : secrets) {
    if (secret != workspace_.root()) mounts.hide(secret);
    mounts.pin(secret);
  }
  for (const FolderSet::Added& each : all) {
    if (each.folder != nullptr)
      std::ranges::move(TRY(mounts.guard(sensitive_in(*each.folder), cancel)), std::back_inserter(nested));
    if (each.folder == nullptr) mounts.pin(each.root);
  }
  for (const Workspace* other : settings_.beside) TRY(mounts.guard(sensitive_in(*other), cancel));
  for (const Path& place : settings_.read_only) mounts.freeze(place);
  const Lock lock(mutex_);
  hidden_ = mounts.hidden();
  add_registries(mounts);
  TRY(add_private_gits(mounts, confinement, nested));
  return mounts;
}

Result<os::Command> Bubblewrap::wrap(os::Command command, const Path& folder, const Confinement& confinement,
                                     const Cancel& cancel) {
  // The same error as outside a sandbox.
  const std::string program = command.arguments.front();
  const auto path = command.environment.find("PATH");
  if (!program.contains('/') &&
      !os::find_program(program, path == command.environment.end() ? std::nullopt : std::optional(path->second))) {
    return fail(Code::not_found, "There is no program `{}` on PATH.", excerpt(program, 200));
  }
  const Programs found = TRY(programs(cancel));
  TRY(set_up(found, cancel));
  // They are set only inside, since one such as LD_PRELOAD would act on bubblewrap itself.
  os::Variables variables = std::exchange(command.environment, {});
  variables.emplace("TMPDIR", "/tmp");

  const Mounts mounts = TRY(mounts_for(confinement, variables, cancel));
  if (proxy_ && confinement.network == Confinement::Network::list) variables.merge(proxy_->begin_command());

  std::vector<std::string> words = mounts.arguments();
  words.insert(words.begin(),
               {found.bwrap, "--unshare-all", "--cap-drop", "ALL", "--unsetenv", "XDG_RUNTIME_DIR", "--chdir", folder});
  // Without the shared namespaces, "the same network" would be the machine's.
  const bool online = confinement.network == Confinement::Network::on;
  if (online || namespaces_) words.emplace_back("--share-net");
  const std::vector<std::string> entrance =
      namespaces_ ? namespaces_->entrance(*found.nsenter, !online) : std::vector<std::string>();
  words.insert(words.begin(), entrance.begin(), entrance.end());
  words.insert(words.begin(), {found.env, fmt::format("--ignore-signal={}", group_signals)});
  for (const auto& [name, value] : registry_variables(os::child_environment({}, command.session.get()))) {
    if (std::ranges::count(settings_.passed, name) > 0) continue;
    value.empty() ? (void)words.insert(words.end(), {"--unsetenv", name}) : (void)variables.emplace(name, value);
  }
  // An automatic `git gc` would only copy objects that are the real folder's, in the background.
  if (confinement.git && !os::variable("GIT_CONFIG_PARAMETERS"))
    variables.emplace("GIT_CONFIG_PARAMETERS", "'gc.auto=0' 'maintenance.auto=false'");
  for (const auto& [name, value] : variables) words.insert(words.end(), {"--setenv", name, value});
  words.insert(words.end(), {"--", found.env, fmt::format("--default-signal={}", group_signals), "--"});
  // `env` would take such a program for a variable.
  if (program.contains('=')) {
    words.insert(words.end(), {"bash", "-c", R"(exec -- "$@")", "bash"});
  }
  command.arguments.insert(command.arguments.begin(), words.begin(), words.end());
  return command;
}

}  // namespace

std::shared_ptr<Sandbox> bubblewrap_sandbox(const FolderSet& folders, SandboxSettings settings) {
  return std::make_shared<Bubblewrap>(folders, std::move(settings));
}

}  // namespace adze
