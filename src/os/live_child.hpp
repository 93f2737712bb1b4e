// A child that outlives the call that started it. A thread of its own reads the output into a bounded buffer, so the
// child never blocks on it. Thread-safe.
#pragma once

#include <array>
#include <atomic>
#include <condition_variable>
#include <functional>

#include "base/bounded_output.hpp"
#include "base/mutex.hpp"
#include "os/process.hpp"
#include "os/wait.hpp"

namespace adze::os {

class LiveChild {
 public:
  // Its functions are called one at a time, and must not use the LiveChild.
  class Observer {
   public:
    virtual ~Observer() = default;
    virtual void on_output(std::string_view bytes) = 0;
    // When `on_alarm` is due. It is asked after each other call.
    virtual Deadline alarm() const = 0;
    virtual void on_alarm() = 0;
    // All that the child itself printed has been seen. What it left in the background may print more.
    virtual void on_exit(int code) = 0;
  };

  using Listener = std::function<void(std::string_view)>;

  struct Output {
    std::string text;  // valid UTF-8; a line marks where any was dropped
    std::uint64_t dropped_bytes = 0;
    std::optional<int> exit_code;  // when it is there, the text reaches to the exit
  };

  // Keeps `keep_bytes` at each end of the unread output. `observer` may be null, and must outlive this. What comes from
  // `more_output` is mixed in as it arrives.
  LiveChild(Child child, Fd output, std::size_t keep_bytes, Observer* observer = nullptr, Fd more_output = {});
  LiveChild(const LiveChild&) = delete;
  LiveChild& operator=(const LiveChild&) = delete;
  // Stops the child's group, without waiting for it. The observer is not told.
  ~LiveChild();

  // These two take no lock.
  bool running() const { return exit_code_ < 0; }
  std::optional<int> exit_code() const { return running() ? std::nullopt : std::optional<int>(exit_code_); }
  // Readable from the exit on.
  int exit_fd() const { return exited_.fd(); }

  // All that was printed before this call and has not been taken yet.
  Output take();

  enum class Until : std::uint8_t {
    news,     // output that has not been taken, or the exit
    exit,     // of the child itself
    silence,  // the exit, and that of each other process that could print
  };
  Woke wait(Until what, Deadline deadline, const Cancel& cancel);

  // While the returned token lives, `listener` gets the output as it arrives. It must not use the LiveChild.
  [[nodiscard]] std::shared_ptr<void> listen(Listener listener);

  // TERM to the group, and KILL a second later. It returns at once.
  void stop() const { child_.stop(); }

 private:
  // It is not closed at its end, since the watcher may be polling it then.
  struct Stream {
    Fd fd;
    bool open = static_cast<bool>(fd);

    int to_poll() const { return open ? fd.get() : -1; }
  };

  void watch(const Cancel& leaving);
  void read_available() REQUIRES(mutex_);
  void read_available(Stream& output) REQUIRES(mutex_);
  bool output_open() const REQUIRES(mutex_) { return outputs_[0].open || outputs_[1].open; }

  Child child_;
  const std::size_t keep_bytes_;
  Observer* const observer_;
  WakeSignal exited_;
  WakeSignal alarm_changed_;
  std::atomic<int> exit_code_ = -1;

  Mutex mutex_;
  std::condition_variable_any changed_;
  BoundedOutput unread_ GUARDED_BY(mutex_);
  bool has_news_ GUARDED_BY(mutex_) = false;
  std::array<Stream, 2> outputs_ GUARDED_BY(mutex_);
  Listener listener_ GUARDED_BY(mutex_);

  std::jthread watcher_;
};

// Writes to a non-blocking descriptor until the bytes, the time or the reader are gone. Gives how many were written.
std::size_t write_until(int fd, std::string_view bytes, Deadline deadline, const Cancel& cancel);

}  // namespace adze::os
