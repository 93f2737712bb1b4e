#include "providers/think_tags.hpp"

namespace adze {

void ThinkTags::feed(std::string_view text, const OnDelta& emit) {
  constexpr std::string_view opening = "<think>";
  constexpr std::string_view closing = "</think>";
  constexpr std::size_t most_leading_space = 64;
  if (place_ == Place::text) return emit(Delta::text, text);
  held_ += text;
  const auto first_word = [this] { return std::min(held_.find_first_not_of(" \t\r\n"), held_.size()); };
  if (place_ == Place::start) {
    const std::string_view start = std::string_view(held_).substr(first_word());
    if (start.starts_with(opening)) {
      held_.erase(0, first_word() + opening.size());
      place_ = Place::inside;
    } else if (!opening.starts_with(start) || first_word() > most_leading_space) {
      place_ = Place::text;
    }
  }
  if (place_ == Place::inside) {
    std::size_t end = held_.find(closing);
    if (end != std::string::npos) place_ = Place::just_after;
    if (end == std::string::npos) end = held_.rfind('<');
    if (place_ == Place::inside && (end == std::string::npos || !closing.starts_with(held_.substr(end))))
      end = held_.size();
    emit(Delta::reasoning, std::string_view(held_).substr(0, end));
    held_.erase(0, end + (place_ == Place::inside ? 0 : closing.size()));
  }
  if (place_ == Place::just_after) {
    held_.erase(0, first_word());
    if (!held_.empty()) place_ = Place::text;
  }
  if (place_ == Place::text) emit(Delta::text, std::exchange(held_, {}));
}

void ThinkTags::finish(const OnDelta& emit) {
  emit(place_ == Place::inside ? Delta::reasoning : Delta::text, std::exchange(held_, {}));
  place_ = Place::text;
}

}  // namespace adze
