#include "app/typed_prompt.hpp"

#include "app/compat/names.hpp"
#include "app/knowledge.hpp"
#include "base/text.hpp"
#include "core/attachments.hpp"
#include "tools/mcp/content.hpp"
#include "tools/mcp/server.hpp"
#include "tools/skills/expand.hpp"
#include "workspace/setup_files.hpp"

namespace adze {
namespace {

mcp::Server* server_of_prompt(const Runtime& runtime, std::string_view name) {
  if (!runtime.servers) return nullptr;
  for (const auto& server : runtime.servers->all()) {
    if (name.starts_with(fmt::format("mcp__{}__", server->config().name))) return server.get();
  }
  return nullptr;
}

// The words go to the prompt's arguments in order, and the last argument takes the rest.
Result<ToolResult> server_prompt(mcp::Server& server, std::string_view command, std::string_view arguments,
                                 const Cancel& cancel) {
  const std::string_view name = command.substr(std::string_view("mcp____").size() + server.config().name.size());
  const Json listed = TRY(server.list("prompts/list", "prompts", cancel));
  std::vector<std::string> names;
  for (const Json& prompt : list_of(listed)) {
    if (replace_all(names.emplace_back(text_at(prompt, "name")), " ", "_") != name) continue;
    const std::vector<std::string> words = skills::split_arguments(arguments);
    const Json::array_t& wanted = list_at(prompt, "arguments");
    Json values = Json::object();
    for (std::size_t i = 0; i < wanted.size(); ++i) {
      if (i < words.size())
        values[text_at(wanted[i], "name")] = i + 1 < wanted.size() ? words[i] : join(std::span(words).subspan(i), " ");
      if (i >= words.size() && flag_at(wanted[i], "required"))
        return fail(Code::invalid_arguments, "/{} needs its argument `{}`.", command, text_at(wanted[i], "name"));
    }
    return mcp::from_prompt_get(
        TRY(server.request({"prompts/get", {{"name", names.back()}, {"arguments", values}}}, cancel)));
  }
  return fail(Code::not_found, "The MCP server {} has no prompt `{}`. It has: {}.", server.config().name,
              excerpt(name, 80), join(names, ", "));
}

class CommandTurn {
 public:
  CommandTurn(Runtime& runtime, const skills::Skill& skill, const Cancel& cancel)
      : runtime_(runtime), skill_(skill), cancel_(cancel) {}

  Result<TurnResult> run(Message prompt, std::string_view arguments, const Message& more, const Limits& limits) {
    const bool trusted = !skill_.plugin.empty() || is_trusted(skill_.file);
    const std::shared_ptr<void> granted = runtime_.policy->grant_for_now(grants(trusted));
    const std::string body = TRY(skills::body_of(skill_));
    const std::string text =
        skills::introduced(
            skill_, TRY(skills::expand(skill_, body, arguments, std::bind_front(&CommandTurn::output_of, this)))) +
        files_named_in(body);
    prompt.text += fmt::format("{}skill>\n{}{}\n</attached_skill>{}", attachment_start,
                               skill_.is_command ? "" : "Follow this skill now. ", text, more.text);
    if (!skill_.is_command) prompt.topic = std::string(skill_topic) + skill_.name;

    const std::shared_ptr<Model> usual = runtime_.model;
    const std::shared_ptr<Model> own =
        TRY(runtime_.model_for_file(trusted || !skill_.of_project ? skill_.model : "", cancel_));
    if (skill_.agent) return in_worker(prompt, text + more.text, own != usual ? own->name() : "");
    runtime_.set_model(own);
    TurnResult turn = runtime_.agent().run_turn(std::move(prompt), limits, cancel_);
    runtime_.set_model(usual);
    return turn;
  }

 private:
  std::vector<Rule> grants(bool trusted) const {
    std::vector<Rule> rules;
    if (skill_.agent) rules.push_back({Rule::Kind::tool, "subagent"});  // the user has asked for the worker
    if (!trusted && !skill_.allowed_tools.empty()) {
      runtime_.notify(fmt::format("The allowed-tools of {} grant nothing until you have read it and run `adze trust`.",
                                  skill_.file.native()));
      return rules;
    }
    const Path& project = runtime_.lead->place->project().root();
    for (const std::string& entry : skill_.allowed_tools) {
      const std::string text = replace_all(entry, "${CLAUDE_PLUGIN_ROOT}", skill_.plugin.native());
      if (auto rule = compat::parse_rule(text, compat::RuleUse::grants, project, project))
        rules.push_back(std::move(*rule));
    }
    return rules;
  }

