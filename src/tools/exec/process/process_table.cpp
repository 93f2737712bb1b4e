#include "tools/exec/process/process_table.hpp"

#include <algorithm>

#include "base/text.hpp"

namespace adze {

Result<std::shared_ptr<BackgroundProcess>> ProcessTable::start(const Launch& launch, const ProcessOptions& options,
                                                               const CallContext& caller) {
  return add(
      [&](std::string id, auto notify) {
        return BackgroundProcess::start(std::move(id), launch, options, std::move(notify), caller.cancel());
      },
      caller);
}

Result<std::shared_ptr<BackgroundProcess>> ProcessTable::adopt(const Launch& launch, os::Running& running,
                                                               const CallContext& caller) {
  return add(
      [&](std::string id, auto notify) {
        return BackgroundProcess::adopt(std::move(id), launch, std::move(running), std::move(notify));
      },
      caller);
}

Result<std::shared_ptr<BackgroundProcess>> ProcessTable::add(const Make& make, const CallContext& caller) {
  const Lock starting(starting_);
  if (running().size() >= most_running) {
    return fail(Code::limit, "{} processes are running, which is the most. Stop one first.", most_running);
  }
  Processes oldest = select([](const Row& row) { return !row.process->child().running(); });
  oldest.resize(oldest.size() - std::min(oldest.size(), most_ended));
  forget(oldest);

  const auto notify = [censor = censor_, inbox = caller.inbox()](std::string notice) {
    censor(notice);
    inbox->post_notice(std::move(notice));
  };
  auto process = TRY(make(fmt::format("p{}", ++started_), notify));
  const Lock lock(mutex_);
  rows_.push_back({caller.agent_name(), process});
  return process;
}

Result<std::shared_ptr<BackgroundProcess>> ProcessTable::find(const std::string& agent, std::string_view id) const {
  std::vector<std::string> ids;
  for (auto& process : of(agent)) {
    if (process->id() == id) return std::move(process);
    ids.push_back(process->id());
  }
  return fail(Code::not_found, "There is no process `{}`. {}", excerpt(id, 40),
              ids.empty() ? "You have none; processes end when adze does." : "Yours are: " + join(ids, ", ") + ".");
}

ProcessTable::Processes ProcessTable::of(const std::string& agent) const {
  return select([&](const Row& row) { return row.agent == agent; });
}

std::vector<std::pair<std::string, std::string>> ProcessTable::running() const {
  std::vector<std::pair<std::string, std::string>> listed;
  const Lock lock(mutex_);
  for (const Row& row : rows_) {
    if (row.process->child().running()) listed.emplace_back(row.process->id(), row.process->command());
  }
  return listed;
}

void ProcessTable::stop(std::string_view id) const {
  for (const auto& process : select([&](const Row& row) { return row.process->id() == id; })) process->stop();
}

void ProcessTable::dismiss(const std::string& agent) { forget(of(agent)); }

ProcessTable::Processes ProcessTable::select(const std::function<bool(const Row&)>& wanted) const {
  Processes processes;
  const Lock lock(mutex_);
  for (const Row& row : rows_) {
    if (wanted(row)) processes.push_back(row.process);
  }
  return processes;
}

void ProcessTable::forget(const Processes& processes) {
  const Lock lock(mutex_);
  std::erase_if(rows_, [&](const Row& row) { return std::ranges::find(processes, row.process) != processes.end(); });
}

std::shared_ptr<const os::WakeSignal> ProcessTable::watch_command() {
  auto signal = std::make_shared<const os::WakeSignal>();
  const Lock lock(mutex_);
  std::erase_if(commands_, [](const auto& command) { return command.expired(); });
  commands_.push_back(signal);
  return signal;
}

bool ProcessTable::take_over_commands() {
  const Lock lock(mutex_);
  bool any = false;
  for (const auto& command : commands_) {
    if (const auto signal = command.lock()) signal->wake();
    any = any || !command.expired();
  }
  return any;
}

}  // namespace adze
