#include "workspace/git.hpp"

#include "base/text.hpp"

namespace adze {

Result<std::string> run_git(const GitCall& call, const Cancel& cancel) {
  os::Command command{.arguments = {"git", "-c", "core.hooksPath=/dev/null", "-c", "core.fsmonitor=false"},
                      .folder = call.folder,
                      .environment = call.environment};
  command.arguments.insert(command.arguments.end(), call.words.begin(), call.words.end());
  command.environment.emplace("GIT_TERMINAL_PROMPT", "0");
  const os::RunOptions options{.input = call.input,
                               .timeout = std::chrono::minutes(30),
                               .keep_bytes = std::size_t{128} << 20,
                               .more_descriptors = call.more_descriptors};
  auto finished = os::run(command, options, cancel);
  if (!finished) return fail(Code::unavailable, "This needs git. {}", finished.error().message);
  if (finished->cancelled) return cancelled();
  if (finished->exit_code == 0 && finished->dropped_bytes == 0) return std::move(finished->out);
  const auto verb = std::ranges::find_if(
      call.words, [](const std::string& word) { return !word.starts_with('-') && !word.contains('='); });
  return fail(Code::failed, "git {} failed: {}", verb == call.words.end() ? call.words.front() : *verb,
              excerpt(trim(finished->err), 600));
}

Result<std::string> ask_git(const Path& folder, std::vector<std::string> words, const Cancel& cancel) {
  return std::string(trim(TRY(run_git({folder, std::move(words)}, cancel))));
}

}  // namespace adze
