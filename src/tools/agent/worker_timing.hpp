// Where a worker's time goes: into its model, and into its tools.
#pragma once

#include "base/mutex.hpp"
#include "core/extension.hpp"

namespace adze {

// Of one worker. Thread-safe.
class WorkerTiming {
 public:
  static constexpr std::size_t most_samples = 32;

  void add_request(Millis took);
  void call_runs(const std::string& call_id);
  // A call that never ran took no time.
  void call_ended(const std::string& call_id);
  // `modelSamplesMs` and `toolSamplesMs` hold the first samples; `modelTotalMs` and `toolTotalMs` count all.
  Json to_json() const;

 private:
  struct Samples {
    std::vector<Millis::rep> first;
    Millis total{0};
    void add(Millis took);
  };

  mutable Mutex mutex_;
  Samples model_ GUARDED_BY(mutex_);
  Samples tools_ GUARDED_BY(mutex_);
  std::map<std::string, Clock::time_point> running_ GUARDED_BY(mutex_);
};

// The same model, with each of its requests timed.
std::shared_ptr<Model> timed_model(std::shared_ptr<Model> model, std::shared_ptr<WorkerTiming> timing);

// Times the calls of one worker.
std::shared_ptr<Extension> call_timer(std::shared_ptr<WorkerTiming> timing);

}  // namespace adze