  Result<std::string> output_of(const std::string& script, const os::Variables& variables) const {
    const Json arguments = {{"command", script}, {"environment", variables}, {"timeoutSeconds", 120}};
    const auto result = runtime_.agent().dispatcher().run("shell", dump(arguments), cancel_);
    if (result->error)
      return fail(*result->error, "/{} needs the output of `{}`. {}", skill_.name, excerpt(script, 200), result->text);
    // The result's own text is within the limit on length, and tells of a failure.
    return std::string(trim(result->text == "[exit code 0]" ? "" : result->text));
  }

  // Only the file's own text can name them, never an argument or a command's output.
  std::string files_named_in(std::string_view body) const {
    std::string attached;
    const Workspace& project = runtime_.lead->place->project();
    for (const std::string& name : imports_in(body)) {
      Path file = runtime_.workspace().root() / os::expand_home(name);
      if (!os::exists(file)) file = skill_.file.parent_path() / name;
      if (!os::exists(file) || os::is_folder(file)) continue;
      const bool confined = skill_.of_project || is_within(file, project.root());
      const auto content = read_setup_file(file, confined ? &project : nullptr,
                                           max_setup_bytes - std::min(attached.size(), max_setup_bytes));
      if (content) attached += attached_file(name, *content);
      if (!content) runtime_.notify(fmt::format("{} is not attached. {}", name, content.error().message));
    }
    return attached;
  }

  // The conversation keeps the command and the worker's answer, and nothing of its steps.
  Result<TurnResult> in_worker(const Message& prompt, const std::string& task, const std::string& model) const {
    Agent& agent = runtime_.agent();
    const Result<> begun = agent.begin_turn(&prompt, cancel_);
    const Json arguments = {{"task", task}, {"agent", skill_.agent.value_or("")}, {"model", model}};
    const auto result = begun ? agent.dispatcher().run("subagent", dump(arguments), cancel_) : nullptr;
    if (result && result->ok()) {
      agent.context().transcript->add({.text = std::string(typed_part(prompt.text))});
      agent.context().transcript->add({.role = Role::assistant, .text = result->text});
      agent.context().emit(event::TextDelta{result->text});
    }
    agent.end_turn();
    if (!result) return std::unexpected(begun.error());
    if (result->error) return fail(*result->error, "{}", result->text);
    return TurnResult{Status::success, result->text, static_cast<int>(integer_at(result->data, "steps")),
                      static_cast<int>(integer_at(result->data, "toolCalls"))};
  }

  Runtime& runtime_;
  const skills::Skill& skill_;
  const Cancel& cancel_;
};

Result<TurnResult> expand_and_run(Runtime& runtime, TypedPrompt typed, const Limits& limits, const Cancel& cancel) {
  const std::string_view text = typed.text;
  const std::size_t name_end = std::min(text.find_first_of(" \t\r\n"), text.size());
  const std::string_view name = text.starts_with('/') ? text.substr(1, name_end - 1) : "";
  const std::string_view arguments = trim(text.substr(name_end));
  const auto library =
      name.empty() ? std::nullopt : std::optional(find_skills(runtime.settings, runtime.lead->place->project()));
  const skills::Skill* skill = library ? library->find(name) : nullptr;
  if (skill != nullptr && !(skill->enabled && skill->for_user)) skill = nullptr;
  mcp::Server* server = server_of_prompt(runtime, name);

  // A script's arguments may be anyone's words, such as the title of a bug report.
  const bool attaches = typed.at_terminal || (skill == nullptr && server == nullptr);
  const auto tell = [&](event::Notice notice) { runtime.host.on_event({"", std::move(notice)}); };
  Message prompt = attaches
                       ? with_attachments(typed.text, runtime.folders(), Seen(*runtime.agent().context().transcript),
                                          typed.at_terminal ? Mentioner::person : Mentioner::script, tell)
                       : Message{.text = typed.text};
  std::ranges::move(typed.more.images, std::back_inserter(prompt.images));
  if (skill != nullptr)
    return CommandTurn(runtime, *skill, cancel).run(std::move(prompt), arguments, typed.more, limits);
  if (server != nullptr) {
    ToolResult given = TRY(server_prompt(*server, name, arguments, cancel));
    prompt.text += fmt::format("{}prompt>\n{}\n</attached_prompt>", attachment_start, given.text);
    std::ranges::move(given.images, std::back_inserter(prompt.images));
  }
  prompt.text += typed.more.text;
  return runtime.agent().run_turn(std::move(prompt), limits, cancel);
}

}  // namespace

TurnResult run_typed(Runtime& runtime, TypedPrompt typed, const Limits& limits, const Cancel& cancel) {
  auto turn = expand_and_run(runtime, std::move(typed), limits, cancel);
  if (turn) return std::move(*turn);
  return {cancel.stop_requested() ? Status::cancelled : Status::error, turn.error().message};
}

bool names_server_prompt(const Runtime& runtime, std::string_view name) {
  return server_of_prompt(runtime, name) != nullptr;
}

}  // namespace adze
