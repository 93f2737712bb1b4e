#include "providers/local/local.hpp"

#include <algorithm>

#include "base/embedded.hpp"
#include "base/text.hpp"
#include "os/machine.hpp"
#include "providers/local/choose.hpp"
#include "providers/local/gguf.hpp"

namespace adze {
namespace {

// llama-server takes the memory for its whole window at the start, and some models were trained on 262,144 tokens.
constexpr std::int64_t largest_usual_window = 32'768;

Path models_folder() { return os::cache_folder() / "models"; }

// Some small models come with a template that leaves their own calls out of the history, or knows no tools at all.
std::optional<std::string_view> template_in_place_of(std::string_view own) {
  if (!own.contains("<|im_start|>") || own.contains("tool_calls")) return std::nullopt;
  if (!own.contains("tools")) return "providers/local/chatml_tools.jinja";
  if (own.contains("<tool_call>") && own.contains("/no_think")) return "providers/local/smollm3_tools.jinja";
  return std::nullopt;
}

Result<local::Launch> plan_launch(const Path& program, const local::ModelFile& model, const LocalChoice& choice) {
  const local::GgufSummary summary = TRY(local::read_gguf_summary(model.path));
  local::Launch launch{.program = program, .model = model.path, .window = choice.window};
  if (launch.window <= 0) launch.window = largest_usual_window;
  if (summary.trained_window > 0) launch.window = std::min(launch.window, summary.trained_window);

  if (const auto fitting = template_in_place_of(summary.chat_template)) {
    launch.more_arguments = {"--chat-template", std::string(embedded(*fitting)), "--temp", "0.2"};
  } else if (!summary.chat_template.contains("tools")) {
    choice.notify(fmt::format("{} has no chat template for tools, and may not be able to call any.", model.name));
  }
  return launch;
}

}  // namespace

Result<std::shared_ptr<LocalServer>> start_local_server(const LocalChoice& choice, const Cancel& cancel) {
  const local::Programs programs = TRY(local::find_programs(choice.server));
  const local::Store store{.root = models_folder(),
                           .hub = local::Hub::from_environment(),
                           .quantize_program = programs.quantize,
                           .confirm = choice.confirm,
                           .progress = choice.progress,
                           .notify = choice.notify};
  const auto examine_machine = [&] {
    const bool slow = local::lacks_acceleration(programs.server, cancel);
    if (slow && os::has_avx2()) {
      choice.notify(
          fmt::format("{} does not use this processor's AVX2. A build from "
                      "https://github.com/ggml-org/llama.cpp/releases will be faster.",
                      programs.server.native()));
    }
    return local::Machine{.memory_bytes = os::memory_bytes(), .slow_server = slow};
  };
  const local::ModelFile model = TRY(local::choose_model(choice.model, store, examine_machine, cancel));
  const local::Launch launch = TRY(plan_launch(programs.server, model, choice));

  choice.progress(fmt::format("Loading {}", model.name));
  auto server = std::make_shared<LocalServer>();
  server->process = TRY(local::Server::start(launch, cancel));
  server->base_url = server->process->address() + "/v1";
  server->key = server->process->key();
  server->model_name = to_utf8(model.name);
  server->window = launch.window;
  server->small_model = launch.window <= 8192 || !launch.more_arguments.empty();
  return server;
}

std::string describe_local_setup(const std::string& server) {
  const auto programs = local::find_programs(server);
  const local::Store store{.root = models_folder()};
  std::vector<std::string> names;
  for (const local::HubModel& model : local::listed_models()) {
    if (store.find(model)) names.push_back(model.name);
  }
  return fmt::format("{}; {}", programs ? programs->server.native() : "no llama-server (it is part of llama.cpp)",
                     names.empty() ? "no listed model is downloaded" : "downloaded: " + join(names, ", "));
}

}  // namespace adze
