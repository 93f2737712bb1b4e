// Decides what becomes of the user's input: a turn, steering, a command, or a place in the queue. It runs one slow task
// at a time on a thread of its own. For the drawing thread only.
#pragma once

#include <deque>
#include <thread>

#include "hosts/terminal/conversation.hpp"
#include "hosts/terminal/screen/view.hpp"

namespace adze::terminal {

class Tasks {
 public:
  // Starts the conversation.
  Tasks(Conversation& conversation, Bridge& bridge, View& view);

  enum class Send : std::uint8_t { now, afterwards };
  void submit(std::string text, Send send);
  // Takes a message back that has not reached the model: that one, or else the latest.
  std::optional<std::string> withdraw(const std::optional<std::string>& text);
  // A turn for this prompt comes before all that is queued.
  void follow_with(std::string prompt) { follow_up_ = std::move(prompt); }
  void interrupt() { thread_.request_stop(); }
  // Starts what waits, if nothing runs: queued input, or a turn for a notice.
  void advance();
  // For mail::TaskEnded. After a failure, gives back what was typed ahead, since it counted on a success.
  std::vector<std::string> finish(bool succeeded);
  // Steering has reached the model.
  void note_delivery();
  void set_label(std::string label) { label_ = std::move(label); }

  std::optional<View::Busy> busy() const;
  bool in_turn() const { return in_turn_; }
  const std::deque<std::string>& steering() const { return steering_; }
  const std::deque<std::string>& queued() const { return queued_; }

 private:
  void begin(const std::string& text);
  void begin_turn(const std::optional<std::string>& typed);
  void run(std::string label, std::function<Result<>(const Cancel&)> work);
  void quieten_inbox() const;

  Conversation& conversation_;
  Bridge& bridge_;
  View& view_;
  std::deque<std::string> steering_;
  std::deque<std::string> queued_;
  std::optional<std::string> follow_up_;
  int unattended_turns_ = 0;
  bool in_turn_ = false;
  std::string label_;
  Clock::time_point started_;
  std::jthread thread_;
};

}  // namespace adze::terminal
