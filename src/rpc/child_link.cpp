#include "rpc/child_link.hpp"

#include "base/text.hpp"
#include "os/debug_log.hpp"

namespace adze::rpc {
namespace {

constexpr std::size_t kept_log_bytes = 2000;
constexpr std::size_t quoted_log_lines = 30;
constexpr Millis time_to_leave{300};

}  // namespace

Result<std::unique_ptr<ChildLink>> ChildLink::start(const os::Command& command, Protocol protocol, Peer& peer) {
  os::Pipe input = TRY(os::make_pipe());
  os::Pipe output = TRY(os::make_pipe());
  os::Pipe log = TRY(os::make_pipe());
  auto child = os::Child::spawn(command, {input.read.get(), output.write.get(), log.write.get()});
  if (!child) return fail(Code::unavailable, "{}", child.error().message);
  return std::make_unique<ChildLink>(std::move(*child), std::move(input.write), std::move(output.read),
                                     std::move(log.read), protocol, peer);
}

ChildLink::ChildLink(os::Child child, os::Fd input, os::Fd output, os::Fd log, Protocol protocol, Peer& peer)
    : protocol_(protocol),
      peer_(peer),
      child_(std::move(child)),
      output_(std::move(output)),
      log_(std::move(log)),
      input_(std::move(input)) {
  os::set_nonblocking(input_.get());
  thread_ = std::jthread([this](const Cancel& leaving) { serve(leaving); });
}

// The end of its input asks a server to leave. One that stays is stopped with its Child. A language server has nothing
// to save.
ChildLink::~ChildLink() {
  thread_ = {};
  input_.close();
  if (has_spoken_ && protocol_ == Protocol::mcp) child_.wait(after(time_to_leave));
}

Result<> ChildLink::send(std::string_view text) {
  if (os::is_debugging())
    os::debug_log(protocol_ == Protocol::mcp ? "mcp_sent" : "lsp_sent", {{"pid", child_.pid()}, {"message", text}});
  const Lock lock(mutex_);
  if (unsent_.size() > max_message_bytes) return fail(Code::unavailable, "It does not read its input.");
  if (protocol_ == Protocol::lsp) unsent_ += fmt::format("Content-Length: {}\r\n\r\n", text.size());
  unsent_.append(text).append(protocol_ == Protocol::mcp ? "\n" : "");
  write_unsent();
  if (!unsent_.empty()) more_to_send_.wake();
  return {};
}

std::string ChildLink::last_words() const {
  const Lock lock(mutex_);
  std::string_view words = trim(tail_of(logged_, kept_log_bytes));
  if (const auto lines = split(words, '\n'); lines.size() > quoted_log_lines) {
    words.remove_prefix(lines[lines.size() - quoted_log_lines].data() - words.data());
  }
  return words.empty() ? "" : "\nIt last printed:\n" + to_utf8(std::string(words));
}

void ChildLink::serve(const Cancel& leaving) {
  // Once its output has ended, a server gets a moment to exit, so that the error can give the code.
  for (Deadline give_up = never;;) {
    std::array<os::Watch, 5> watches = {
        {{output_.get()}, {log_.get()}, {child_.exit_fd()}, {more_to_send_.fd()}, {input_to_fill(), true}}};
    if (os::wait_for(watches, give_up, leaving) == os::Woke::cancelled) return;
    if (watches[2].ready || Clock::now() >= give_up) return report_end();
    if (watches[0].ready) read_from(output_);
    if (watches[1].ready) read_from(log_);
    if (watches[3].ready) more_to_send_.clear();
    if (!output_) give_up = std::min(give_up, after(Millis(1000)));
    const Lock lock(mutex_);
    if (watches[4].ready) write_unsent();
  }
}

void ChildLink::report_end() {
  // Only as much as a pipe can hold: what the server left behind may print without end.
  for (os::Fd* pipe : {&output_, &log_}) {
    for (int reads = 0; reads < 32 && os::wait_readable(pipe->get(), Clock::now(), {}) == os::Woke::ready; ++reads) {
      read_from(*pipe);
    }
  }
  lines_.finish();
  const auto code = child_.wait(Clock::now());
  child_.stop();
  const std::string what = code ? fmt::format("It exited with code {}.", *code) : "It closed its output.";
  peer_.close({Code::unavailable, what + last_words()});
}

void ChildLink::read_from(os::Fd& pipe) {
  const std::string_view bytes(buffer_.data(), os::read_some(pipe.get(), buffer_).value_or(0));
  if (bytes.empty()) return pipe.close();
  if (&pipe == &log_) return log(bytes);
  if (protocol_ == Protocol::mcp) return lines_.feed(bytes);
  if (const auto fed = frames_.feed(bytes); !fed) peer_.close(fed.error());
}

void ChildLink::take_message(const Result<std::string_view>& line) {
  if (!line) return peer_.close(line.error());
  if (os::is_debugging())
    os::debug_log(protocol_ == Protocol::mcp ? "mcp_received" : "lsp_received",
                  {{"pid", child_.pid()}, {"message", *line}});
  Packet packet = parse_packet(mended_json(*line));
  const Message& first = packet.messages.front();
  if (first.kind != Message::Kind::invalid) {
    has_spoken_ = true;
    peer_.receive(std::move(packet));
  } else if (line->starts_with("{\"") && line->contains("\"jsonrpc\"")) {
    // There is no telling which call it answers, and that one would wait in vain.
    peer_.close({Code::failed, "It sent a broken message. " + first.answer.error().message});
  } else {
    log(fmt::format("{}\n", head_of(*line, kept_log_bytes)));  // many servers print a greeting here by mistake
  }
}

void ChildLink::log(std::string_view bytes) {
  const Lock lock(mutex_);
  logged_ += bytes;
  if (logged_.size() > 2 * kept_log_bytes) logged_.erase(0, logged_.size() - kept_log_bytes);
}

int ChildLink::input_to_fill() const {
  const Lock lock(mutex_);
  return unsent_.empty() ? -1 : input_.get();
}

// A server that has closed its input is about to exit, which tells more than this failure would.
void ChildLink::write_unsent() {
  const std::string_view rest = std::string_view(unsent_).substr(sent_);
  sent_ += os::write_some(input_.get(), rest).value_or(rest.size());
  if (sent_ < unsent_.size()) return;
  unsent_ = std::string();
  sent_ = 0;
}

}  // namespace adze::rpc
