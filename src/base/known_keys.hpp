// Keys and tokens that adze has come by while it runs, such as what a key command printed. They are masked wherever
// those from the environment are, in each session of the process. Thread-safe.
#pragma once

#include <string>
#include <vector>

namespace adze {

// A shorter one, such as the "none" or "placeholder" that a local server is given, is an ordinary word too.
inline constexpr std::size_t shortest_key = 12;

void note_key(const std::string& key);
std::vector<std::string> known_keys();

}  // namespace adze
