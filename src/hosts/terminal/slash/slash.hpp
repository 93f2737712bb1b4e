// A slash command is a row of the table in table.cpp. Help and completion come from the table.
#pragma once

#include "hosts/cli/command_line.hpp"
#include "hosts/terminal/conversation.hpp"

namespace adze::terminal {

class SlashCall;

struct SlashCommand {
  enum class When : std::uint8_t {
    between_turns,        // off the drawing thread, so it may wait and ask
    any_time,             // on the drawing thread, once there is a session: it must be quick, and cannot ask
    even_at_start,        // likewise, and it needs no session
    any_time_when_quick,  // what may wait runs between turns
  };
  std::string name;
  std::string usage;  // what follows the name
  std::string summary;
  std::function<Result<>(SlashCall&)> run;
  When when = When::between_turns;
};

// `runtime` is null until the session has started. Of two rows with one name, the first counts.
std::vector<SlashCommand> slash_commands(const Runtime* runtime);

struct SlashLine {
  SlashCommand command;
  std::string argument;
};
// Nothing for text that is no command, such as a path; an error for an unknown name.
Result<std::optional<SlashLine>> parse_slash(std::string_view text, const Runtime* runtime);
std::vector<Suggestion> suggest_commands(std::string_view word, const Runtime* runtime);

// What a command works with. As a Console, it lets a subcommand do the work.
class SlashCall final : public Console {
 public:
  SlashCall(Conversation& its_conversation, Bridge& its_bridge, const SlashLine& line, Cancel cancel)
      : conversation(its_conversation),
        bridge(its_bridge),
        name(line.command.name),
        argument(line.argument),
        cancel_(std::move(cancel)) {}

  Result<> print(std::string_view text) override;
  Result<> print_json(const Json& value) override;
  void tell(std::string_view text) override { bridge.tell(text); }
  bool confirm(std::string_view question) override;
  std::optional<std::string> read_line(std::string_view question, const Cancel& until) override;
  Cancel cancel() override { return cancel_; }

  // These wait for the person, and fail with `cancelled` on Esc. A line is never empty; a secret one is not shown.
  Result<std::string> ask_line(std::string question);
  Result<std::string> ask_secret(std::string question);
  // The index of the chosen option, as in `choose({.question = "Which?", .options = {"this", "that"}})`.
  Result<std::size_t> choose(Choice::Spec spec) { return bridge.choose(std::move(spec), cancel_); }

  // The argument, cut at spaces. Quotes around a word keep its spaces.
  std::vector<std::string> words() const;
  // The name and then those words, as the subcommand of that name takes them.
  std::vector<std::string> name_and_words() const;
  // Runs `adze ARGUMENTS...` in this workspace, and gives its exit code.
  Result<int> run_subcommand(const std::vector<std::string>& arguments);
  Result<CommandLine> command_line(const std::vector<std::string>& arguments) const;
  // Once the command has ended, starts a turn with this prompt, which is not shown.
  void send(std::string prompt) { bridge.post(mail::Prompt{std::move(prompt)}); }
  // The model reads it at its next step.
  void tell_model(std::string text) const { agent().inbox->post_notice(std::move(text), Inbox::Urgency::quiet); }

  // As they are on the disk now, with `changes` on top.
  Result<Settings> settings_now(const Overrides& changes = {}) const;
  // It lasts until the command opens another session.
  Runtime& runtime() const { return *conversation.runtime(); }
  AgentContext& agent() const { return runtime().agent().context(); }

  Conversation& conversation;
  Bridge& bridge;
  std::string name;
  std::string argument;  // all that follows the name

 private:
  Cancel cancel_;
};

// For a command, a skill or a server's prompt, which the turn itself expands.
Result<> send_as_prompt(SlashCall& call);

// For a row whose work is all done by the subcommand of its name: `/NAME WORDS` runs `adze NAME WORDS`.
Result<> run_namesake(SlashCall& call);

}  // namespace adze::terminal
