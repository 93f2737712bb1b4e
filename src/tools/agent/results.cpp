// `read_tool_result` and `context`, which share the paging.
#include "tools/agent/results.hpp"
#include "base/text.hpp"

namespace adze {
namespace {

constexpr std::size_t page_characters = 16'000;

std::string lines_holding(std::string_view text, const std::string& query) {
  constexpr std::size_t around = 300;  // of a very long line, only this much on each side of the query
  std::string found;
  std::size_t number = 1;
  for (std::size_t at = 0; (at = text.find(query)) != std::string_view::npos;) {
    const std::size_t start = at == 0 ? 0 : text.rfind('\n', at - 1) + 1;
    const std::size_t end = std::min(text.find('\n', at + query.size() - 1), text.size());
    number += static_cast<std::size_t>(std::ranges::count(text.substr(0, start), '\n'));
    found += fmt::format("{}→{}{}\n", number, tail_of(text.substr(start, at - start), around),
                         head_of(text.substr(at, end - at), query.size() + around));
    number += static_cast<std::size_t>(std::ranges::count(text.substr(start, end - start), '\n')) + 1;
    text.remove_prefix(std::min(end + 1, text.size()));
  }
  return found;
}

Result<ToolResult> result_page(const Json& arguments, const CallContext& context) {
  std::string whole = TRY(context.transcript().original(text_at(arguments, "id")));
  if (const std::string& query = text_at(arguments, "query"); !query.empty()) {
    whole = lines_holding(whole, query);
    if (whole.empty()) return ToolResult{.text = "No line of that result holds this text.", .data = {{"total", 0}}};
  }
  const std::size_t total = count_characters(whole);
  const auto offset = static_cast<std::size_t>(integer_at(arguments, "offset"));
  if (offset >= total)
    return fail(Code::invalid_arguments, "`offset` is past the end: there are {} characters.", total);
  const std::string_view rest = std::string_view(whole).substr(after_characters(whole, offset));
  ToolResult result{.text = std::string(rest.substr(0, after_characters(rest, page_characters)))};
  result.data = {{"text", result.text}, {"total", total}};
  if (const std::size_t next = offset + page_characters; next < total) {
    result.data["nextOffset"] = next;
    result.text += fmt::format("\n[More: offset {} of {}.]", next, total);
  }
  return result;
}

Prepared own_business(std::string subject, std::function<Result<ToolResult>(CallContext&)> run) {
  return {.effects = {.tier = Tier::read, .plan_safe = true}, .subject = std::move(subject), .run = std::move(run)};
}

Result<Prepared> prepare_recall(const Json& arguments, CallContext& /*context*/) {
  if (text_at(arguments, "id").empty())
    return fail(Code::invalid_arguments, "`id` is required: the id of the call whose result you want.");
  return own_business(excerpt(text_at(arguments, "id"), 80),
                      [arguments](CallContext& call) { return result_page(arguments, call); });
}

}  // namespace

Tool read_tool_result_tool() {
  return {.name = "read_tool_result",
          .summary = "page a cut result",
          .description = "Read more of an earlier call's result.",
          .params = {{.name = "id", .required = true},
                     {.name = "offset", .type = Type::integer, .min = 0},
                     {.name = "query"}},
          .tier = Tier::read,
          .lane = Lane::free,
          .deferred = false,
          .pages_itself = true,
          .prepare = prepare_recall};
}

Tool context_tool(std::int64_t window, std::string compaction_key) {
  const auto status = [window](CallContext& call) -> Result<ToolResult> {
    const std::int64_t used = call.transcript().context_tokens();
    const std::int64_t size = call.context_window() > 0 ? call.context_window() : window;
    return ToolResult{.text = fmt::format("About {} of {} tokens are used ({}%).", used, size, used * 100 / size),
                      .data = {{"used", used}, {"window", size}}};
  };
  const auto compact = [key = std::move(compaction_key)](CallContext& call) -> Result<ToolResult> {
    if (call.context_window() == 0) return fail(Code::unavailable, "There is no conversation to compact here.");
    call.transcript().set_state(key, true);
    return ToolResult{.text = "Compaction follows when this round of calls has ended."};
  };
  return {.name = "context",
          .summary = "see or compact your context",
          .description =
              "status: the tokens used, and the window. compact: put a summary in the place of the older history. "
              "recall: page an earlier result, as read_tool_result does.",
          .params = {{.name = "action", .required = true, .choices = {"status", "compact", "recall"}},
                     {.name = "id", .about = "The call to recall"},
                     {.name = "offset", .type = Type::integer, .min = 0},
                     {.name = "query"}},
          .tier = Tier::read,
          .lane = Lane::free,
          .pages_itself = true,
          .aliases = {"local.context"},
          .prepare = [status, compact](const Json& arguments, CallContext& context) -> Result<Prepared> {
            const std::string& action = text_at(arguments, "action");
            if (action == "recall") return prepare_recall(arguments, context);
            return action == "status" ? own_business(action, status) : own_business(action, compact);
          }};
}

}  // namespace adze
