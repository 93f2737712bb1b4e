// Runs the user's terminal.status_command in the background, one run at a time. For the drawing thread only.
#pragma once

#include "hosts/terminal/conversation.hpp"

namespace adze::terminal {

class StatusCommand {
 public:
  StatusCommand(const Conversation& conversation, Bridge& bridge) : conversation_(conversation), bridge_(bridge) {}

  // Its line comes as mail. A wish that comes during a run is met after it.
  void refresh();
  void take(std::string line);
  const std::string& line() const { return line_; }

 private:
  const Conversation& conversation_;
  Bridge& bridge_;
  std::string line_;
  bool wanted_ = false;
  std::jthread thread_;
};

}  // namespace adze::terminal
