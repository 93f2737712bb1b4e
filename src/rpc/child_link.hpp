// A JSON-RPC server as a child. One thread serves its three pipes, so no sender ever waits for a server that does not
// read. Thread-safe.
#pragma once

#include <thread>

#include "os/process.hpp"
#include "os/wait.hpp"
#include "rpc/peer.hpp"
#include "rpc/readers.hpp"

namespace adze::rpc {

class ChildLink {
 public:
  enum class Protocol : std::uint8_t { mcp, lsp };

  // It closes `peer` when the server is gone. That must outlive it.
  static Result<std::unique_ptr<ChildLink>> start(const os::Command& command, Protocol protocol, Peer& peer);
  ChildLink(os::Child child, os::Fd input, os::Fd output, os::Fd log, Protocol protocol, Peer& peer);
  ChildLink(const ChildLink&) = delete;
  ChildLink& operator=(const ChildLink&) = delete;
  ~ChildLink();

  Result<> send(std::string_view text);
  // What the server last logged, as lines to append to an error; may be empty.
  std::string last_words() const;

 private:
  void serve(const Cancel& leaving);
  void report_end();
  void read_from(os::Fd& pipe);
  void take_message(const Result<std::string_view>& line);
  void log(std::string_view bytes);
  int input_to_fill() const;
  void write_unsent() REQUIRES(mutex_);

  const Protocol protocol_;
  Peer& peer_;
  os::Child child_;
  os::Fd output_;
  os::Fd log_;
  LineReader lines_{std::bind_front(&ChildLink::take_message, this)};
  FrameReader frames_{std::bind_front(&ChildLink::take_message, this)};
  std::vector<char> buffer_ = std::vector<char>(65536);
  bool has_spoken_ = false;
  os::WakeSignal more_to_send_;

  mutable Mutex mutex_;
  os::Fd input_ GUARDED_BY(mutex_);
  std::string unsent_ GUARDED_BY(mutex_);
  std::size_t sent_ GUARDED_BY(mutex_) = 0;  // of `unsent_`
  std::string logged_ GUARDED_BY(mutex_);
  std::jthread thread_;
};

}  // namespace adze::rpc
