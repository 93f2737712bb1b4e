// What a session looks like: a function of its events, the time and the width. It does no input or output.
#pragma once

#include <deque>
#include "core/event.hpp"
#include "hosts/terminal/input/actions.hpp"
#include "hosts/terminal/screen/frame.hpp"
#include "hosts/terminal/text/markdown.hpp"

namespace adze::terminal {

class View {
 public:
  // For the lines that are finished from now on.
  void set_width(int columns) { width_ = columns; }
  bool shows_reasoning() const { return shows_reasoning_; }
  void show_reasoning(bool shown) { shows_reasoning_ = shown; }

  void apply(const Event& event, Clock::time_point now);
  // What the user said.
  void add_prompt(std::string_view text);
  // Output of adze's own. It is set off from what came before, unless it continues other such output.
  void add_output(Lines lines);
  // The user has read this call's diff, and its result need not show it again.
  void mark_previewed(const std::string& agent, const std::string& call_id);
  // Finishes what has streamed so far.
  void end_reply();
  // Whatever comes next is set off.
  void end_block() { last_ = Block::prompt; }

  // The lines that have become final since the last call.
  Lines take_finished() { return std::exchange(finished_, {}); }
  // The rows that may still change. `busy` is what the main agent is at, for as long as it is. Of text that
  // streams, the last rows are shown.
  struct Busy {
    std::string_view label;  // empty for a turn
    Clock::time_point since;
  };
  Lines live(std::optional<Busy> busy, std::string_view interrupt_key, Clock::time_point now, int most_text_rows) const;
  // Whether `live` changes with time alone.
  bool animated() const { return !calls_.empty() || !workers_.empty(); }

  // The latest results that were not shown whole, the newest first.
  struct Folded {
    std::string agent;
    event::CallFinished call;
  };
  const std::deque<Folded>& folded() const { return folded_; }
  void set_unfold_key(std::string label) { unfold_key_ = std::move(label); }
  // Prose is then broken into rows between words, and no longer left to the terminal.
  void wrap_words(bool wraps) { wraps_words_ = wraps; }

 private:
  enum class Block : std::uint8_t { prompt, reasoning, answer, calls, output };
  struct Call {
    std::string agent;
    ToolCall call;
    std::string subject;
    std::optional<Clock::time_point> running_since;
    std::string output;  // its end
    bool previewed = false;
    bool has_worker = false;  // whose own lines stand for it
  };
  struct Worker {
    std::string name;
    std::string call_id;
    std::string title;
    Clock::time_point since;
    std::size_t calls = 0;
  };

  void apply_to_reply(const Event::Body& body);
  void finish_call(const std::string& agent, event::CallFinished finished, Clock::time_point now);
  void start_worker(const std::string& name, const event::WorkerStarted& started, Clock::time_point now);
  void finish_worker(const std::string& name, const event::WorkerEnded& ended, Clock::time_point now);
  void fold(const std::string& agent, const event::CallFinished& call);
  void put(Block block, Lines lines);
  Call* find_call(const std::string& agent, const std::string& id);
  Lines call_rows(const Call& call, Clock::time_point now) const;
  Lines worker_rows(Clock::time_point now) const;

  int width_ = 80;
  bool shows_reasoning_ = true;
  Lines finished_;
  std::optional<Block> last_;

  MarkdownStream answer_;
  MarkdownStream reasoning_{Style{.dim = true, .italic = true}};
  std::string phase_;  // of the main agent; empty while it simply works
  std::string task_;   // the checklist's current item
  std::vector<Call> calls_;
  std::vector<Worker> workers_;
  std::deque<Folded> folded_;
  std::string unfold_key_ = Keymap::defaults().label(Action::show_result);
  bool wraps_words_ = false;
};

}  // namespace adze::terminal
