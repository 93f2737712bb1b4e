// Messages that reach an agent at its next step: a person's steering, and notices of work that outlived its call.
// Thread-safe.
#pragma once

#include <condition_variable>
#include <functional>
#include <memory>

#include "base/cancel.hpp"
#include "base/mutex.hpp"
#include "core/message.hpp"

namespace adze {

class Inbox : public std::enable_shared_from_this<Inbox> {
 public:
  // A quiet message waits for the next step, but is no reason to take one.
  enum class Urgency : std::uint8_t { quiet, wakes };

  void post(Message message, Urgency urgency = Urgency::wakes);
  void post_notice(std::string text, Urgency urgency = Urgency::wakes);
  std::vector<Message> take();
  // Takes back the person's latest message that was typed as this text. False when it has been taken.
  bool withdraw(std::string_view typed);
  bool wants_step() const;

  // While the returned token lives, `wait` counts on a message to come.
  [[nodiscard]] std::shared_ptr<void> expect();
  // True when a step is wanted; false when nothing is expected any more, or on a cancellation.
  bool wait(const Cancel& cancel);

  // Called after each post that wakes, on the poster's thread. It must not use the inbox.
  void on_wake(std::function<void()> listener);

 private:
  mutable Mutex mutex_;
  std::condition_variable_any changed_;
  std::vector<Message> messages_ GUARDED_BY(mutex_);
  bool wants_step_ GUARDED_BY(mutex_) = false;
  int expected_ GUARDED_BY(mutex_) = 0;
  std::function<void()> listener_ GUARDED_BY(mutex_);
};

}  // namespace adze
