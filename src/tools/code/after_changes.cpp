// Tells the model of the errors that its changes bring in.
#include "tools/code/code.hpp"
#include "tools/code/data_files.hpp"

namespace adze::code {
namespace {

constexpr std::size_t most_new_errors = 20;

class ErrorsAfterChanges final : public Extension {
 public:
  ErrorsAfterChanges(std::shared_ptr<Servers> servers, Millis wait) : servers_(std::move(servers)), wait_(wait) {}

  Result<> before_run(const CallView& view) override {
    constexpr std::size_t most_files = 50;
    if (!view.effects.guarded) return {};
    Before before;
    for (const std::string& name :
         std::span(view.effects.writes).first(std::min(most_files, view.effects.writes.size()))) {
      const ResolvedPath path = servers_->folders().locate(name);
      Server* server = servers_->server_for(path, view.context.cancel()).value_or(nullptr);
      if (server == nullptr && !is_data_file(name)) continue;
      if (auto text = source_of(path); text || !os::exists(path.absolute())) before[server][name] = std::move(text);
    }
    const Lock lock(mutex_);
    before_[&view] = std::move(before);
    return {};
  }

  void after_call(const CallView& view, ToolResult& result) override {
    Lock lock(mutex_);
    auto before = before_.extract(&view);
    lock.unlock();
    if (!result.ok()) return;
    if (view.tool->name == "read_file") start_for(view);
    if (before && !list_at(result.data, "changed").empty()) report(std::move(before.mapped()), result, view.context);
  }

  Result<> before_request(AgentContext& agent, const Cancel& /*cancel*/) override {
    if (auto text = take_late()) agent.transcript->add({.role = Role::notice, .text = std::move(*text)});
    return {};
  }

  Result<Objection> before_stop(AgentContext& /*agent*/, const std::string& /*answer*/,
                                const Cancel& /*cancel*/) override {
    return take_late();
  }

 private:
  // The old texts by their server, which is null for data files.
  using Before = std::map<Server*, Connection::Texts>;

  void start_for(const CallView& view) const {
    for (const std::string& name : view.effects.reads) {
      const ResolvedPath path = servers_->folders().locate(name);
      // A dependency that is only read needs no server of its own.
      if (std::ranges::count(servers_->folders().writable(), path.folder) == 0) continue;
      if (const auto server = servers_->server_for(path, view.context.cancel())) (*server)->open_soon(name);
    }
  }

  ErrorsByFile broken_data_files(const Connection::Texts& before) const {
    ErrorsByFile errors;
    for (const auto& [name, old] : before) {
      const auto text = old ? source_of(servers_->folders().locate(name)) : std::nullopt;
      const auto problem = text ? syntax_error_in(name, *text) : std::nullopt;
      if (problem && !syntax_error_in(name, *old)) errors[name] = {*text, {*problem}};
    }
    return errors;
  }

  // Errors of a text that has changed again would send the model after what is not there. False when any were dropped.
  bool add_current(ErrorsByFile& all, const ErrorsByFile& more) const {
    bool whole = true;
    for (const auto& [name, errors] : more) {
      const bool is_current = source_of(servers_->folders().locate(name)) == errors.text;
      if (is_current) all[name] = errors;
      whole = whole && is_current;
    }
    return whole;
  }

  void report(Before before, ToolResult& result, const CallContext& call) {
    const Deadline deadline = after(wait_);
    ErrorsByFile errors;
    std::vector<Server::Answer> answers;
    for (auto& [server, texts] : before)
      server == nullptr ? (void)(errors = broken_data_files(texts))
                        : answers.push_back(server->new_errors_since(std::move(texts)));
    bool all_answered = !answers.empty();
    for (const Server::Answer& answer : answers) {
      const auto is_ready = [&] {
        return answer.wait_until(std::min(deadline, after(Millis(50)))) == std::future_status::ready;
      };
      bool ready = is_ready();
      while (!ready && Clock::now() < deadline && !call.cancel().stop_requested()) ready = is_ready();
      if (const Lock lock(mutex_); !ready && call.in_conversation()) late_.push_back(answer);
      all_answered = ready && answer.get() && add_current(errors, *answer.get()) && all_answered;
    }
    if (!errors.empty()) result.text += "\nNew errors:";
    if (!errors.empty() || all_answered) add_problems(result, errors, most_new_errors);
  }

  Objection take_late() {
    ErrorsByFile errors;
    const Lock lock(mutex_);
    std::erase_if(late_, [&](const Server::Answer& answer) {
      const bool ready = answer.wait_for(Millis(0)) == std::future_status::ready;
      if (ready && answer.get()) add_current(errors, *answer.get());
      return ready;
    });
    if (errors.empty()) return std::nullopt;
    ToolResult told{.text = "Your earlier changes brought in these errors:"};
    add_problems(told, errors, most_new_errors);
    return told.text;
  }

  const std::shared_ptr<Servers> servers_;
  const Millis wait_;
  Mutex mutex_;
  std::map<const CallView*, Before> before_ GUARDED_BY(mutex_);
  std::vector<Server::Answer> late_ GUARDED_BY(mutex_);
};

}  // namespace

std::shared_ptr<Extension> errors_after_changes(std::shared_ptr<Servers> servers, Millis wait) {
  return std::make_shared<ErrorsAfterChanges>(std::move(servers), wait);
}

}  // namespace adze::code
