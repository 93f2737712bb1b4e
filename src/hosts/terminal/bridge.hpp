// How the threads that work reach the one thread that draws. It is the terminal's Host. Thread-safe.
#pragma once

#include <condition_variable>

#include "base/mutex.hpp"
#include "core/host.hpp"
#include "hosts/terminal/screen/dialog.hpp"
#include "os/files.hpp"
#include "os/wait.hpp"

namespace adze::terminal {
namespace mail {

struct Output {
  Lines lines;
};
// What the running task is at.
struct Progress {
  std::string line;
};
struct Opened {
  std::shared_ptr<Dialog> dialog;
};
struct Withdrawn {
  std::shared_ptr<Dialog> dialog;
};
struct Draft {
  std::string text;
};
// Starts a turn once the running task has ended.
struct Prompt {
  std::string text;
};
struct Copy {
  std::string text;
};
// The workspace's files, for completion.
struct Files {
  std::vector<std::string> paths;
};
struct PastedImage {
  Path file;
};
// What terminal.status_command printed.
struct StatusLine {
  std::string text;
};
struct TaskEnded {
  Result<> outcome;
};
// Something is to be looked at anew, such as the inbox.
struct Nudge {};
struct Quit {};

}  // namespace mail

using Mail = std::variant<Event, mail::Output, mail::Progress, mail::Opened, mail::Withdrawn, mail::Draft, mail::Prompt,
                          mail::Copy, mail::Files, mail::PastedImage, mail::StatusLine, mail::TaskEnded, mail::Nudge,
                          mail::Quit>;

class Bridge final : public Host {
 public:
  void on_event(const Event& event) override { post(event); }
  bool attended() const override { return true; }
  Approval approve(const ApprovalRequest& request, const Cancel& cancel) override;
  Result<Answers> ask(const std::vector<Question>& questions, const Cancel& cancel) override;

  void post(Mail mail);
  void print(Lines lines) { post(mail::Output{std::move(lines)}); }
  // A quiet remark.
  void tell(std::string_view text) { print(prose(text, style::faint)); }
  void warn(std::string text) { on_event({"", event::Notice{std::move(text)}}); }

  // These wait for the person, and so are not for the drawing thread. They fail with `cancelled` when the dialog is
  // dismissed.
  Result<> present(const std::shared_ptr<Dialog>& dialog, const Cancel& cancel);
  Result<std::size_t> choose(Choice::Spec spec, const Cancel& cancel);
  Result<std::string> enter_text(std::string question, TextEntry::Shown shown, const Cancel& cancel);
  bool confirm(std::string_view question, const Cancel& cancel);

  // For the drawing thread. The descriptor is readable while there is mail.
  int fd() const { return wake_signal_.fd(); }
  std::vector<Mail> take();
  void close(const Dialog& dialog, bool answered);

 private:
  os::WakeSignal wake_signal_;
  Mutex mutex_;
  std::condition_variable_any closed_;
  std::vector<Mail> mail_ GUARDED_BY(mutex_);
  std::map<const Dialog*, std::optional<bool>> awaited_
      GUARDED_BY(mutex_);  // whether it was answered, once it is closed
};

}  // namespace adze::terminal
