#include "core/inbox.hpp"
#include "core/attachments.hpp"

namespace adze {

void Inbox::post(Message message, Urgency urgency) {
  const Lock lock(mutex_);
  messages_.push_back(std::move(message));
  if (urgency == Urgency::quiet) return;
  wants_step_ = true;
  changed_.notify_all();
  if (listener_) listener_();
}

void Inbox::post_notice(std::string text, Urgency urgency) {
  post({.role = Role::notice, .text = std::move(text)}, urgency);
}

std::vector<Message> Inbox::take() {
  const Lock lock(mutex_);
  wants_step_ = false;
  return std::exchange(messages_, {});
}

bool Inbox::withdraw(std::string_view typed) {
  const Lock lock(mutex_);
  const auto found = std::find_if(messages_.rbegin(), messages_.rend(), [&](const Message& each) {
    return each.role == Role::user && typed_part(each.text) == typed;
  });
  if (found == messages_.rend()) return false;
  messages_.erase(std::next(found).base());
  wants_step_ = wants_step_ && !messages_.empty();
  return true;
}

bool Inbox::wants_step() const {
  const Lock lock(mutex_);
  return wants_step_;
}

std::shared_ptr<void> Inbox::expect() {
  const Lock lock(mutex_);
  ++expected_;
  return {this, [self = shared_from_this()](void*) {
            const Lock releasing(self->mutex_);
            --self->expected_;
            self->changed_.notify_all();
          }};
}

bool Inbox::wait(const Cancel& cancel) {
  Lock lock(mutex_);
  changed_.wait(lock, cancel, [this]() REQUIRES(mutex_) { return wants_step_ || expected_ == 0; });
  return wants_step_ && !cancel.stop_requested();
}

void Inbox::on_wake(std::function<void()> listener) {
  const Lock lock(mutex_);
  listener_ = std::move(listener);
}

}  // namespace adze
