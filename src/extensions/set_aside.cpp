#include "extensions/set_aside.hpp"

#include <ranges>
#include "base/text.hpp"

namespace adze {
namespace {

// Each image is sent again with each request, and Anthropic takes only small ones in a request with over 20.
constexpr std::size_t most_images = 20;
constexpr std::size_t most_image_bytes = std::size_t{20} << 20;
constexpr std::string_view dropped_image =
    "\n[An image was here. It was dropped to save room; read it again if you need it.]";

std::size_t remove_images(std::shared_ptr<const Message>& message, std::string_view note) {
  Message without = *message;
  const std::size_t count = std::exchange(without.images, {}).size();
  without.text += note;
  message = std::make_shared<const Message>(std::move(without));
  return count;
}

// Keeps the newest that fit these limits, and all that the model has not seen yet. Gives how many were dropped.
std::size_t drop_old_images(Messages& messages, std::size_t count_limit, std::size_t byte_limit) {
  std::size_t count = 0;
  std::size_t bytes = 0;
  std::size_t dropped = 0;
  bool seen = false;
  for (auto& message : messages | std::views::reverse) {
    seen = seen || message->role == Role::assistant;
    if (message->images.empty()) continue;
    count += message->images.size();
    for (const Image& image : message->images) bytes += image.base64.size();
    if (seen && (count > count_limit || bytes > byte_limit)) dropped += remove_images(message, dropped_image);
  }
  return dropped;
}

// Images from before the last reply were accepted once, so they go only when there is no later one to blame.
std::size_t drop_newest_images(Messages& messages) {
  std::size_t dropped = 0;
  for (auto& message : messages | std::views::reverse) {
    if (message->role == Role::assistant && dropped > 0) break;
    if (!message->images.empty())
      dropped += remove_images(message, "\n[An image was here. The provider refused it, so you cannot see it.]");
  }
  return dropped;
}

class SetAside final : public Extension {
 public:
  // They go in a batch, since each change to the history costs the provider's cache.
  Result<> before_request(AgentContext& agent, const Cancel& /*cancel*/) override {
    Messages messages = agent.transcript->request().messages;
    if (drop_old_images(messages, most_images, most_image_bytes) == 0) return {};
    drop_old_images(messages, most_images / 4, most_image_bytes / 4);
    agent.transcript->rewrite("old images were dropped", messages);
    return {};
  }

  Result<bool> recover(AgentContext& agent, const ModelError& error, const Cancel& /*cancel*/) override {
    using Kind = ModelError::Kind;
    Messages messages = agent.trial ? agent.trial->messages : agent.transcript->request().messages;
    if (error.kind == Kind::bad_reasoning) {
      if (std::ranges::all_of(messages, [](const auto& message) { return message->replay.is_null(); })) return false;
      agent.trial =
          Trial{without_replays(std::move(messages)), [&agent] {
                  agent.transcript->drop_replays("reasoning was refused");
                  agent.notify("The provider refused its earlier reasoning, so the conversation goes on without it.");
                }};
      return true;
    }
    const std::size_t dropped = error.kind == Kind::bad_image   ? drop_newest_images(messages)
                                : error.kind == Kind::too_large ? drop_old_images(messages, 0, 0)
                                                                : 0;
    if (dropped == 0) return false;
    agent.trial = Trial{without_replays(messages), [&agent, messages, dropped] {
                          agent.transcript->rewrite("an image was refused", messages);
                          agent.notify(fmt::format(
                              "The provider refused a request with images, so the conversation goes on without {}.",
                              counted(dropped, "image")));
                        }};
    return true;
  }
};

}  // namespace

std::shared_ptr<Extension> set_aside_refused_blocks() { return std::make_shared<SetAside>(); }

}  // namespace adze
