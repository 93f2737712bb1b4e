#include <algorithm>
#include "base/text.hpp"
#include "policy/commands/judge.hpp"

namespace adze::commands {
namespace {

constexpr int max_wrapping = 16;
constexpr std::string_view runs_download =
    "It runs code straight from the network. Save it to a file, and read it first.";

// `./ls` may be anything.
bool is_installed(std::string_view program) {
  const std::string_view folder = program.substr(0, program.size() - base_name(program).size());
  return folder.empty() || folder == "/bin/" || folder == "/usr/bin/";
}

// Whether a shell or an interpreter with these operands takes its program from its input.
bool names_no_program(std::span<const Argument> operands) {
  if (operands.empty()) return true;
  const std::string& first = operands.front().text;
  return first == "-" || first == "/dev/stdin" || first == "/dev/fd/0";
}

// Of a pattern such as `config/.env*`, the name that it spells out.
Argument name_in(std::string_view pattern) {
  if (pattern.ends_with('*')) pattern.remove_suffix(1);
  return {std::string(base_name(pattern))};
}

}  // namespace

// Everything that one command starts comes by here, so this bounds the depth.
Outcome Judge::run(Words words, const Scene& scene) {
  std::size_t work = depth_ < max_wrapping ? 0 : work_left_;
  for (const std::string& variable : variables_) work += variable.size();
  for (const Argument& word : words) work += word.text.size() + 1;
  if (words.empty() || !afford(work)) return Outcome::staying(scene);
  std::vector<CommandPart>& parts = effects_.command->parts;
  const std::size_t index = parts.size();
  parts.push_back({.variables = variables_});
  for (const Argument& word : words) parts.back().words.push_back(word.text);
  const Danger outer = own_danger_;

  const Argument& program = words.front();
  if (program.downloaded) raise(Danger::risky, runs_download);
  if (program.wild || (!program.known && base_name(program.text).contains(unknown_part))) {
    raise(Danger::risky, "Which program it runs is not known. Spell its name out.");
  }
  if (forks_ > 0 && !function_.empty() && program.text == function_) raise(Danger::destructive, "It is a fork bomb.");
  ++depth_;
  Outcome outcome = call(words, scene);
  --depth_;

  // A wrapper such as `timeout` passes its variables on, and the command inside it answers for them.
  const bool wraps = parts.size() > index + 1;
  const bool has_own_variables = parts[index].variables.size() > of_whole_line_;
  const bool plain_env = wraps && program.text == "env" && !words[1].text.starts_with('-');
  parts[index].needs_rule = !plain_env && (own_danger_ > Danger::observing || (has_own_variables && !wraps));
  own_danger_ = outer;
  return outcome;
}

Outcome Judge::call(Words words, Scene scene) {
  const Call call = read_call(words);
  const Program& program = *call.program;
  Outcome stays = Outcome::staying(scene);
  judge_class(call, words);
  if (call.downloads) ++downloads_;
  found_processes_ = found_processes_ || program.finds_processes;
  if (program.special == Program::Special::find) {
    find(words.subspan(1), scene);
    return stays;
  }
  judge_options(call, scene);
  if (program.special != Program::Special::none) {
    Outcome outcome = special(call, words, scene);
    return call.has(&Program::folder) ? stays : outcome;
  }
  if (program.interprets) interpreter(call, scene);
  if (program.runs && !program.interprets) {
    if (call.has(&Program::lists) || call.operands.size() <= *program.runs) return stays;
    const Outcome outcome = run(Words(call.operands).subspan(*program.runs), scene);
    // Only the shell's own wrappers can change its folder.
    return words.front().text == "command" || words.front().text == "builtin" ? outcome : stays;
  }
  judge_operands(call, call.operands, scene);
  const bool passes_input_on = words.size() == 1 && words.front().text == "cat";
  return {stays.succeeded, stays.failed, passes_input_on ? scene.input.text : std::nullopt};
}

void Judge::judge_class(const Call& call, Words words) {
  const Program& program = *call.program;
  const bool asks_version = call.listed && words.size() == 2 && words[1].text == "--version" &&
                            program.danger == Danger::ordinary && program.special == Program::Special::none;
  const bool harmless = call.has(&Program::harmless) || (words.size() == 2 && words[1].text == "--help");
  if (!asks_version) raise(harmless ? std::min(program.danger, Danger::ordinary) : program.danger, program.why);
  for (const Option& option : call.options) {
    if (option.is(&Program::risky)) raise(Danger::risky, option.program->why);
  }
  const bool too_many = program.most && call.operands.size() > *program.most && !call.has(&Program::lists);
  // A project can pin the version of a tool, and with it the program that answers.
  const bool unconfined = (call.needs_sandbox || asks_version) && !around_.sandboxed;
  if (too_many || call.has(&Program::acts) || !is_installed(words.front().text)) raise(Danger::ordinary);
  if (!unconfined) return;
  effects_.danger = std::max(effects_.danger, Danger::ordinary);
  effects_.command->parts.back().looks_unconfined = true;
}

void Judge::judge_options(const Call& call, Scene& scene) {
  for (const Option& option : call.options) {
    if (option.is(&Program::output)) raise(Danger::ordinary);
    if (!option.value) continue;
    const Argument& value = *option.value;
    if (option.is(&Program::script)) {
      code(value, scene);
    } else if (option.is(&Program::output)) {
      use(value, Use::write, scene);
    } else if (option.is(&Program::folder)) {
      use(value, Use::read, scene);
      Folders moved;
      for (const Folder& folder : scene.folders) moved.insert(Places::locate(value, folder));
      scene.folders = std::move(moved);
    } else if (option.is(&Program::names)) {
      if (!value.text.starts_with('!') && !call.has(&Program::lists)) use(name_in(value.text), Use::read, scene);
    } else if (option.is(&Program::path) || !(option.is(&Program::text) || option.is(&Program::pattern))) {
      use(value, option.program->danger == Danger::observing ? Use::read : Use::any, scene);
    }
  }
}

void Judge::judge_operands(const Call& call, Words operands, const Scene& scene) {
  using enum Program::Operands;
  const Program& program = *call.program;
  const bool lists = call.has(&Program::lists);
  // In `chmod -R -w x` the mode has passed for an option.
  const bool lone_target = program.operands == written && operands.size() == 1;
  const bool first_is_text = program.first_is_text && !lists && !lone_target && !call.has(&Program::pattern);
  const Use reading = program.danger == Danger::observing && !call.has(&Program::acts) ? Use::read : Use::any;
  const Use writing = lists ? Use::any : call.has(&Program::recursive) ? Use::tree : Use::write;
  for (const Argument& operand : operands) {
    if (program.operands == text || (first_is_text && &operand == &operands.front())) {
      // The shell puts names in place of a wildcard, whatever the program takes them for.
      if (operand.wild) use(operand, Use::read, scene);
    } else {
      const bool changed =
          program.operands == written || (program.operands == last_written && &operand == &operands.back());
      use(operand, changed ? writing : reading, scene);
      if (program.follows_links && writing == Use::tree && !operand.wild && !operand.text.empty()) {
        use({operand.text + "/", operand.known}, writing, scene);
      }
    }
  }
}

void Judge::use(const Argument& argument, Use how, const Scene& scene) {
  // To read back what the line itself has written shows no more than a pipe would.
  const bool reads_own_output = how == Use::read && argument.known && scratch_files_.contains(argument.text);
  const Danger before = own_danger_;
  for (const Folder& folder : scene.folders) {
    if (!afford(argument.text.size())) return;
    Finding finding = places_.judge(argument, folder, how);
    if (finding.danger == Danger::destructive && scene.folders.size() > 1 && !argument.text.starts_with('/')) {
      finding.why += " That is where it runs if a `cd` before it fails or is skipped: join them with `&&`.";
    }
    raise(finding.danger, finding.why);
  }
  if (reads_own_output) own_danger_ = before;
}

// An argument that a shell will run.
Outcome Judge::code(const Argument& source, const Scene& scene) {
  if (source.downloaded) raise(Danger::risky, runs_download);
  if (!afford(depth_ < max_wrapping ? 0 : work_left_)) return Outcome::staying(scene);
  ++depth_;
  Outcome outcome = text(source.text, scene);
  --depth_;
  return outcome;
}

void Judge::interpreter(const Call& call, const Scene& scene) {
  const auto gives_code = [](const Option& option) { return option.is(&Program::text); };
  const auto downloaded = [](const Option& option) { return option.value && option.value->downloaded; };
  const bool inline_code = std::ranges::any_of(call.options, gives_code);
  const bool runs_input = !inline_code && names_no_program(call.operands);
  const bool runs_file = !inline_code && !runs_input;
  if ((runs_input && scene.input.downloaded) || (runs_file && call.operands.front().downloaded) ||
      std::ranges::any_of(call.options, downloaded)) {
    raise(Danger::risky, runs_download);
  }
}

void Judge::shell(const Call& call, const Scene& scene) {
  Words operands = call.operands;
  if (call.option("-c") != nullptr && !operands.empty()) {
    code(operands.front(), scene);
    operands = operands.subspan(1);
  } else if (!names_no_program(operands) && call.option("-s") == nullptr) {
    if (operands.front().downloaded) raise(Danger::risky, runs_download);
  } else if (scene.input.downloaded) {
    raise(Danger::risky, runs_download);
  } else if (scene.input.text) {
    code({*scene.input.text}, {scene.folders});
  } else if (scene.input.piped) {
    raise(Danger::risky, "It pipes commands that cannot be seen into a shell.");
  }
  judge_operands(call, operands, scene);
}

}  // namespace adze::commands
