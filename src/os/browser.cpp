#include "os/browser.hpp"

#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/text.hpp"
#include "os/environment.hpp"
#include "os/portable.hpp"

namespace adze::os {

void open_in_browser(const std::string& url) {
  const bool has_display = variable("DISPLAY") || variable("WAYLAND_DISPLAY");
  const std::string browser = variable("BROWSER").value_or(has_display ? "xdg-open" : "");
  if (browser.empty()) return;
  // The address is a parameter of the script, so nothing in it is code.
  const std::string line =
      browser.contains("%s") ? replace_all(replace_all(browser, "'%s'", "%s"), "%s", "\"$1\"") : browser + " \"$1\"";
  std::vector<std::string> words = {"sh", "-c", fmt::format("({}) </dev/null >/dev/null 2>&1 &", line), "sh", url};
  const std::size_t arguments = words.size();
  for (const auto& [name, value] : child_environment({}, nullptr)) words.push_back(fmt::format("{}={}", name, value));
  std::vector<char*> pointers;
  for (std::string& word : words) {
    if (pointers.size() == arguments) pointers.push_back(nullptr);
    pointers.push_back(word.data());
  }
  pointers.insert(pointers.end(), 2, nullptr);
  posix_spawnattr_t attributes;
  ::posix_spawnattr_init(&attributes);
  ::posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID);
  pid_t shell = 0;
  if (::posix_spawn(&shell, "/bin/sh", nullptr, &attributes, pointers.data(), &pointers[arguments + 1]) == 0)
    uninterrupted([&] { return ::waitpid(shell, nullptr, 0); });
  ::posix_spawnattr_destroy(&attributes);
}

}  // namespace adze::os
