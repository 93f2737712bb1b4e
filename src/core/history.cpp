#include "core/history.hpp"

#include <algorithm>

#include "base/bytes.hpp"
#include "base/text.hpp"

namespace adze {
namespace {

// What all providers take: OpenAI's limit is the shortest, Anthropic's alphabet the smallest.
bool is_portable_id(std::string_view id) {
  constexpr std::string_view legal = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-";
  return !id.empty() && id.size() <= 40 && id.find_first_not_of(legal) == std::string_view::npos;
}

Message stand_in_for(std::string call_id) {
  return {.role = Role::tool,
          .text = "Error (interrupted): adze stopped before this call ended. It may have run in part or whole.",
          .call_id = std::move(call_id),
          .is_error = true};
}

std::int64_t escaped_size(std::string_view text) {
  return std::ssize(text) + std::ranges::count_if(text, [](char c) { return c == '\n' || c == '"' || c == '\\'; });
}

}  // namespace

std::int64_t weight_of(const Message& message) {
  constexpr std::int64_t envelope = 64;
  constexpr std::int64_t image = 8000;
  std::int64_t weight = envelope + escaped_size(message.text) + image * std::ssize(message.images);
  if (!message.replay.is_null()) weight += std::ssize(message.reasoning);
  for (const ToolCall& call : message.calls) weight += 2 * envelope + escaped_size(call.arguments);
  for (const ToolSpec& tool : message.loaded_tools)
    weight += std::ssize(tool.description) + std::ssize(tool.parameters);
  return weight;
}

void History::push(std::shared_ptr<const Message> message) {
  weight_ += weight_of(*message);
  messages_.push_back(std::move(message));
}

void History::add(std::shared_ptr<const Message> message) {
  if (message->role == Role::tool) {
    const auto place = open_.extract(message->call_id);
    if (!place) return;
    if (trim(message->text).empty()) return;  // only in a damaged log; the stand-in stays
    static const std::int64_t stand_in_weight = weight_of(stand_in_for(""));
    weight_ += weight_of(*message) - stand_in_weight;
    messages_[place.mapped()] = std::move(message);
    return;
  }
  if (trim(message->text).empty() && message->images.empty() && message->calls.empty()) return;
  // Only a damaged log repeats a reply or spoils an id.
  if (std::vector<ToolCall> calls = message->calls; !settle_ids(calls)) {
    Message repaired = *message;
    repaired.calls = std::move(calls);
    repaired.replay = nullptr;
    message = std::make_shared<const Message>(std::move(repaired));
  }

  // Some providers refuse a conversation that the model opens.
  if (messages_.empty() && message->role == Role::assistant) {
    push(std::make_shared<const Message>(Message{.role = Role::notice, .text = "[The first prompt is lost.]"}));
  }
  push(message);
  for (const ToolCall& call : message->calls) {
    call_ids_.insert(call.id);
    open_[call.id] = messages_.size();
    push(std::make_shared<const Message>(stand_in_for(call.id)));
  }
}

void History::replace(const Messages& messages) {
  messages_.clear();
  open_.clear();
  weight_ = 0;
  for (const auto& message : messages) {
    for (const ToolCall& call : message->calls) call_ids_.erase(call.id);
  }
  for (const auto& message : messages) add(message);
}

bool History::settle_ids(std::vector<ToolCall>& calls) const {
  bool unchanged = true;
  std::unordered_set<std::string_view> seen;
  for (ToolCall& call : calls) {
    if (!is_portable_id(call.id) && call.id.size() <= 256) call.server_id = call.id;
    // Derived, not random, so that a damaged log gives the same request at each resume.
    while (!is_portable_id(call.id) || call_ids_.contains(call.id) || !seen.insert(call.id).second) {
      call.id = "call_" + content_hash(fmt::format("{} {} {}", call.id, call_ids_.size(), seen.size())).substr(0, 12);
      unchanged = false;
    }
  }
  return unchanged;
}

Messages History::missing_results() const {
  std::vector<std::size_t> places;
  places.reserve(open_.size());
  for (const auto& [id, place] : open_) places.push_back(place);
  std::ranges::sort(places);
  Messages missing;
  for (const std::size_t place : places) missing.push_back(messages_[place]);
  return missing;
}

}  // namespace adze
