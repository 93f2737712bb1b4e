// Memory as a session meets it: what the model is reminded of, and what it may still save.
#pragma once

#include <atomic>
#include "core/extension.hpp"
#include "tools/memory/store.hpp"

namespace adze::memory {

// One line, as the model reads it.
std::string line_of(const Memory& memory);
// Whether it is small enough for a session to start with it.
bool fits_opening(const Memory& memory);

class Session final : public Extension {
 public:
  enum class Access : std::uint8_t { read_only, read_write };
  Session(std::unique_ptr<Store> store, Access access) : store_(std::move(store)), access_(access) {}

  Store& store() { return *store_; }

  // For the system prompt; empty when there is nothing. A failure is left for the first recall to report.
  std::string opening();

  bool may_change(const CallContext& context) const {
    return access_ == Access::read_write && context.profile().leads();
  }
  // `limit` once the turn or the session has had its saves.
  Result<> may_save(const Transcript& transcript) const;
  void count_save(Transcript& transcript);

  // Whether text that nobody vouches for has reached this conversation. It stays so after a resume.
  static bool has_seen_unverified(const Transcript& transcript);
  static void note_unverified(Transcript& transcript);

  Result<> before_turn(AgentContext& agent, const Message* prompt, const Cancel& cancel) override;
  void after_call(const CallView& view, ToolResult& result) override;
  void after_turn(AgentContext& agent) override;

 private:
  Result<> recall(AgentContext& agent, std::string_view prompt, const Cancel& cancel);

  const std::unique_ptr<Store> store_;
  const Access access_;
  std::atomic<int> saves_in_turn_ = 0;
  // For the main agent's turns alone, which never overlap.
  std::vector<std::int64_t> recalled_;
  bool failure_told_ = false;
};

Tool search_tool(std::shared_ptr<Session> session);
Tool manage_tool(std::shared_ptr<Session> session);

}  // namespace adze::memory
