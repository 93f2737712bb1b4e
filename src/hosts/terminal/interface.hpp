// The interface's state, and what keys and mail do to it. It lives on the drawing thread, and touches no terminal.
#pragma once

#include "hosts/terminal/screen/dialog.hpp"
#include "hosts/terminal/screen/layout.hpp"
#include "hosts/terminal/status_command.hpp"
#include "hosts/terminal/tasks.hpp"

namespace adze::terminal {

// What only the owner of the terminal can do.
struct Requests {
  bool quit = false;
  std::optional<Error> failure;  // of the start
  bool suspend = false;
  bool edit = false;
  bool bell = false;
  std::optional<std::string> notification;
  std::optional<std::string> copy;
};

class Interface {
 public:
  Interface(Conversation& conversation, Bridge& bridge, PromptHistory history);

  // The keys of one read.
  void press(const std::vector<Key>& keys, Clock::time_point now);
  // Takes in the mail, and starts what waits.
  void update(Size size, Clock::time_point now);
  Requests take_requests() { return std::exchange(requests_, {}); }

  Scene scene(Clock::time_point now) const;
  // For the window: the session, and what it is at.
  std::string title() const;
  // When the scene changes by itself; `never` when all is idle.
  Deadline next_change(Clock::time_point now) const;

  View& view() { return view_; }
  Composer& composer() { return composer_; }
  Tasks& tasks() { return tasks_; }

 private:
  void press(const Key& key, Clock::time_point now);
  bool act_on_empty_draft(const Key& key, Clock::time_point now);
  void act_on(const Key& key, Clock::time_point now);
  void pick_result();
  void show_result(const View::Folded& folded);
  void paste_image();
  void apply_settings(const Settings& settings);
  void call_attention(std::string_view news);
  void submit(Tasks::Send send);
  void stop(bool whatever_runs);
  void next_mode();
  void close_dialog(bool answered);
  void show_hint(std::string_view hint, Clock::time_point now);

  void receive(Mail& mail, Clock::time_point now);
  void receive_event(Event& event, Clock::time_point now);
  void end_task(const Result<>& outcome, Clock::time_point now);
  void put_in_draft(std::vector<std::string> texts);
  std::vector<Suggestion> suggest(std::string_view word);

  Conversation& conversation_;
  Bridge& bridge_;
  View view_;
  Composer composer_;
  DialogQueue dialogs_;
  Requests requests_;
  Keymap keymap_ = Keymap::defaults();
  bool configured_ = false;
  bool started_ = false;
  bool focused_ = true;
  Clock::time_point last_idle_escape_;
  std::shared_ptr<Choice> result_picker_;
  std::vector<View::Folded> pickable_;
  Clock::time_point last_draft_key_;

  std::string hint_;
  Deadline hint_until_;

  std::vector<std::string> files_;
  bool files_are_fresh_ = false;
  std::jthread file_lister_;
  std::jthread clipboard_reader_;
  StatusCommand status_command_{conversation_, bridge_};
  Tasks tasks_;
};

}  // namespace adze::terminal
