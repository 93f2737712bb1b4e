// The time of day, for people to read. Waits use Clock instead.
#pragma once

#include <array>
#include <cstdint>
#include <ctime>
#include <string>

namespace adze {

inline std::int64_t unix_time() { return std::time(nullptr); }

// `format` as for strftime.
inline std::string local_time(std::time_t time, const char* format = "%F %R") {
  std::tm parts{};
  std::array<char, 64> text{};
  if (::localtime_r(&time, &parts) == nullptr) return "";
  return {text.data(), std::strftime(text.data(), text.size(), format, &parts)};
}

// As in 2026-01-31T12:00:00+01:00.
inline std::string iso_time(std::time_t time) {
  std::string text = local_time(time, "%FT%T%z");
  return text.empty() ? text : text.insert(text.size() - 2, ":");
}

}  // namespace adze
