#include "tools/code/servers.hpp"

#include "base/text.hpp"

namespace adze::code {
namespace {

constexpr std::size_t most_servers = 8;

Path root_for(const ServerSpec& spec, const ResolvedPath& file) {
  const Path top = project_root(file.folder->root());
  for (const std::string& marker : spec.root_markers) {
    for (Path up = file.absolute().parent_path(); is_within(up, top) && up.has_relative_path(); up = up.parent_path()) {
      if (os::exists(up / marker)) return up;
    }
  }
  return file.folder->root();
}

}  // namespace

// The settings were checked at the start.
const std::vector<ServerSpec>& Servers::table() {
  std::call_once(table_read_, [this] { table_ = server_table(setup_.configured).value_or(std::vector<ServerSpec>()); });
  return table_;
}

Result<Path> Servers::program_of(const ServerSpec& spec, const Cancel& cancel) {
  const Path& workspace = folders_.main().root();
  const Path project = project_root(workspace);
  const std::string& word = spec.command.front();
  const auto installed = word.contains('/') ? std::optional(workspace / os::expand_home(word)) : os::find_program(word);
  const auto projects_own = os::find_program(
      word,
      fmt::format("{0}/node_modules/.bin:{0}/.venv/bin:{1}/node_modules/.bin", workspace.native(), project.native()));
  // The project's version wins once it may run.
  const auto program =
      !word.contains('/') && projects_own && (!installed || setup_.is_trusted()) ? projects_own : installed;
  if (!program || !os::exists(*program))
    return fail(Code::unavailable, "{} is not installed{}", spec.name,
                spec.source.empty() ? "" : "; it comes from " + spec.source);

  // A workspace that is the home folder holds the user's own programs.
  const bool is_projects = is_within(*program, project) && !is_within(os::home_folder(), project);
  if ((spec.runs_project_code || is_projects) && !setup_.is_trusted())
    return fail(Code::denied, "{} may run this project's code, so it waits for `adze trust`", spec.name);
  if (!spec.from_settings && !setup_.sandbox->check_available(cancel))
    return fail(Code::denied, "{} is not started without a sandbox, unless the setting code.servers names it",
                spec.name);
  return *program;
}

Server::Launch Servers::launcher(const ServerSpec& spec, const Path& program, const Path& root) const {
  os::Command command{.arguments = spec.command, .folder = root, .session = setup_.environment};
  command.arguments.front() = program;
  Confinement confinement{.level = Confinement::Level::read_only};
  for (const std::string& word : command.arguments) {
    if (word.starts_with('/')) confinement.needs.push_back(real_path(word));
  }
  return [sandbox = setup_.sandbox, command, confinement](const Cancel& cancel) -> Result<os::Command> {
    if (!sandbox->check_available(cancel)) return command;
    os::Command confined = command;
    confined.environment["CARGO_TARGET_DIR"] = "/tmp/.cache/cargo-target";
    return sandbox->wrap(std::move(confined), command.folder, confinement, cancel);
  };
}

Result<Server*> Servers::server_for(const ResolvedPath& file, const Cancel& cancel) {
  std::vector<std::string> reasons;
  for (const ServerSpec& spec : table()) {
    if (!spec.serves(file.beneath)) continue;
    const Path root = root_for(spec, file);
    Lock lock(mutex_);
    auto known = servers_.find({spec.name, root});
    if (known == servers_.end()) {
      lock.unlock();
      const auto program = program_of(spec, cancel);
      lock.lock();
      if (!program && program.error().code == Code::denied && told_.insert(spec.name).second)
        setup_.notify(fmt::format("The language server {}.", program.error().message));
      if (program && servers_.size() >= most_servers && told_.insert("").second)
        setup_.notify(fmt::format("{} language servers are running, so the files of further projects are not checked.",
                                  most_servers));
      if (!program || servers_.size() >= most_servers) {
        reasons.push_back(program ? fmt::format("{} servers are running already", most_servers)
                                  : program.error().message);
        continue;
      }
      known =
          servers_.try_emplace({spec.name, root}, spec, root, folders_, launcher(spec, *program, root), setup_.notify)
              .first;
    }
    const auto why = known->second.given_up();
    if (!why) return &known->second;
    reasons.push_back(why->message);
  }
  if (reasons.empty())
    return fail(Code::unavailable,
                "No language server is known for {}. The user can name one in the setting code.servers.", file.shown());
  return fail(Code::unavailable, "There is no language server for {}:\n{}", file.shown(), join(reasons, "\n"));
}

}  // namespace adze::code
