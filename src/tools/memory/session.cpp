#include "tools/memory/session.hpp"

#include "base/quoted.hpp"
#include "tools/memory/downloads.hpp"

namespace adze::memory {
namespace {

constexpr int saves_a_turn = 5;
constexpr int saves_a_session = 20;
constexpr std::size_t opening_bytes = 1024;
constexpr std::size_t recall_bytes = 2048;
// The longest. With less, thousands of memories might be read only to be found a few bytes too long.
constexpr std::size_t label_bytes = std::string_view("- #123456 (preference, workspace) : \n").size();
constexpr std::string_view reminder_source = "your memory of earlier sessions (it may be out of date)";

// Fills `room` with whole memories, in the selection's order. `known` is text that the model has already.
Result<Memories> fitting(Store& store, Selection selection, std::size_t room, std::string_view known,
                         const Cancel& cancel) {
  // A memory of the largest size must come back too, though its label takes it past the room.
  bool first = room >= max_content_bytes;
  selection.confirmed_only = true;
  selection.might_take = [&](std::size_t bytes) { return first || bytes + label_bytes <= room; };
  selection.take = [&](const Memory& memory) {
    const std::string line = line_of(memory) + '\n';
    if (known.contains(line) || (line.size() > room && !first)) return false;
    room -= std::min(room, line.size());
    first = false;
    return true;
  };
  return store.select(selection, cancel);
}

std::string reminder(const Memories& memories) {
  std::vector<std::string> lines;
  std::ranges::transform(memories, std::back_inserter(lines), line_of);
  return lines.empty() ? "" : quoted_data(reminder_source, join(lines, "\n"));
}

// Read from the conversation itself, so that it is right after a compaction, a rewind and a resume.
std::string reminders_so_far(const Request& request) {
  std::string known = request.prefix ? request.prefix->system : "";
  for (const auto& message : request.messages) {
    if (message->role == Role::notice && message->text.contains(reminder_source)) known += message->text;
  }
  return known;
}

std::int64_t saves_so_far(const Transcript& transcript) { return integer_at(transcript.state("memory"), "saves"); }

}  // namespace

std::string line_of(const Memory& memory) {
  return fmt::format("- #{} ({}, {}{}) {}{}{}", memory.id, memory.kind, memory.scope,
                     memory.confirmed ? "" : ", unconfirmed", memory.title, memory.title.empty() ? "" : ": ",
                     memory.content);
}

bool fits_opening(const Memory& memory) {
  return memory.title.size() + memory.content.size() + label_bytes <= opening_bytes;
}

std::string Session::opening() {
  return reminder(fitting(*store_, {Selection::Order::worth}, opening_bytes, "", {}).value_or(Memories()));
}

Result<> Session::may_save(const Transcript& transcript) const {
  if (saves_so_far(transcript) >= saves_a_session) {
    return fail(Code::limit, "A session may save {} memories, and this one has. Update one instead.", saves_a_session);
  }
  if (saves_in_turn_ >= saves_a_turn) {
    return fail(Code::limit, "A turn may save {} memories, and this one has. Update one instead.", saves_a_turn);
  }
  return {};
}

void Session::count_save(Transcript& transcript) {
  ++saves_in_turn_;
  transcript.set_state("memory", {{"saves", saves_so_far(transcript) + 1}});
}

bool Session::has_seen_unverified(const Transcript& transcript) { return transcript.state("unverified") == true; }

void Session::note_unverified(Transcript& transcript) {
  if (!has_seen_unverified(transcript)) transcript.set_state("unverified", true);
}

Result<> Session::before_turn(AgentContext& agent, const Message* prompt, const Cancel& cancel) {
  saves_in_turn_ = 0;
  if (prompt == nullptr) return {};
  // The session is worth more than its memory, so it goes on without.
  const auto done = recall(agent, prompt->text, cancel);
  if (!done && !cancel.stop_requested() && !std::exchange(failure_told_, true)) agent.notify(done.error().message);
  return {};
}

Result<> Session::recall(AgentContext& agent, std::string_view prompt, const Cancel& cancel) {
  // Of a long prompt, the request is at one of the ends; the middle is what was pasted.
  constexpr std::size_t end_bytes = 2048;
  const std::string ends = fmt::format("{}\n{}", head_of(prompt, end_bytes), tail_of(prompt, end_bytes));
  const std::string known = reminders_so_far(agent.transcript->request());
  const Memories memories = TRY(fitting(*store_, {Selection::Order::match, ends}, recall_bytes, known, cancel));
  if (!memories.empty()) agent.inbox->post_notice(reminder(memories), Inbox::Urgency::quiet);
  for (const Memory& memory : memories) recalled_.push_back(memory.id);
  return {};
}

void Session::after_call(const CallView& view, ToolResult& result) {
  if (!view.ran || result.error == Code::blocked_url) return;
  if (view.effects.unverified || may_download(view.effects, view.arguments)) note_unverified(view.context.transcript());
}

// Uses are counted now, so that no request waits for a write.
void Session::after_turn(AgentContext& /*agent*/) {
  const std::vector<std::int64_t> ids = std::exchange(recalled_, {});
  if (ids.empty() || access_ == Access::read_only) return;
  const CancelScope briefly({}, after(Millis(50)));
  (void)store_->count_uses(ids, briefly.token());
}

}  // namespace adze::memory
