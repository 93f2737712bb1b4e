#include "hosts/protocols/standard_streams.hpp"

#include "os/console.hpp"
#include "os/fd.hpp"
#include "os/wait.hpp"

namespace adze {
namespace {

// A request with broken text is not run, since mending would change what it writes. Its refusal still needs its id, or
// the client would wait for ever.
rpc::Packet packet_of_client(std::string_view line) {
  rpc::Packet packet = rpc::parse_packet(line);
  rpc::Message& first = packet.messages.front();
  if (first.kind == rpc::Message::Kind::invalid && first.answer.error().code == rpc::Fault::parse_error) {
    const rpc::Packet mended = rpc::parse_packet(mended_json(line));
    if (!mended.batch && mended.messages.front().kind == rpc::Message::Kind::request)
      first.id = mended.messages.front().id;
  }
  return packet;
}

}  // namespace

void send_to_client(std::string text) { (void)os::print_line(std::move(text)); }

Result<> receive_from_client(rpc::Peer& peer, const Cancel& cancel) {
  if (os::is_terminal(os::standard_input)) os::tell("adze: waiting for JSON-RPC on standard input. Ctrl-C ends it.");
  const auto on_line = [&peer](const Result<std::string_view>& line) {
    peer.receive(line ? packet_of_client(*line)
                      : rpc::invalid_packet(rpc::Fault::invalid_request, line.error().message));
  };
  return read_input_lines(on_line, cancel);
}

Result<> read_input_lines(const rpc::LineReader::OnLine& on_line, const Cancel& cancel) {
  rpc::LineReader lines(on_line);
  std::vector<char> buffer(65536);
  while (os::wait_readable(os::standard_input, never, cancel) == os::Woke::ready) {
    const std::size_t count = TRY(os::read_some(os::standard_input, buffer));
    if (count == 0) {
      lines.finish();
      return {};
    }
    lines.feed({buffer.data(), count});
  }
  return cancelled();
}

}  // namespace adze
