#include "os/live_child.hpp"

#include <unistd.h>

#include <array>
#include <bit>

#include "base/text.hpp"
#include "os/portable.hpp"

namespace adze::os {
namespace {

// The length of a character's beginning that ends `bytes`.
std::size_t unfinished_character(std::string_view bytes) {
  for (std::size_t length = 1; length <= std::min<std::size_t>(bytes.size(), 3); ++length) {
    const std::size_t needed = std::countl_one(static_cast<unsigned char>(bytes[bytes.size() - length]));
    if (needed != 1) return needed > length && needed <= 4 ? length : 0;
  }
  return 0;
}

}  // namespace

LiveChild::LiveChild(Child child, Fd output, std::size_t keep_bytes, Observer* observer, Fd more_output)
    : child_(std::move(child)),
      keep_bytes_(keep_bytes),
      observer_(observer),
      unread_(keep_bytes),
      outputs_{{{std::move(output)}, {std::move(more_output)}}} {
  for (const Stream& each : outputs_) {
    if (each.open) set_nonblocking(each.fd.get());
  }
  watcher_ = std::jthread([this](const Cancel& leaving) { watch(leaving); });
}

LiveChild::~LiveChild() {
  watcher_ = {};
  stop();
}

void LiveChild::watch(const Cancel& leaving) {
  Lock lock(mutex_);
  for (;;) {
    const Deadline alarm = observer_ != nullptr ? observer_->alarm() : never;
    if (!running() && !output_open() && alarm == never) return;
    std::array<Watch, 4> watches = {
        {{running() ? child_.exit_fd() : -1}, {alarm_changed_.fd()}, {outputs_[0].to_poll()}, {outputs_[1].to_poll()}}};
    lock.unlock();
    if (wait_for(watches, alarm, leaving) == Woke::cancelled) return;
    lock.lock();
    if (watches[1].ready) alarm_changed_.clear();
    read_available();
    if (observer_ != nullptr && Clock::now() >= observer_->alarm()) observer_->on_alarm();
    if (!watches[0].ready) continue;
    const int code = *child_.wait(never);
    if (observer_ != nullptr) observer_->on_exit(code);
    exit_code_ = code;
    exited_.wake();
    changed_.notify_all();
  }
}

void LiveChild::read_available() {
  for (Stream& output : outputs_) read_available(output);
}

// It stops at what the largest pipe holds, so that a child that prints without end cannot keep the lock.
void LiveChild::read_available(Stream& output) {
  constexpr std::size_t largest_pipe = std::size_t{1} << 20;
  std::array<char, 32768> buffer;
  for (std::size_t total = 0; output.open && total < largest_pipe;) {
    const ssize_t count = uninterrupted([&] { return ::read(output.fd.get(), buffer.data(), buffer.size()); });
    if (count < 0 && errno == EAGAIN) return;
    changed_.notify_all();
    output.open = count > 0;
    if (!output.open) return;
    const std::string_view bytes(buffer.data(), count);
    total += bytes.size();
    unread_.append(bytes);
    has_news_ = true;
    if (listener_) listener_(bytes);
    if (observer_ != nullptr) observer_->on_output(bytes);
  }
}

LiveChild::Output LiveChild::take() {
  const Lock lock(mutex_);
  read_available();
  if (observer_ != nullptr && observer_->alarm() != never) alarm_changed_.wake();
  const std::uint64_t dropped = unread_.dropped();
  std::string bytes = std::exchange(unread_, BoundedOutput(keep_bytes_)).take();
  has_news_ = false;
  if (output_open() && running()) {
    const std::size_t whole = bytes.size() - unfinished_character(bytes);
    unread_.append(std::string_view(bytes).substr(whole));
    bytes.resize(whole);
  }
  return {to_utf8(std::move(bytes)), dropped, exit_code()};
}

Woke LiveChild::wait(Until what, Deadline deadline, const Cancel& cancel) {
  const auto reached = [&]() REQUIRES(mutex_) {
    if (what == Until::news && has_news_) return true;
    return !running() && (what != Until::silence || !output_open());
  };
  Lock lock(mutex_);
  if (changed_.wait_until(lock, cancel, deadline, reached)) return Woke::ready;
  return cancel.stop_requested() ? Woke::cancelled : Woke::timeout;
}

std::shared_ptr<void> LiveChild::listen(Listener listener) {
  const Lock lock(mutex_);
  listener_ = std::move(listener);
  return {this, [this](void*) {
            const Lock ending(mutex_);
            listener_ = nullptr;
          }};
}

std::size_t write_until(int fd, std::string_view bytes, Deadline deadline, const Cancel& cancel) {
  std::size_t written = 0;
  while (const auto count = write_some(fd, bytes.substr(written))) {
    written += *count;
    Watch room{.fd = fd, .for_writing = true};
    if (written == bytes.size() || Clock::now() >= deadline) break;
    if (wait_for({&room, 1}, deadline, cancel) != Woke::ready) break;
  }
  return written;
}

}  // namespace adze::os
