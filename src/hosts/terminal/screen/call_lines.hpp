// How tool calls and their results look.
#pragma once

#include "core/event.hpp"
#include "hosts/terminal/text/line.hpp"

namespace adze::terminal {

// "0.4s", "12s", "3m 05s".
std::string duration_text(Millis time);
// "950", "12.3k", "1.2M".
std::string token_text(std::int64_t tokens);

// One row: a mark, the tool, its subject, and `remark` at the end. The subject is what gives way.
Line call_row(const Line& mark, std::string_view tool, std::string_view subject, const Line& remark, int width);
// The last lines of a command's output as a terminal would have left them, one row each.
Lines output_tail(std::string_view bytes, int count, int width);
// `items` is [{text, status}].
Lines checklist_lines(const Json& items);

Line more_lines(std::size_t count, std::string_view unfold_key);
bool is_command(const ToolResult& result);
// A new plan reads better as Markdown than as a diff. Empty for any other diff.
Lines plan_lines(std::string_view diff, int width);

enum class Diffs : std::uint8_t { shown, seen_already };
// A finished call in brief. `worker` is empty for the main agent's.
Lines call_lines(const event::CallFinished& call, std::string_view worker, Diffs diffs, std::string_view unfold_key,
                 int width);
// Whether those lines leave anything out.
bool is_folded(const event::CallFinished& call, Diffs diffs);
// With nothing left out. `text` is that of the result before it was truncated for the model.
Lines whole_result(const event::CallFinished& call, std::string_view text);

}  // namespace adze::terminal
