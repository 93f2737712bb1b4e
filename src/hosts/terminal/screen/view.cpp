#include "hosts/terminal/screen/view.hpp"

#include "base/text.hpp"
#include "hosts/terminal/screen/call_lines.hpp"
#include "hosts/terminal/text/wrap.hpp"

namespace adze::terminal {
namespace {

constexpr std::size_t kept_output_bytes = 4096;
constexpr int running_output_lines = 5;
constexpr std::size_t shown_prompt_lines = 20;
constexpr std::size_t shown_answer_lines = 30;

Line spinner(Clock::time_point now) {
  constexpr std::array frames = {"⠋", "⠙", "⠹", "⠸", "⠼", "⠴", "⠦", "⠧", "⠇", "⠏"};
  return Line(frames[now.time_since_epoch() / Millis(100) % frames.size()], style::accent);
}

Millis between(Clock::time_point start, Clock::time_point end) { return std::chrono::floor<Millis>(end - start); }

// In whole seconds, which is calmer.
Line running_time(Clock::time_point start, Clock::time_point now) {
  const Millis time = between(start, now);
  if (time < Millis(1000)) return {};
  return Line(" " + (time < Millis(10'000) ? fmt::format("{}s", time.count() / 1000) : duration_text(time)),
              style::faint);
}

// Where a label's column would leave its text too little room, the text goes under it.
Lines stacked_if_cramped(Line line, int width) {
  const int column = line.hanging().value_or(0);
  if (column <= 4 || column * 2 < width || line.width() <= column) return {std::move(line)};
  const std::size_t start = row_starts(Line().add(line), column).at(1).offset;
  const std::size_t label_end = line.text().find_last_not_of(' ', start - 1) + 1;
  Lines lines(label_end > 0 ? 1 : 0, Line().add(line, 0, label_end));
  lines.push_back(Line("  ").add(line, start, line.text().size()).hang(2));
  return lines;
}

Lines remark_lines(std::string_view text, int width) {
  return wrap(prose(text, style::faint, Line("· ", style::faint)), width);
}

// The status line has the mode, and a worker's answer has been shown when it ended.
bool is_shown_elsewhere(std::string_view notice) {
  return notice.starts_with("You are in ") || notice.starts_with("You are now in ") ||
         notice.starts_with("Background worker-");
}

}  // namespace

void View::apply(const Event& event, Clock::time_point now) {
  const std::string& agent = event.agent;
  const auto on_running = [&](const event::CallRunning& running) {
    // A question shows as its dialog, and its time is the person's.
    if (Call* call = find_call(agent, running.id); call != nullptr && call->call.name != "ask") {
      call->subject = running.subject;
      call->running_since = now;
    }
  };
  const auto on_progress = [&](const event::CallProgress& progress) {
    if (Call* call = find_call(agent, progress.id)) {
      call->output =
          std::string(tail_of(call->output.append(tail_of(progress.text, kept_output_bytes)), kept_output_bytes));
    }
  };
  std::visit(
      Overloaded{
          [&](const event::CallStarted& started) { calls_.push_back({agent, {started.call.id, started.call.name}}); },
          on_running,
          on_progress,
          [&](const event::CallFinished& finished) { finish_call(agent, finished, now); },
          [&](const event::WorkerStarted& worker) { start_worker(agent, worker, now); },
          [&](const event::WorkerEnded& worker) { finish_worker(agent, worker, now); },
          [&](const event::Notice& notice) {
            if (notice.is_routine) return put(Block::output, remark_lines(notice.text, width_));
            put(Block::output,
                wrap(prose((agent.empty() ? "" : agent + ": ") + notice.text, {}, Line("! ", style::caution)), width_));
          },
          [&](const auto&) {
            if (agent.empty()) apply_to_reply(event.body);
          },
      },
      event.body);
}

void View::apply_to_reply(const Event::Body& body) {
  if (const auto* text = std::get_if<event::TextDelta>(&body)) {
    if (!std::exchange(phase_, {}).empty()) put(Block::reasoning, reasoning_.finish(width_));
    return put(Block::answer, answer_.feed(text->text, width_));
  }
  if (const auto* thought = std::get_if<event::ReasoningDelta>(&body)) {
    phase_ = "Thinking";
    if (shows_reasoning_) put(Block::reasoning, reasoning_.feed(thought->text, width_));
    return;
  }
  const auto* retry = std::get_if<event::Retry>(&body);
  if (retry != nullptr) answer_ = MarkdownStream();
  end_reply();
  if (retry != nullptr) {
    phase_ = "Trying again";
    put(Block::output,
        remark_lines(fmt::format("Trying again in {}: {}", duration_text(retry->delay), excerpt(retry->reason, 300)),
                     width_));
  } else if (const auto* delivered = std::get_if<event::Delivered>(&body)) {
    if (delivered->role == Role::user) return add_prompt(delivered->text);
    if (!is_shown_elsewhere(delivered->text))
      put(Block::output, {clip(Line("· " + excerpt(delivered->text, 400), style::faint), width_)});
  } else if (const auto* compaction = std::get_if<event::Compaction>(&body)) {
    put(Block::output,
        remark_lines(fmt::format("Compacted the conversation from {} to {} tokens.",
                                 token_text(compaction->tokens_before), token_text(compaction->tokens_after)),
                     width_));
  }
}

void View::end_reply() {
  phase_.clear();
  put(Block::reasoning, reasoning_.finish(width_));
  put(Block::answer, answer_.finish(width_));
  if (last_ == Block::answer) end_block();
}

void View::finish_call(const std::string& agent, event::CallFinished finished, Clock::time_point now) {
  Diffs diffs = Diffs::shown;
  bool is_told = false;
  // The time that counts is the call's own, without the wait for an approval.
  finished.elapsed = Millis(0);
  if (const Call* call = find_call(agent, finished.call.id)) {
    // The call of a background worker may end before the worker starts.
    is_told = call->has_worker || (finished.call.name == "subagent" && finished.result->ok());
    if (call->previewed) diffs = Diffs::seen_already;
    if (call->running_since) finished.elapsed = between(*call->running_since, now);
    calls_.erase(calls_.begin() + (call - calls_.data()));
  }
  if (const auto worker = std::ranges::find(workers_, agent, &Worker::name); worker != workers_.end()) ++worker->calls;
  // What a worker only looks at does not stay.
  const ToolResult& result = *finished.result;
  if (is_told || (!agent.empty() && result.ok() && result.diff.empty() && !is_command(result))) return;
  if (finished.call.name == "todo" && finished.result->ok()) {
    task_.clear();
    for (const Json& item : list_at(finished.result->data, "items")) {
      if (task_.empty() && text_at(item, "status") == "in_progress") task_ = excerpt(text_at(item, "text"), 200);
    }
  }
  put(Block::calls, call_lines(finished, agent, diffs, unfold_key_, width_));
  if (is_folded(finished, diffs)) fold(agent, finished);
}

void View::fold(const std::string& agent, const event::CallFinished& call) {
  constexpr std::size_t most_bytes = std::size_t{16} << 20;
  // Neither images nor a command's whole output are held.
  const auto slim =
      std::make_shared<const ToolResult>(ToolResult{.text = call.result->text, .diff = call.result->diff});
  folded_.push_front({agent, {{call.call.id, call.call.name}, call.subject, slim}});
  std::size_t bytes = 0;
  const auto is_too_much = [&](const Folded& each) {
    return (bytes += each.call.result->text.size() + each.call.result->diff.size() + 16384) > most_bytes;
  };
  folded_.erase(std::ranges::find_if(folded_.begin() + 1, folded_.end(), is_too_much), folded_.end());
}

void View::start_worker(const std::string& name, const event::WorkerStarted& started, Clock::time_point now) {
  workers_.push_back({name, started.call_id, started.title, now});
  if (Call* call = find_call("", started.call_id)) call->has_worker = true;
  put(Block::calls, {call_row(Line("▸", style::accent), name, started.title, {}, width_)});
}

void View::finish_worker(const std::string& name, const event::WorkerEnded& ended, Clock::time_point now) {
  const auto worker = std::ranges::find(workers_, name, &Worker::name);
  if (worker == workers_.end()) return;
  const Line remark(fmt::format(" {} · {}", counted(worker->calls, "call"), duration_text(between(worker->since, now))),
                    style::faint);
  Lines lines = {
      call_row(ended.ok ? Line("✓", style::good) : Line("✗", style::bad), name, worker->title, remark, width_)};
  Lines answer = markdown_lines(head_of(ended.answer, 65536), width_ - 2);
  if (answer.size() > shown_answer_lines) {
    fold(name,
         {{worker->call_id, "answer"}, worker->title, std::make_shared<const ToolResult>(ToolResult{ended.answer})});
    answer[shown_answer_lines - 1] = more_lines(answer.size() - shown_answer_lines + 1, unfold_key_);
    answer.resize(shown_answer_lines);
  }
  for (const Line& line : answer)
    lines.push_back(line.hanging() ? Line("  ").add(line).hang(2 + *line.hanging()) : line);
  if (!ended.changed.empty())
    extend(lines, prose("Changed: " + excerpt(join(ended.changed, ", "), 600), style::faint, Line("  ")));
  extend(lines, prose(ended.remark, ended.ok ? style::faint : style::caution, Line("  ")));
  put(Block::calls, std::move(lines));
  workers_.erase(worker);
}

void View::add_prompt(std::string_view text) {
  std::size_t end = 0;
  for (std::size_t i = 0; i < shown_prompt_lines && end < text.size(); ++i)
    end = std::min(text.find('\n', end), text.size()) + 1;
  const std::string_view shown = head_of(text.substr(0, end), 4000);
  Lines lines = prose(shown, style::strong, Line("❯ ", style::accent));
  if (shown.size() < text.size())
    lines.emplace_back(fmt::format("  … {} more", byte_size(text.size() - shown.size())), style::faint);
  task_.clear();
  put(Block::prompt, std::move(lines));
}

void View::add_output(Lines lines) {
  Lines fitted;
  for (Line& line : lines) {
    // Beside a column of labels, the rows must line up.
    const bool is_column = line.hanging() > 4;
    const Lines stacked = stacked_if_cramped(std::move(line), width_);
    extend(fitted, is_column ? wrap(stacked, width_) : stacked);
  }
  put(Block::output, std::move(fitted));
}

void View::mark_previewed(const std::string& agent, const std::string& call_id) {
  if (Call* call = find_call(agent, call_id)) call->previewed = true;
}

void View::put(Block block, Lines lines) {
  if (lines.empty()) return;
  if (last_ && (last_ != block || block == Block::prompt) && !lines.front().empty()) finished_.emplace_back();
  last_ = block;
  // Replies and prompts are left to the terminal to wrap, so that they copy whole.
  const bool by_words = wraps_words_ || block == Block::calls;
  for (Line& line : lines) {
    if (by_words && line.hanging()) {
      extend(finished_, wrap(line, width_));
    } else {
      finished_.push_back(std::move(line));
    }
  }
}

View::Call* View::find_call(const std::string& agent, const std::string& id) {
  const auto found =
      std::ranges::find_if(calls_, [&](const Call& one) { return one.call.id == id && one.agent == agent; });
  return found == calls_.end() ? nullptr : &*found;
}

Lines View::call_rows(const Call& call, Clock::time_point now) const {
  if (!call.running_since) return {};
  Lines rows = {call_row(spinner(now), call.call.name, call.subject, running_time(*call.running_since, now), width_)};
  const auto printing =
      std::ranges::count_if(calls_, [](const Call& one) { return one.agent.empty() && !one.output.empty(); });
  extend(rows, output_tail(call.output, printing > 2 ? 1 : running_output_lines, width_));
  return rows;
}

Lines View::worker_rows(Clock::time_point now) const {
  Lines rows;
  for (const Worker& worker : workers_) {
    rows.push_back(call_row(spinner(now), worker.name, worker.title, running_time(worker.since, now), width_));
    std::vector<const Call*> running;
    for (const Call& call : calls_) {
      if (call.agent == worker.name && call.running_since && running.size() < 3) running.push_back(&call);
    }
    for (const Call* call : running) {
      const Line branch(call == running.back() ? "  └" : "  ├", style::faint);
      rows.push_back(call_row(branch, call->call.name, call->subject, {}, width_));
    }
  }
  return rows;
}

Lines View::live(std::optional<Busy> busy, std::string_view interrupt_key, Clock::time_point now,
                 int most_text_rows) const {
  Lines rows;
  std::optional<Block> above = last_;
  const auto add = [&](Block block, Lines more) {
    if (more.empty()) return;
    if (above != block && !more.front().empty()) rows.emplace_back();
    above = block;
    extend(rows, std::move(more));
  };
  for (const auto& [block, stream] : {std::pair(Block::reasoning, &reasoning_), std::pair(Block::answer, &answer_)}) {
    Lines text = wrap(stream->preview(width_), width_);
    keep_last(text, most_text_rows);
    add(block, std::move(text));
  }
  for (const Call& call : calls_) {
    if (call.agent.empty() && !call.has_worker) add(Block::calls, call_rows(call, now));
  }
  add(Block::calls, worker_rows(now));
  if (busy) {
    const std::string_view label = !busy->label.empty() ? busy->label
                                   : !phase_.empty()    ? phase_
                                                        : std::string_view(task_);
    Line remark = running_time(busy->since, now);
    if (width_ >= 50)
      remark.add(fmt::format("{} {} interrupts", remark.empty() ? "" : " ·", interrupt_key), style::faint);
    rows.emplace_back();
    rows.push_back(clip(spinner(now).add(" ").add(label.empty() ? "Working" : label), width_ - remark.width() - 1)
                       .add(" ")
                       .add(remark));
  } else {
    rows.emplace_back();
  }
  return rows;
}

}  // namespace adze::terminal
