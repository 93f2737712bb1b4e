// An MCP server as a child.
#include "rpc/child_link.hpp"
#include "tools/mcp/transport.hpp"

namespace adze::mcp {
namespace {

class StdioTransport final : public Transport {
 public:
  explicit StdioTransport(std::unique_ptr<rpc::ChildLink> link) : link_(std::move(link)) {}
  Result<> send(const Outgoing& message, const Cancel& /*cancel*/) override { return link_->send(message.text); }
  std::string last_words() const override { return link_->last_words(); }

 private:
  std::unique_ptr<rpc::ChildLink> link_;
};

}  // namespace

Result<std::unique_ptr<Transport>> start_over_stdio(const ServerConfig& config, rpc::Peer& peer) {
  return std::make_unique<StdioTransport>(
      TRY(rpc::ChildLink::start(config.command, rpc::ChildLink::Protocol::mcp, peer)));
}

}  // namespace adze::mcp
