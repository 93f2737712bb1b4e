#include "hosts/terminal/bridge.hpp"

#include "base/text.hpp"
#include "hosts/terminal/screen/approval_dialog.hpp"

namespace adze::terminal {
namespace {

event::CallProgress* progress_in(Mail& mail) {
  auto* event = std::get_if<Event>(&mail);
  return event == nullptr ? nullptr : std::get_if<event::CallProgress>(&event->body);
}

// Only the end of a command's output is shown while it runs, so a flood of it need not pile up.
bool merge_progress(std::vector<Mail>& waiting, Mail& next) {
  constexpr std::size_t kept_bytes = 4096;
  const event::CallProgress* more = progress_in(next);
  for (auto earlier = waiting.rbegin(); more != nullptr && earlier != waiting.rend(); ++earlier) {
    event::CallProgress* progress = progress_in(*earlier);
    if (progress == nullptr) break;
    if (progress->id != more->id || std::get<Event>(*earlier).agent != std::get<Event>(next).agent) continue;
    progress->text = std::string(tail_of(progress->text.append(tail_of(more->text, kept_bytes)), kept_bytes));
    return true;
  }
  return false;
}

}  // namespace

void Bridge::post(Mail mail) {
  const Lock lock(mutex_);
  if (mail_.empty()) wake_signal_.wake();
  if (!merge_progress(mail_, mail)) mail_.push_back(std::move(mail));
}

std::vector<Mail> Bridge::take() {
  const Lock lock(mutex_);
  if (!mail_.empty()) wake_signal_.clear();
  return std::exchange(mail_, {});
}

Result<> Bridge::present(const std::shared_ptr<Dialog>& dialog, const Cancel& cancel) {
  Lock lock(mutex_);
  const std::optional<bool>& answered = awaited_[dialog.get()];
  lock.unlock();
  post(mail::Opened{dialog});
  lock.lock();
  closed_.wait(lock, cancel, [&]() REQUIRES(mutex_) { return answered.has_value(); });
  const std::optional<bool> outcome = awaited_.extract(dialog.get()).mapped();
  lock.unlock();
  if (!outcome) post(mail::Withdrawn{dialog});
  return outcome == true ? Result<>() : cancelled();
}

void Bridge::close(const Dialog& dialog, bool answered) {
  const Lock lock(mutex_);
  if (const auto found = awaited_.find(&dialog); found != awaited_.end()) found->second = answered;
  closed_.notify_all();
}

Approval Bridge::approve(const ApprovalRequest& request, const Cancel& cancel) {
  const auto dialog = std::make_shared<ApprovalDialog>(request);
  return present(dialog, cancel) ? dialog->approval() : Approval{.answer = Approval::Answer::no};
}

Result<Answers> Bridge::ask(const std::vector<Question>& questions, const Cancel& cancel) {
  Answers answers;
  for (const Question& question : questions) {
    const std::string count = questions.size() > 1 ? fmt::format(" ({}/{})", answers.size() + 1, questions.size()) : "";
    const auto choice = std::make_shared<Choice>(Choice::Spec{.question = question.text + count,
                                                              .options = question.options,
                                                              .multiple = question.multiple,
                                                              .free_answer = true,
                                                              .unasked = answers.empty()});
    TRY(present(choice, cancel));
    answers.push_back(choice->answers());
  }
  return answers;
}

Result<std::size_t> Bridge::choose(Choice::Spec spec, const Cancel& cancel) {
  const auto choice = std::make_shared<Choice>(std::move(spec));
  TRY(present(choice, cancel));
  return choice->index();
}

Result<std::string> Bridge::enter_text(std::string question, TextEntry::Shown shown, const Cancel& cancel) {
  const auto entry = std::make_shared<TextEntry>(std::move(question), shown);
  TRY(present(entry, cancel));
  return entry->text();
}

bool Bridge::confirm(std::string_view question, const Cancel& cancel) {
  const auto chosen = choose({.question = std::string(question), .options = {"Yes", "No"}, .unasked = true}, cancel);
  return chosen && *chosen == 0;
}

}  // namespace adze::terminal
