#include "extensions/compaction_plan.hpp"

#include <ranges>
#include <set>

#include "core/history.hpp"
#include "extensions/truncation.hpp"

namespace adze {
namespace {

// Cuts the longest results until the messages fit, or nothing more can be won that way.
void shrink_results(Messages& messages, std::int64_t weight, bool pageable) {
  const Messages whole = messages;
  for (auto cap = static_cast<std::size_t>(weight); cap >= 200 && weight_of(messages) > weight; cap = cap * 3 / 4) {
    for (std::size_t i = 0; i < whole.size(); ++i) {
      if (whole[i]->role != Role::tool || whole[i]->text.size() <= cap) continue;
      Message shorter = *whole[i];
      shorter.text = shortened(shorter.text, cap, pageable ? shorter.call_id : "");
      messages[i] = std::make_shared<const Message>(std::move(shorter));
    }
  }
}

// A skill stays as a notice, since its call goes. Where there is no room for its text, its name stays.
std::shared_ptr<const Message> kept_skill(const Message& loaded, std::int64_t& room) {
  const std::string name = loaded.topic.substr(skill_topic.size());
  Message kept{.role = Role::notice, .text = loaded.text, .topic = loaded.topic};
  if (loaded.role == Role::tool) kept.text.insert(0, fmt::format("[The skill {}, which you loaded earlier:]\n", name));
  if (weight_of(kept) > room)
    kept.text = fmt::format("[You had loaded the skill {}. Load it again to follow it.]", name);
  room -= weight_of(kept);
  return std::make_shared<const Message>(std::move(kept));
}

// Steering such as "and be brief" means little without the request before it, so earlier words stay while there is
// room.
Messages kept_from(const Messages& messages, std::size_t cut, std::int64_t room) {
  Messages kept;
  std::set<std::string_view> topics;
  bool latest = true;
  std::int64_t room_for_skills = 3 * room;
  for (std::size_t i = messages.size(); i-- > 0;) {
    const Message& message = *messages[i];
    bool keep = !message.topic.empty() && topics.insert(message.topic).second;
    bool as_skill = keep && message.topic.starts_with(skill_topic);
    if (message.role == Role::user) {
      room -= latest ? 0 : weight_of(message);
      keep = std::exchange(latest, false) || room >= 0;
      as_skill = as_skill && !keep;
    }
    if ((keep || as_skill) && i < cut) kept.push_back(as_skill ? kept_skill(message, room_for_skills) : messages[i]);
  }
  std::ranges::reverse(kept);
  return kept;
}

}  // namespace

std::int64_t weight_of(const Messages& messages) {
  std::int64_t weight = 0;
  for (const auto& message : messages) weight += weight_of(*message);
  return weight;
}

std::int64_t CompactionPlan::droppable() const { return weight_of(summarised) - weight_of(kept); }

CompactionPlan plan_compaction(const Messages& messages, std::int64_t tail_weight, bool keep_last_round,
                               bool pageable) {
  std::size_t cut = messages.size();
  std::int64_t weight = 0;
  for (std::size_t i = messages.size(); i-- > 0;) {
    weight += weight_of(*messages[i]);
    if (weight > tail_weight) break;
    if (messages[i]->role != Role::tool) cut = i;
  }
  Messages tail(messages.begin() + static_cast<std::ptrdiff_t>(cut), messages.end());

  const auto last_reply = std::ranges::find(messages | std::views::reverse, Role::assistant, &Message::role);
  const auto round = static_cast<std::size_t>(std::distance(last_reply, messages.rend()));  // one past the reply
  if (keep_last_round && round > 0 && round <= cut && !messages[round - 1]->calls.empty()) {
    Messages last(messages.begin() + static_cast<std::ptrdiff_t>(round - 1), messages.end());
    shrink_results(last, tail_weight * 2, pageable);
    // A call's own arguments cannot be cut; when they are too large, the round is summarised after all.
    if (weight_of(last) <= tail_weight * 2) {
      tail = std::move(last);
      cut = round - 1;
    }
  }
  return {.kept = kept_from(messages, cut, tail_weight / 3),
          .summarised = {messages.begin(), messages.begin() + static_cast<std::ptrdiff_t>(cut)},
          .tail = std::move(tail)};
}

}  // namespace adze
