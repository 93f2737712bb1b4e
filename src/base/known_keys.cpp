#include "base/known_keys.hpp"

#include <algorithm>

#include "base/mutex.hpp"

namespace adze {
namespace {

Mutex noted_keys_mutex;
std::vector<std::string> noted_keys GUARDED_BY(noted_keys_mutex);

}  // namespace

void note_key(const std::string& key) {
  const Lock lock(noted_keys_mutex);
  if (key.size() >= shortest_key && std::ranges::count(noted_keys, key) == 0) noted_keys.push_back(key);
}

std::vector<std::string> known_keys() {
  const Lock lock(noted_keys_mutex);
  return noted_keys;
}

}  // namespace adze
