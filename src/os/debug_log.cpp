#include "os/debug_log.hpp"

#include <sys/stat.h>

#include <chrono>

#include "base/mutex.hpp"
#include "base/redact.hpp"
#include "base/text.hpp"

namespace adze::os {
namespace {

struct DebugLog {
  Fd file;
  std::function<std::vector<std::string>()> keys;
  Mutex writing;
};

DebugLog* open_log = nullptr;  // never destroyed, since threads may still write while the program ends

void mask_texts(Json& value, const std::vector<std::string>& keys) {
  if (value.is_string()) {
    auto& text = value.get_ref<std::string&>();
    for (const std::string& key : keys) text = replace_all(text, key, "[hidden key]");
    text = redact(text);
  } else if (value.is_structured()) {
    for (Json& inner : value) mask_texts(inner, keys);
  }
}

}  // namespace

Result<> open_debug_log(const Path& file, std::function<std::vector<std::string>()> keys) {
  Fd fd = TRY(open_to_append(file));
  // A file that was there already may be readable by others. A device, such as /dev/stderr, keeps its mode.
  if (struct stat status{}; ::fstat(fd.get(), &status) == 0 && S_ISREG(status.st_mode) && ::fchmod(fd.get(), 0600) != 0)
    return system_error(file.native());
  open_log = new DebugLog{std::move(fd), std::move(keys)};
  return {};
}

bool is_debugging() { return open_log != nullptr; }

void debug_log(std::string_view type, Json record) {
  if (open_log == nullptr) return;
  mask_texts(record, open_log->keys());
  record["type"] = type;
  record["time"] = std::chrono::duration<double>(std::chrono::system_clock::now().time_since_epoch()).count();
  const std::string line = dump(record) + '\n';
  const Lock lock(open_log->writing);
  (void)write_all(open_log->file.get(), line);  // a full disk must not end the run that is being looked at
}

bool is_named_like_a_key(std::string_view name) {
  const std::string lower = ascii_lower(name);
  const auto holds = [&](const char* word) { return lower.contains(word); };
  return std::ranges::any_of(std::array{"key", "secret", "password", "authorization", "cookie", "credential"}, holds) ||
         (holds("token") && !holds("tokens"));
}

}  // namespace adze::os
