#include "providers/local/server.hpp"

#include <algorithm>
#include <array>

#include "base/text.hpp"
#include "os/http.hpp"
#include "os/machine.hpp"
#include "os/run.hpp"
#include "os/wait.hpp"

namespace adze::local {
namespace {

constexpr std::size_t kept_bytes = 4096;
constexpr std::size_t shown_lines = 12;
constexpr std::chrono::minutes load_timeout(15);

// Tuning goes by variable: a version that lacks an option ignores it, and the user's own variable wins.
os::Variables tuning() {
  os::Variables variables = {
      {"LLAMA_ARG_N_PARALLEL", "1"},    // so that a request has the whole window
      {"LLAMA_ARG_CACHE_RAM", "1024"},  // MiB for the prompts of other conversations; the default is 8 GiB
  };
  std::erase_if(variables, [](const auto& entry) { return os::variable(entry.first).has_value(); });
  return variables;
}

Result<std::unique_ptr<Server>> spawn(const Launch& launch) {
  const int port = TRY(os::free_loopback_port());
  std::string key = TRY(os::random_secret());
  os::Command command;
  command.arguments = {launch.program,
                       "--model",
                       launch.model,
                       "--host",
                       "127.0.0.1",
                       "--port",
                       std::to_string(port),
                       "--ctx-size",
                       std::to_string(launch.window),
                       "--jinja",
                       "--no-webui"};
  command.arguments.insert(command.arguments.end(), launch.more_arguments.begin(), launch.more_arguments.end());
  command.environment = tuning();
  command.environment["LLAMA_API_KEY"] = key;  // every user of the machine can read a command line
  os::Pipe output = TRY(os::make_pipe());
  os::Child child = TRY(os::Child::spawn(command, {-1, output.write.get(), output.write.get()}));
  return std::make_unique<Server>(std::move(child), std::move(output.read), port, std::move(key));
}

std::string last_lines(std::string_view output) {
  const auto lines = split_lines(output);
  std::string text;
  for (const std::string_view line : std::span(lines).last(std::min(lines.size(), shown_lines))) {
    text += "\n  " + excerpt(line, 400);
  }
  return text;
}

}  // namespace

Result<Programs> find_programs(const std::string& setting) {
  const Path installed = os::data_folder() / "llama.cpp";
  std::optional<Path> server;
  if (!setting.empty()) {
    const Path named = os::expand_home(setting);
    server = named.has_parent_path() ? os::find_program(named.filename().native(), named.parent_path().native())
                                     : os::find_program(setting);
    if (!server) {
      return fail(Code::unavailable, "local.server is \"{}\", which is no program. Give the full path of llama-server.",
                  excerpt(setting, 300));
    }
  }
  if (!server) server = os::find_program("llama-server");
  if (!server) server = os::find_program("llama-server", (installed / "bin").native());
  if (!server) {
    return fail(Code::unavailable,
                "A local model needs llama-server, from llama.cpp, and adze found none. Either:\n"
                "  unpack a build from https://github.com/ggml-org/llama.cpp/releases and put it on the PATH, or\n"
                "  run: micromamba create -y -p {} -c conda-forge llama.cpp\n"
                "If you have it elsewhere, give its path in the setting local.server.",
                installed.native());
  }
  auto quantize = os::find_program("llama-quantize", server->parent_path().native());
  return Programs{*server, quantize ? quantize : os::find_program("llama-quantize")};
}

bool lacks_acceleration(const Path& server, const Cancel& cancel) {
  // It lists its devices and instruction sets only on the way to loading a model, so it gets an empty one.
  const std::string port = std::to_string(os::free_loopback_port().value_or(0));
  os::Command command;
  command.arguments = {server, "--model", "/dev/null", "--host", "127.0.0.1", "--port", port};
  os::RunOptions options;
  options.timeout = Millis(10'000);
  const std::string said = os::run(command, options, cancel).value_or(os::Finished{}).err;
  constexpr std::array accelerators = {"AVX2 = 1", "CUDA0", "ROCm0", "SYCL0", "Vulkan0"};
  return said.contains("SSE3 = 1") &&
         std::ranges::none_of(accelerators, [&](const char* name) { return said.contains(name); });
}

Result<std::unique_ptr<Server>> Server::start(const Launch& launch, const Cancel& cancel) {
  for (int tries_left = 2;; --tries_left) {
    auto server = TRY(spawn(launch));
    const Result<> healthy = server->wait_until_healthy(cancel);
    if (healthy) return server;
    // Another program may take the port between our look and the server's start.
    if (tries_left == 0 || !healthy.error().message.contains("couldn't bind")) return std::unexpected(healthy.error());
  }
}

Server::Server(os::Child child, os::Fd output, int port, std::string key)
    : port_(port),
      key_(std::move(key)),
      child_(std::move(child)),
      output_(std::move(output)),
      reader_([this](const Cancel& stop) {
        while (os::wait_readable(output_.get(), never, stop) == os::Woke::ready && read_output()) {
        }
      }) {}

// Takes what the pipe holds now. False at its end.
bool Server::read_output() {
  const Lock lock(mutex_);
  if (os::wait_readable(output_.get(), Clock::now(), {}) != os::Woke::ready) return true;
  std::string buffer(std::size_t{64} << 10, '\0');
  const std::size_t count = os::read_some(output_.get(), buffer).value_or(0);
  last_output_.append(buffer, 0, count);
  last_output_.erase(0, last_output_.size() - std::min(last_output_.size(), kept_bytes));
  return count > 0;
}

Result<> Server::check_running(Deadline deadline, const Cancel& cancel) {
  if (os::wait_readable(child_.exit_fd(), deadline, cancel) != os::Woke::ready) return {};
  read_output();
  const Lock lock(mutex_);
  const int code = child_.wait(after(Millis(1000))).value_or(-1);
  constexpr int killed = 128 + 9;
  return fail(Code::unavailable, "llama-server ended with exit code {}{}.{}{}", code,
              code == killed ? ", which may mean that memory ran out" : "",
              last_output_.empty() ? "" : " Its last lines:", last_lines(last_output_));
}

Result<> Server::wait_until_healthy(const Cancel& cancel) {
  os::HttpRequest health;
  health.url = address() + "/health";
  health.timeout = Millis(2000);
  health.bypass_proxy = true;
  TRY(os::load_http());
  for (const Deadline deadline = after(load_timeout); Clock::now() < deadline;) {
    TRY(check_running(after(Millis(50)), cancel));
    if (cancel.stop_requested()) return cancelled();
    if (const auto reply = os::http_fetch(health, kept_bytes, cancel); reply && reply->ok()) return {};
  }
  const Lock lock(mutex_);
  return fail(Code::timeout, "llama-server did not load the model in {} minutes. Its last lines:{}",
              load_timeout.count(), last_lines(last_output_));
}

}  // namespace adze::local
