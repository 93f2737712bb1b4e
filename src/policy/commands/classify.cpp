#include "base/text.hpp"
#include "policy/commands/judge.hpp"

namespace adze::commands {
namespace {

constexpr std::size_t max_folders = 8;
constexpr std::size_t work_of_a_word = 100;  // beside its bytes, since it may be looked for on the disk

Folders either(Folders first, const Folders& second) {
  first.insert(second.begin(), second.end());
  return first.size() > max_folders ? Folders{std::nullopt} : first;
}

bool is_descriptor(std::string_view target) {
  return !target.empty() && target.find_first_not_of("0123456789-") == std::string_view::npos;
}

// A here-document's text, in which braces, `~` and wildcards mean nothing.
std::string document_of(bash::Word word, const std::string& home) {
  for (bash::Piece& piece : word.pieces) piece.quoted = true;
  return expand(word, home).front().text;
}

}  // namespace

bool is_harmless_variable(std::string_view assigned) {
  constexpr auto names = std::to_array<std::string_view>(
      {"CI", "NO_COLOR", "FORCE_COLOR", "CLICOLOR", "CLICOLOR_FORCE", "TERM", "COLUMNS", "LINES", "LANG", "LC_ALL",
       "TZ", "RUST_BACKTRACE", "RUST_LOG", "CARGO_TERM_COLOR", "PYTHONUNBUFFERED", "PYTHONDONTWRITEBYTECODE",
       "PYTHONHASHSEED"});
  // These carry the arguments of the user's own commands, and no program reads them.
  if (assigned.starts_with("ADZE_ARGUMENT")) return true;
  if (assigned == "PAGER=cat" || assigned == "GIT_PAGER=cat") return true;
  // With a slash, a locale or a terminal is loaded from that path.
  return std::ranges::count(names, assigned.substr(0, assigned.find('='))) > 0 && !assigned.contains('/');
}

Effects classify(const std::string& line, const os::Variables& variables, const Surroundings& surroundings) {
  return Judge(surroundings).line(line, variables);
}

Effects Judge::line(const std::string& source, const os::Variables& variables) && {
  const Scene scene{.folders = {around_.folder}};
  for (const auto& [name, value] : variables) assignment({fmt::format("{}={}", name, value)}, scene);
  of_whole_line_ = variables_.size();
  text(source, scene);
  effects_.command->line = source;
  effects_.command->has_environment = !variables.empty();
  places_.add_named_to(effects_);
  effects_.unverified = downloads_ > 0;
  return std::move(effects_);
}

void Judge::raise(Danger danger, std::string_view why) {
  own_danger_ = std::max(own_danger_, danger);
  if (danger <= effects_.danger) return;
  effects_.danger = danger;
  if (danger >= Danger::risky) effects_.why = why;
}

void Judge::hide_from_grants() {
  raise(Danger::ordinary);
  effects_.command->grantable = false;
}

bool Judge::afford(std::size_t work) {
  work_left_ -= std::min(work, work_left_);
  if (work_left_ > 0) return true;
  raise(Danger::risky, "It is too long or too deeply nested to be judged. Split it up.");
  hide_from_grants();
  return false;
}

Outcome Judge::text(std::string_view source, const Scene& scene) {
  if (!afford(source.size())) return Outcome::staying(scene);
  const bash::Parsed parsed = bash::parse(source);
  if (!parsed.error.empty()) {
    raise(Danger::risky, fmt::format("It cannot be read as bash: {}.", parsed.error));
    hide_from_grants();
  }
  return script(parsed.script, scene);
}

// Follows `&&` and `||`, so that `cd build && rm -r *` is judged in build alone.
Outcome Judge::script(const bash::Script& script, const Scene& scene) {
  using When = bash::Pipeline::When;
  Outcome state{.succeeded = scene.folders};
  Folders latest = scene.folders;
  std::optional<Folders> before_job;
  for (const bash::Pipeline& next : script) {
    if (next.when == When::always && before_job) state = {.succeeded = *std::exchange(before_job, std::nullopt)};
    Folders here = either(next.when == When::on_failure ? Folders() : std::exchange(state.succeeded, {}),
                          next.when == When::on_success ? Folders() : std::exchange(state.failed, {}));
    // What seems never to be reached is judged all the same.
    const bool reached = !here.empty();
    if (reached) latest = std::move(here);
    if (next.background && !before_job) before_job = latest;
    Outcome outcome = pipeline(next, {latest, scene.input});
    if (!reached) continue;
    if (next.negated) std::swap(outcome.succeeded, outcome.failed);
    state = {either(state.succeeded, outcome.succeeded), either(state.failed, outcome.failed)};
  }
  return before_job ? Outcome{*before_job, *before_job} : state;
}

Outcome Judge::pipeline(const bash::Pipeline& pipeline, Scene scene) {
  const int forks = pipeline.commands.size() > 1 || pipeline.background ? 1 : 0;
  const int downloads_before = downloads_;
  Outcome outcome;
  forks_ += forks;
  for (const bash::Command& stage : pipeline.commands) {
    outcome = command(stage, scene);
    scene.input = {true, scene.input.downloaded || downloads_ > downloads_before, std::move(outcome.output)};
  }
  forks_ -= forks;
  return pipeline.commands.size() == 1 ? outcome : Outcome::staying(scene);
}

Outcome Judge::command(const bash::Command& command, Scene scene) {
  const Danger outer = own_danger_;
  const std::size_t outer_variables = variables_.size();
  for (const bash::Redirect& each : command.redirects) redirect(each, scene);
  Outcome outcome;
  if (command.kind == bash::Command::Kind::simple) {
    const Arguments words = arguments(command.words, scene);
    // Without a command, the variables last for the rest of the line.
    if (words.empty() && !command.assignments.empty()) hide_from_grants();
    for (const Argument& assigned : arguments(command.assignments, scene)) assignment(assigned, scene);
    outcome = run(words, scene);
  } else {
    outcome = compound(command, std::move(scene));
  }
  own_danger_ = outer;
  variables_.resize(outer_variables);
  return outcome;
}

Outcome Judge::compound(const bash::Command& command, Scene scene) {
  using Kind = bash::Command::Kind;
  const Arguments words = arguments(command.words, scene);
  if (command.kind == Kind::group) return script(command.bodies.front(), scene);
  // Each of these can set a variable, or give a name another meaning.
  if (command.kind != Kind::subshell && command.kind != Kind::branches) hide_from_grants();
  if (command.kind == Kind::loop || command.kind == Kind::test) {
    for (const Argument& word : words) use(word, Use::read, scene);
  }
  const bool defines = command.kind == Kind::function;
  const std::string outer_function = std::exchange(function_, defines ? command.name : function_);
  const int outer_forks = std::exchange(forks_, defines ? 0 : forks_);
  for (const bash::Script& body : command.bodies) {
    const Outcome outcome = script(body, scene);
    if (command.kind != Kind::subshell)
      scene.folders = either(scene.folders, either(outcome.succeeded, outcome.failed));
  }
  function_ = outer_function;
  forks_ = outer_forks;
  return Outcome::staying(scene);
}

Arguments Judge::arguments(std::span<const bash::Word> words, const Scene& scene) {
  Arguments all;
  for (const bash::Word& word : words) {
    const int downloads_before = downloads_;
    for (const bash::Piece& piece : word.pieces) {
      if (!piece.script.empty()) script(piece.script, scene);
      // `${X:=1}` and arithmetic can set variables.
      if (piece.kind == bash::Piece::Kind::expansion && piece.text.contains('=')) hide_from_grants();
    }
    for (Argument& argument : expand(word, around_.home)) {
      if (!afford(work_of_a_word + argument.text.size())) return {};
      argument.downloaded = downloads_ > downloads_before;
      if (!argument.known) raise(Danger::ordinary);
      all.push_back(std::move(argument));
    }
  }
  return all;
}

void Judge::redirect(const bash::Redirect& redirect, Scene& scene) {
  const std::string& operation = redirect.operation;
  for (const Argument& target : arguments({redirect.target.get(), 1}, scene)) {
    const bool is_socket = target.text.starts_with("/dev/tcp/") || target.text.starts_with("/dev/udp/");
    if (operation.starts_with("<<")) {
      scene.input = {true, target.downloaded, document_of(*redirect.target, around_.home)};
    } else if (is_socket) {
      ++downloads_;
      scene.input = {true, true};
      hide_from_grants();
    } else if (operation.ends_with('&') && is_descriptor(target.text)) {
      continue;
    } else if (operation == "<") {
      scene.input = {!target.known, target.downloaded};
      use(target, Use::read, scene);
    } else if (target.text != "/dev/null" && target.text != "/dev/stdout" && target.text != "/dev/stderr") {
      const Danger before = own_danger_;
      use(target, Use::write, scene);
      if (std::ranges::all_of(scene.folders,
                              [&](const Folder& folder) { return places_.is_scratch(target, folder); })) {
        own_danger_ = before;
        if (operation == ">" && target.text.starts_with('/')) scratch_files_.insert(target.text);
      } else {
        hide_from_grants();
      }
    }
  }
}

// Of `NAME=VALUE`.
void Judge::assignment(const Argument& assigned, const Scene& scene) {
  const std::size_t equals = assigned.text.find('=');
  if (equals == std::string::npos || !assigned.known) hide_from_grants();
  if (equals == std::string::npos) return;
  const Danger before = own_danger_;
  raise(Danger::ordinary);
  if (is_harmless_variable(assigned.text)) {
    own_danger_ = before;
    return;
  }
  const Argument value = assigned.from(equals + 1);
  if (value.known && find_program("$" + assigned.text.substr(0, equals)) != nullptr) {
    code(value, scene);
  } else {
    use(value, Use::any, scene);
  }
  own_danger_ = before;
  variables_.push_back(assigned.text);
}

}  // namespace adze::commands
