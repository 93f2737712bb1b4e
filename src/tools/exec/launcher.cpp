#include "tools/exec/launcher.hpp"

#include "base/text.hpp"
#include "policy/bash/parse.hpp"
#include "policy/commands/classify.hpp"
#include "tools/exec/sandbox_news.hpp"

namespace adze {
namespace {

// Nobody sits at a command, so whatever would wait for a person must end at once.
os::Variables unattended_environment() {
  return {
      {"TERM", "dumb"},
      {"PAGER", "cat"},
      {"GIT_PAGER", "cat"},
      {"MANPAGER", "cat"},
      {"SYSTEMD_PAGER", "cat"},
      {"EDITOR", "false"},
      {"VISUAL", "false"},
      // A message that git proposes is accepted, as in `rebase --continue`; an empty one stops the commit.
      {"GIT_EDITOR", "true"},
      // Accepting a rebase's plan unseen would not be what was meant.
      {"GIT_SEQUENCE_EDITOR",
       "echo 'No editor here: set GIT_SEQUENCE_EDITOR to a command that edits the plan.' >&2; false"},
      {"GIT_TERMINAL_PROMPT", "0"},
      {"GIT_ASKPASS", ""},
      {"SSH_ASKPASS_REQUIRE", "never"},
      {"DEBIAN_FRONTEND", "noninteractive"},
  };
}

Result<os::Command> bare_command(const CommandRequest& request) {
  constexpr std::size_t max_argument_bytes = (std::size_t{128} << 10) - 1;  // as in Linux
  if (trim(request.command).empty()) return fail(Code::invalid_arguments, "`command` is empty.");
  os::Command command{.arguments = {"bash", "-c", "--", request.command}, .environment = unattended_environment()};
  if (request.arguments) {
    command.arguments = *request.arguments;
    command.arguments.insert(command.arguments.begin(), request.command);
  }
  if (std::ranges::any_of(command.arguments, [](const auto& word) { return word.size() > max_argument_bytes; })) {
    return fail(Code::too_large, "The command is too long for the system (128 KiB an argument). Put it in a file.");
  }
  for (const auto& [name, value] : request.environment) {
    if (name.empty() || name.contains('=')) {
      return fail(Code::invalid_arguments, "`environment` cannot have the name `{}`.", name);
    }
    command.environment[name] = value;
  }
  return command;
}

}  // namespace

Result<os::Command> Launch::command(const Cancel& cancel) const {
  return confinement ? sandbox_->wrap(bare_, folder_, confinement, cancel) : bare_;
}

std::string Launch::sandbox_remark(std::string_view output) const {
  if (!confinement || !shows_refusal(output, confinement, sandbox_->hidden())) return "";
  // Most often such words are then in a log that it shows.
  if (effects.danger == Danger::observing) return "[It ran sandboxed.]";
  constexpr std::array networks = {", and it had no network", ", and it could reach only the listed hosts", ""};
  const char* places = confinement.level != Confinement::Level::workspace ? "/tmp"
                       : confinement.git                                  ? "/tmp, the workspace and added folders"
                                         : "/tmp, the workspace and added folders, not in .git";
  return fmt::format("[It ran sandboxed: it could write only in {}, and read no credentials{}.{}]", places,
                     networks[std::to_underlying(confinement.network)],
                     may_leave_ ? " If that is why it failed, repeat it with `unsandboxed: true`." : "");
}

Result<bool> Launcher::has_default_sandbox(const CallContext& context) const {
  const auto available = sandbox_->check_available(context.cancel());
  if (available) return true;
  if (available.error().code == Code::cancelled) return cancelled();
  if (settings_.level) {
    return fail(Code::unavailable, "Nothing was run, since the sandbox that was asked for cannot start: {}",
                available.error().message);
  }
  if (!told_of_loss_.exchange(true)) context.notify("Commands run without a sandbox: " + available.error().message);
  return false;
}

Result<Confinement> Launcher::confinement(const CallContext& context) const {
  using enum Confinement::Level;
  const Mode mode = context.mode();
  const auto level = settings_.level.value_or(mode == Mode::plan        ? read_only
                                              : mode == Mode::automatic ? workspace
                                                                        : off);
  if (level == off || !TRY(has_default_sandbox(context))) {
    if (settings_.hosts && !told_of_idle_list_.exchange(true))
      context.notify(
          "The list of hosts does not hold for commands that run without a sandbox. --sandbox workspace or --auto "
          "gives them one.");
    return Confinement();
  }
  using Network = Confinement::Network;
  const bool autos_own = !settings_.level && mode == Mode::automatic;
  const Network network = settings_.hosts                         ? Network::list
                          : settings_.network.value_or(autos_own) ? Network::on
                                                                  : Network::off;
  return Confinement{.level = level,
                     .network = network,
                     .git = level == workspace && settings_.git.value_or(autos_own),
                     .lasting_caches = autos_own && network != Network::off,
                     .asked_for = settings_.level.has_value()};
}

Confinement Launcher::for_observing(bool asked_for) const {
  const bool online = !settings_.hosts && settings_.network.value_or(false);
  return {.level = Confinement::Level::read_only,
          .network = online ? Confinement::Network::on : Confinement::Network::off,
          .asked_for = asked_for};
}

Result<Launch> Launcher::prepare(const CommandRequest& request, const CallContext& context) const {
  Launch launch;
  launch.bare_ = TRY(bare_command(request));
  launch.bare_.session = session_.environment;
  const ResolvedPath place =
      request.folder.empty() ? folders_.main().at("") : TRY(folders_.resolve(request.folder, Access::read));
  const std::string folder = place.name();
  launch.folder_ = place.absolute();
  launch.open_folder_ = std::make_shared<const os::Folder>(TRY(place.folder->folder().open_folder(place.beneath)));
  launch.bare_.folder_fd = launch.open_folder_->fd();
  launch.bare_.environment.emplace("PWD", launch.folder_);
  launch.sandbox_ = sandbox_;

  const std::string line = request.arguments ? bash::command_line(launch.bare_.arguments) : request.command;
  if (!folder.empty()) launch.shown = fmt::format("cd {} && ", bash::quoted(folder));
  for (const auto& [name, value] : request.environment) {
    launch.shown += fmt::format("{}={} ", bash::quoted(name), bash::quoted(value));
  }
  launch.shown += line;

  const Confinement usual = TRY(confinement(context));
  const bool leaves = usual && request.unsandboxed;
  if (leaves && usual.asked_for) {
    return fail(Code::denied, "The user has set the sandbox, so no command leaves it. Tell them what it blocks.");
  }
  if (!leaves) launch.confinement = usual;
  launch.may_leave_ = !usual.asked_for && context.mode() != Mode::plan;
  const auto classified = [&](bool sandboxed) {
    return commands::classify(line, request.environment,
                              commands::surroundings_of(folders_, launch.folder_, sandboxed));
  };
  launch.effects = classified(launch.sandboxed());
  const bool could_confine = !usual && !settings_.level && context.mode() == Mode::normal;
  bool observes = launch.effects.danger == Danger::observing && !leaves;
  if (Effects confined = could_confine ? classified(true) : Effects(); confined.danger == Danger::observing) {
    observes = true;
    if (session_.grants_observing() && TRY(has_default_sandbox(context))) {
      launch.effects = std::move(confined);
      launch.confinement = for_observing(false);
    }
  }
  launch.effects.command->would_observe = observes;
  launch.effects.command->background = request.background;
  launch.effects.command->unsandboxed = leaves;
  // Nobody looks at such a command first, and a repository's own settings can make `git status` run programs.
  if (launch.sandboxed() && observes) launch.confinement = for_observing(usual.asked_for);
  return launch;
}

}  // namespace adze
