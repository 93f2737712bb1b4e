// The host of a headless run: events as JSON on stdout, or a few lines of progress on stderr.
#pragma once

#include "base/mutex.hpp"
#include "hosts/commands/unattended_host.hpp"

namespace adze {

// As `--json` prints it; null for an event that only a screen needs.
Json to_json(const Event& event);

class Reporter final : public UnattendedHost {
 public:
  // `on_closed` is called when stdout cannot be written any more.
  Reporter(const Invocation& invocation, Console& console, std::function<void()> on_closed)
      : UnattendedHost(invocation, console),
        invocation_(invocation),
        console_(console),
        json_(invocation.has("json")),
        on_closed_(std::move(on_closed)) {}

  void on_event(const Event& event) override;
  // The `session` event, and after it those that came before.
  void begin(const Json& session);
  // The `result` event, or the answer. `output` is JSON text, or empty. Fails when any of the run's output was lost.
  Result<> end(const TurnResult& turn, const Usage& usage, std::string_view output, const Json& check = {});

 private:
  void print(Json line) REQUIRES(mutex_);
  void show(const Event& event);

  const Invocation& invocation_;
  Console& console_;
  bool json_;
  std::function<void()> on_closed_;
  Mutex mutex_;
  std::optional<std::vector<Json>> early_ GUARDED_BY(mutex_){std::in_place};
  Json denied_ = Json::array();
  std::string mode_ GUARDED_BY(mutex_);
  Result<> printed_ GUARDED_BY(mutex_);
};

}  // namespace adze
