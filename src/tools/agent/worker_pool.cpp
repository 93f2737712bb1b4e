#include "tools/agent/worker_pool.hpp"

#include <algorithm>

#include "base/text.hpp"

namespace adze {
namespace {

// In the background no dispatcher stands between an exception and the end of adze.
WorkerReport report_of(const WorkerSource::Work& work, const Cancel& cancel) {
  try {
    return work(cancel);
  } catch (const std::exception& error) {
    return {.failure = Error{Code::failed, fmt::format("The worker broke down: {}", error.what())}};
  }
}

std::string answer_of(const WorkerReport& report) {
  const bool silent = trim(report.answer).empty();
  if (!report.failure) return silent ? "The worker ended without an answer." : report.answer;
  return report.failure->message + (silent ? "" : "\nIts last words:\n" + report.answer);
}

std::string words_of(const WorkerReport& report) {
  constexpr std::size_t most_named = 50;
  std::string text = answer_of(report);
  const auto named = std::span(report.changed).first(std::min(report.changed.size(), most_named));
  const std::size_t more = report.changed.size() - named.size();
  if (!named.empty()) {
    text += fmt::format("\n[{}: {}{}]", report.merged == true ? "Changed, and merged into your files" : "Changed",
                        join(named, ", "), more > 0 ? fmt::format(" and {} more", more) : "");
  }
  return report.remark.empty() ? text : fmt::format("{}\n[{}]", text, report.remark);
}

void post_answer(Inbox& inbox, const WorkerPool::Listed& worker, const ToolResult& result) {
  // Whoever interrupted the turn does not want the model woken.
  inbox.post_notice(fmt::format("Background {} (task: {}) {}:\n{}", worker.name, worker.title,
                                result.ok() ? "has answered" : "did not finish", result.text),
                    result.error == Code::cancelled ? Inbox::Urgency::quiet : Inbox::Urgency::wakes);
}

}  // namespace

WorkerPool::~WorkerPool() {
  for (Listed& worker : running()) worker.stopping.request_stop();
  for (Background& worker : background_) worker.thread.join();
}

Result<WorkerPool::Hired> WorkerPool::hire(const Assignment& assignment, const CallContext& parent) {
  Hired hired{.listed = {fmt::format("worker-{}", ++hired_), assignment.title, std::make_shared<Inbox>()},
              .timing = std::make_shared<WorkerTiming>()};
  hired.work = TRY(source_->hire(hired.listed.name, assignment, hired.timing, hired.listed.inbox, parent));
  const Lock lock(mutex_);
  running_.push_back(hired.listed);
  return hired;
}

// NOLINTNEXTLINE(performance-unnecessary-value-param): the worker is to be gone when its result is known
ToolResult WorkerPool::carry_out(Hired hired, const Cancel& turn) {
  const std::stop_callback link(turn, [&] { hired.listed.stopping.request_stop(); });
  ToolResult result = await_answer(hired, hired.listed.stopping.get_token());
  const Lock lock(mutex_);
  std::erase_if(running_, [&](const Listed& worker) { return worker.name == hired.listed.name; });
  return result;
}

ToolResult WorkerPool::await_answer(const Hired& hired, const Cancel& cancel) {
  {
    Lock lock(mutex_);
    if (!place_freed_.wait(lock, cancel, [this]() REQUIRES(mutex_) { return working_ < most_at_once; }) ||
        cancel.stop_requested()) {
      return ToolResult::from({Code::cancelled, "The worker was interrupted before it began."});
    }
    ++working_;
  }
  const auto started = Clock::now();
  const WorkerReport report = report_of(hired.work, cancel);
  {
    const Lock lock(mutex_);
    --working_;
    place_freed_.notify_all();
  }
  ToolResult result{.text = words_of(report),
                    .data = {{"answer", report.answer},
                             {"usage", to_json(report.usage)},
                             {"runtimeMs", since(started).count()},
                             {"steps", report.steps},
                             {"toolCalls", report.calls},
                             {"changed", report.changed},
                             {"timing", hired.timing->to_json()}},
                    .error = report.failure ? std::optional(report.failure->code) : std::nullopt};
  if (report.merged) result.data["merged"] = *report.merged;
  if (!report.worktree.empty()) result.data["worktree"] = report.worktree;
  return result;
}

Result<ToolResult> WorkerPool::run(const Assignment& assignment, const CallContext& parent) {
  return carry_out(TRY(hire(assignment, parent)), parent.cancel());
}

Result<ToolResult> WorkerPool::start(const Assignment& assignment, const CallContext& parent) {
  join_finished();
  Hired hired = TRY(hire(assignment, parent));
  const Listed listed = hired.listed;
  std::list<Background> added(1);

  auto body = [this, &worker = added.front(), listed, hired = std::move(hired), inbox = parent.inbox(),
               expected = parent.inbox()->expect(), turn = parent.cancel()]() mutable {
    const ToolResult result = carry_out(std::move(hired), turn);
    {
      const Lock lock(mutex_);
      worker.done = true;
    }
    post_answer(*inbox, listed, result);
    expected.reset();
  };

  const Lock lock(mutex_);
  const std::size_t ahead = std::ranges::count(background_, false, &Background::done);
  if (ahead >= most_in_background) {
    std::erase_if(running_, [&](const Listed& worker) { return worker.name == listed.name; });
    return fail(Code::limit, "{} workers are in the background, which is the most. Wait for their answers.", ahead);
  }
  added.front().thread = std::thread(std::move(body));
  background_.splice(background_.end(), added);
  const bool queued = working_ >= most_at_once || ahead >= most_at_once;
  return ToolResult{
      .text = fmt::format("{} is {} in the background. Its answer will come as a notice: go on with other "
                          "work, or end your reply to wait for it.",
                          listed.name, queued ? "queued" : "running"),
      .data = {{"id", listed.name}, {"status", queued ? "queued" : "running"}}};
}

void WorkerPool::join_finished() {
  std::list<Background> finished;
  {
    const Lock lock(mutex_);
    for (auto next = background_.begin(); next != background_.end();) {
      if (const auto worker = next++; worker->done) finished.splice(finished.end(), background_, worker);
    }
  }
  for (Background& worker : finished) worker.thread.join();
}

std::vector<WorkerPool::Listed> WorkerPool::running() const {
  const Lock lock(mutex_);
  return running_;
}

}  // namespace adze
