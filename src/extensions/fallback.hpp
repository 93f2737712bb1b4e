// Lets other models take over, for the rest of a turn, from one that is overloaded or gone. One for each agent.
#pragma once

#include "base/text.hpp"
#include "core/extension.hpp"

namespace adze {

class Fallback final : public Extension {
 public:
  using Connect = std::function<Result<std::shared_ptr<Model>>(const std::string& name, const Cancel&)>;
  using Use = std::function<void(AgentContext&, std::shared_ptr<Model>)>;

  Fallback(std::vector<std::string> names, Connect connect, Use use)
      : names_(std::move(names)), connect_(std::move(connect)), use_(std::move(use)) {}

  Result<> before_turn(AgentContext& agent, const Message* /*prompt*/, const Cancel& /*cancel*/) override {
    next_ = 0;
    agent.has_fallback = true;
    return {};
  }

  Result<bool> recover(AgentContext& agent, const ModelError& error, const Cancel& cancel) override {
    const bool overloaded = error.kind == ModelError::Kind::overloaded;
    if (!agent.has_fallback || (!overloaded && error.kind != ModelError::Kind::gone)) return false;
    while (agent.has_fallback) {
      const std::string& name = names_[next_++];
      agent.has_fallback = next_ < names_.size();
      const auto model = connect_(name, cancel);
      if (!model) {
        agent.notify(
            fmt::format("The fallback model {} cannot be used. {}", name, split_lines(model.error().message).front()));
        continue;
      }
      agent.notify(fmt::format("{} is {}, so the fallback model {} takes over for this turn.", agent.model->name(),
                               overloaded ? "overloaded" : "not there", name));
      if (!usual_) usual_ = agent.model;
      agent.trial.reset();
      agent.transcript->set_model((*model)->provider() + "/" + (*model)->name());
      use_(agent, *model);
      return true;
    }
    return overloaded;  // the model that there is gets the tries that were cut short
  }

  void after_turn(AgentContext& agent) override {
    if (usual_) use_(agent, std::exchange(usual_, nullptr));
  }

 private:
  const std::vector<std::string> names_;
  const Connect connect_;
  const Use use_;
  std::size_t next_ = 0;
  std::shared_ptr<Model> usual_;  // while another has taken over
};

}  // namespace adze
