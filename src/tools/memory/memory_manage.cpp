// The `memory_manage` tool.
#include "base/text.hpp"
#include "tools/memory/session.hpp"

namespace adze::memory {
namespace {

Change change_in(const Json& arguments) {
  // Models that fill in every argument send empty text for what they mean to leave.
  const auto given = [&](std::string_view name) {
    const std::string& text = text_at(arguments, name);
    return text.empty() ? std::nullopt : std::optional(text);
  };
  return {given("title"), given("content"), given("kind"), given("scope")};
}

// What a person is asked to approve. An error says why the call cannot work.
Result<std::string> preview_of(Session& session, const Json& arguments, const CallContext& context) {
  if (!session.may_change(context)) {
    return fail(Code::read_only, "Memory cannot be changed {}. Put what is worth keeping in your answer.",
                context.profile().leads() ? "in a scripted run" : "by a worker");
  }
  const std::string& action = text_at(arguments, "action");
  Memory memory;
  if (action != "save") {
    if (!arguments.contains("id")) return fail(Code::invalid_arguments, "`id` is required to {}.", action);
    memory = TRY(session.store().get(integer_at(arguments, "id"), context.cancel()));
  }
  if (action == "forget") return "Forget:\n" + line_of(memory);

  const Change change = TRY(session.store().checked(change_in(arguments)));
  if (action == "save" && !change.content) return fail(Code::invalid_arguments, "`content` is required to save.");
  if (!change.title && !change.content && !change.kind && !change.scope) {
    return fail(Code::invalid_arguments, "Give the `title`, `content`, `kind` or `scope` that is to change.");
  }
  if (action == "save") TRY(session.may_save(context.transcript()));
  return fmt::format("{} ({}, {}): {}\n{}", action == "save" ? "Remember" : line_of(memory) + "\nbecomes",
                     change.kind.value_or(memory.kind), change.scope.value_or(memory.scope),
                     change.title.value_or(memory.title), change.content.value_or(memory.content));
}

Result<ToolResult> manage_memory(Session& session, const Json& arguments, CallContext& call) {
  const std::string& action = text_at(arguments, "action");
  const std::int64_t id = integer_at(arguments, "id");
  if (action == "forget") {
    TRY(session.store().forget(id, call.cancel()));
    return ToolResult{.text = fmt::format("Forgot #{}.", id), .data = {{"id", id}}};
  }
  Change change = change_in(arguments);
  if (Session::has_seen_unverified(call.transcript())) change.confirmed = false;
  const Memory memory = TRY(action == "save" ? session.store().save(change, call.cancel())
                                             : session.store().update(id, change, call.cancel()));
  if (action == "save") session.count_save(call.transcript());

  std::string text = fmt::format("{} #{}.", action == "save" ? "Saved" : "Updated", memory.id);
  if (change.content.value_or(memory.content) != memory.content ||
      change.title.value_or(memory.title) != memory.title) {
    text += " A secret in it was redacted.";
  }
  if (!memory.confirmed) {
    text += fmt::format(
        " It may stem from the web, a server or a worker, so it is not recalled unasked until the user runs "
        "`/memory confirm {}`.",
        memory.id);
  }
  return ToolResult{.text = text, .data = {{"id", memory.id}, {"confirmed", memory.confirmed}}};
}

}  // namespace

Tool manage_tool(std::shared_ptr<Session> session) {
  const auto prepare = [session = std::move(session)](const Json& arguments, CallContext& context) -> Result<Prepared> {
    const auto preview = preview_of(*session, arguments, context);
    return Prepared{.effects = {.tier = Tier::write},
                    .subject = excerpt(preview.value_or(text_at(arguments, "action")), 200),
                    .preview = preview.value_or(""),
                    .doomed = preview ? std::nullopt : std::optional(preview.error()),
                    .run = [=](CallContext& call) { return manage_memory(*session, arguments, call); }};
  };
  return {.name = "memory_manage",
          .summary = "remember for later sessions",
          .description =
              "Save, update or forget a memory for later sessions. Save what the user asks you to, and what lasts and "
              "is not in the files: one point each, in words that a later prompt would use. Never a secret or a "
              "task's progress. Update a memory that is wrong instead of adding another.",
          .params = {{.name = "action", .required = true, .choices = {"save", "update", "forget"}},
                     {.name = "id", .type = Type::integer, .about = "To update or forget"},
                     {.name = "title"},
                     {.name = "content", .about = "At most 2 KiB"},
                     {.name = "kind", .about = "Default fact", .choices = {kinds.begin(), kinds.end()}},
                     {.name = "scope",
                      .about = "workspace (default): this folder; project: each clone of the repository; brand: "
                               "projects of one brand; user or global: everywhere",
                      .choices = {scopes.begin(), scopes.end()}}},
          .tier = Tier::write,
          .lane = Lane::free,
          .aliases = {"local.memory"},
          .lock_key = [](const Json&) { return "memory"; },
          .prepare = prepare};
}

}  // namespace adze::memory
