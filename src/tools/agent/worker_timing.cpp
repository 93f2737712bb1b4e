#include "tools/agent/worker_timing.hpp"

namespace adze {
namespace {

class TimedModel final : public Model {
 public:
  TimedModel(std::shared_ptr<Model> model, std::shared_ptr<WorkerTiming> timing)
      : model_(std::move(model)), timing_(std::move(timing)) {}

  std::string provider() const override { return model_->provider(); }
  std::string name() const override { return model_->name(); }
  std::int64_t window() const override { return model_->window(); }
  ModelResult<Reply> stream(const Request& request, const OnDelta& on_delta, const Cancel& cancel) override {
    const auto started = Clock::now();
    auto reply = model_->stream(request, on_delta, cancel);
    timing_->add_request(since(started));
    return reply;
  }

 private:
  std::shared_ptr<Model> model_;
  std::shared_ptr<WorkerTiming> timing_;
};

class CallTimer final : public Extension {
 public:
  explicit CallTimer(std::shared_ptr<WorkerTiming> timing) : timing_(std::move(timing)) {}

  Result<> before_run(const CallView& view) override {
    timing_->call_runs(view.call.id);
    return {};
  }
  void after_call(const CallView& view, ToolResult& /*result*/) override { timing_->call_ended(view.call.id); }

 private:
  std::shared_ptr<WorkerTiming> timing_;
};

}  // namespace

void WorkerTiming::Samples::add(Millis took) {
  if (first.size() < most_samples) first.push_back(took.count());
  total += took;
}

void WorkerTiming::add_request(Millis took) {
  const Lock lock(mutex_);
  model_.add(took);
}

void WorkerTiming::call_runs(const std::string& call_id) {
  const Lock lock(mutex_);
  running_[call_id] = Clock::now();
}

void WorkerTiming::call_ended(const std::string& call_id) {
  const Lock lock(mutex_);
  const auto started = running_.extract(call_id);
  tools_.add(started ? since(started.mapped()) : Millis(0));
}

Json WorkerTiming::to_json() const {
  const Lock lock(mutex_);
  return {{"modelSamplesMs", model_.first},
          {"toolSamplesMs", tools_.first},
          {"modelTotalMs", model_.total.count()},
          {"toolTotalMs", tools_.total.count()}};
}

std::shared_ptr<Model> timed_model(std::shared_ptr<Model> model, std::shared_ptr<WorkerTiming> timing) {
  return std::make_shared<TimedModel>(std::move(model), std::move(timing));
}

std::shared_ptr<Extension> call_timer(std::shared_ptr<WorkerTiming> timing) {
  return std::make_shared<CallTimer>(std::move(timing));
}

}  // namespace adze
