// The sandbox on Linux.
#include "base/bytes.hpp"
#include "base/text.hpp"
#include "os/run.hpp"
#include "policy/sandbox/mounts.hpp"
#include "policy/sandbox/sandbox.hpp"
#include "policy/secrets.hpp"

namespace adze {
namespace {

struct Cache {
  std::string_view variable;
  std::string_view folder;
  bool holds_sources = false;  // without the network, a build needs the user's own
};

// Most tools, such as uv, Deno and Go's compiler, follow the first.
constexpr auto sandbox_caches = std::to_array<Cache>({
    {"XDG_CACHE_HOME", "xdg"},
    {"npm_config_cache", "npm"},
    {"PIP_CACHE_DIR", "pip"},
    {"CCACHE_DIR", "ccache"},
    {"BUN_INSTALL_CACHE_DIR", "bun"},
    {"PNPM_HOME", "pnpm", true},
    {"YARN_GLOBAL_FOLDER", "yarn", true},
    {"CARGO_HOME", "cargo", true},
    {"GOPATH", "go", true},
    {"GRADLE_USER_HOME", "gradle", true},
});

// Signals go to a command's whole group. bubblewrap must sit them out, or the command's answer to them would be lost.
constexpr std::string_view group_signals = "INT,TERM,QUIT";

Path sandbox_folder() { return real_path(os::cache_folder()) / "sandbox"; }

void remove_tree(const Path& folder) {
  std::error_code ignored;  // what is left is tried again by a later session
  std::filesystem::remove_all(folder, ignored);
}

// The user's own caches stay read-only, since what is put there runs outside the sandbox later.
Result<> add_caches(bool lasting, Mounts& mounts, os::Variables& variables) {
  for (const Cache& cache : sandbox_caches) {
    if (cache.holds_sources && !lasting) continue;
    const Path folder = (lasting ? sandbox_folder() / "caches" : Path("/tmp/.cache")) / cache.folder;
    variables.emplace(cache.variable, folder);
    if (!lasting) continue;
    TRY(os::make_private_folders(folder));
    mounts.allow_writes(folder);
  }
  // Cargo keeps its settings, such as a registry's mirror, beside its cache.
  const Path settings = Path(os::variable("CARGO_HOME").value_or(os::home_folder() / ".cargo")) / "config.toml";
  std::error_code made_before;
  if (lasting && os::exists(settings)) {
    std::filesystem::create_symlink(settings, sandbox_folder() / "caches/cargo/config.toml", made_before);
  }
  return {};
}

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
    if (!temporary_.empty()) remove_tree(temporary_);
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
  };

  Result<Programs> programs(const Cancel& cancel);
  Result<Programs> try_programs(const Cancel& cancel) const;
  Result<> make_temporary(const Cancel& cancel);
  Result<Mounts> mounts_for(const Confinement& confinement, const Cancel& cancel) const;

  const FolderSet& folders_;
  const Workspace& workspace_;
  const SandboxSettings settings_;

  // These are set once under the mutex, before the first command, and only read afterwards.
  std::vector<Path> writable_;
  Path temporary_;
  os::Fd temporary_lock_;

  Mutex mutex_;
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
  Programs found{*bwrap, "/usr/bin/env"};
  const os::Command probe{.arguments = {found.bwrap, "--unshare-all", "--ro-bind", "/", "/", "--dev", "/dev", "--proc",
                                        "/proc", found.env, fmt::format("--default-signal={}", group_signals)},
                          .folder = "/"};
  const os::Finished finished = TRY(os::run(probe, {.timeout = Millis(30'000)}, cancel));
  if (finished.exit_code == 0) return found;
  return fail(Code::unavailable, "bubblewrap fails here ({}). It needs user namespaces.",
              excerpt(trim(finished.err), 300));
}

// A session holds the lock of its folder. Those of sessions that were killed are removed here.
Result<> Bubblewrap::make_temporary(const Cancel& cancel) {
  const Lock lock(mutex_);
  if (!temporary_.empty()) return {};
  const Path all = sandbox_folder() / "tmp";
  TRY(os::make_private_folders(all));
  const os::Fd turn = TRY(os::lock_file(sandbox_folder() / "lock", cancel));
  for (const Path& other : os::list_folder(all)) {
    if (const auto held = os::lock_file(other / "lock", {}, Millis(0))) remove_tree(other);
  }
  const Path own = all / random_hex(12);
  TRY(os::make_private_folders(own / "tmp"));
  temporary_lock_ = TRY(os::lock_file(own / "lock", cancel));
  temporary_ = own;
  for (const std::string& folder : settings_.writable) {
    writable_.push_back(real_path(workspace_.root() / os::expand_home(folder)));
  }
  return {};
}

Result<Mounts> Bubblewrap::mounts_for(const Confinement& confinement, const Cancel& cancel) const {
  Mounts mounts(temporary_ / "tmp");
  reveal_essentials(mounts, workspace_, confinement.network);
  for (const Path& writable : writable_) {
    if (real_path(writable) == writable) mounts.allow_writes(writable);
  }
  std::vector<FolderSet::Added> all = folders_.added();
  all.insert(all.begin(), {workspace_.root(), Access::write, &workspace_});
  for (const auto& [root, access, own] : all) {
    const bool writes = access == Access::write && confinement.level == Confinement::Level::workspace;
    writes ? mounts.allow_writes(root) : mounts.forbid_writes(root);
  }
  std::vector<Path> secrets = secret_places(workspace_);
  secrets.push_back(sandbox_folder().parent_path());
  for (const Path& secret : secrets) {
    if (secret != workspace_.root()) mounts.hide(secret);
    mounts.pin(secret);
  }
  for (const FolderSet::Added& each : all) {
    if (each.folder != nullptr) TRY(mounts.guard(*each.folder, cancel));
    if (each.folder == nullptr) mounts.pin(each.root);
  }
  for (const Workspace* other : settings_.beside) TRY(mounts.guard(*other, cancel));
  for (const Path& place : settings_.read_only) mounts.freeze(place);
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
  TRY(make_temporary(cancel));
  // They are set only inside, since one such as LD_PRELOAD would act on bubblewrap itself.
  os::Variables variables = std::exchange(command.environment, {});
  variables.emplace("TMPDIR", "/tmp");

  Mounts mounts = TRY(mounts_for(confinement, cancel));
  TRY(add_caches(confinement.lasting_caches, mounts, variables));

  std::vector<std::string> words = mounts.arguments();
  words.insert(words.begin(),
               {found.env, fmt::format("--ignore-signal={}", group_signals), found.bwrap, "--unshare-all", "--cap-drop",
                "ALL", "--unsetenv", "XDG_RUNTIME_DIR", "--chdir", folder});
  if (confinement.network) words.emplace_back("--share-net");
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
