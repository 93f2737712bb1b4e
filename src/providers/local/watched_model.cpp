#include "providers/local/watched_model.hpp"

namespace adze {
namespace {

class WatchedModel final : public Model {
 public:
  WatchedModel(std::shared_ptr<Model> model, std::shared_ptr<LocalServer> server)
      : model_(std::move(model)), server_(std::move(server)) {}

  std::string provider() const override { return model_->provider(); }
  std::string name() const override { return model_->name(); }
  std::int64_t window() const override { return model_->window(); }
  bool wants_brief_tools() const override { return server_->small_model; }

  ModelResult<Reply> stream(const Request& request, const OnDelta& on_delta, const Cancel& cancel) override {
    auto reply = model_->stream(request, on_delta, cancel);
    if (reply || !reply.error().may_pass()) return reply;
    // Its socket closes a moment before its end is known.
    const Result<> running = server_->process->check_running(after(Millis(200)), cancel);
    if (running) return reply;
    return std::unexpected(ModelError{ModelError::Kind::refused, running.error().message});
  }

 private:
  std::shared_ptr<Model> model_;
  std::shared_ptr<LocalServer> server_;
};

}  // namespace

std::shared_ptr<Model> watched_model(std::shared_ptr<Model> model, std::shared_ptr<LocalServer> server) {
  return std::make_shared<WatchedModel>(std::move(model), std::move(server));
}

}  // namespace adze
