#include "app/local_model.hpp"

#include "base/text.hpp"
#include "os/run.hpp"
#include "providers/local/server.hpp"

namespace adze {
namespace {

// scripts/run names a program that installs llama.cpp, where it knows a way to.
Result<> offer_llama_cpp(const LocalChoice& choice, const Cancel& cancel) {
  const auto installer = os::variable("ADZE_LLAMA_INSTALLER");
  if (!installer || !choice.server.empty() || local::find_programs("")) return {};
  const Path folder = os::data_folder() / "llama.cpp";
  if (!choice.confirm(
          fmt::format("A local model needs llama.cpp. Install it from conda-forge into {}?", folder.native()))) {
    choice.notify("With --yes, llama.cpp is installed from conda-forge, to run a model on this machine.");
    return {};
  }
  choice.progress("Installing llama.cpp…");
  const os::Finished finished =
      TRY(os::run({.arguments = {*installer, folder}}, {.timeout = std::chrono::hours(1)}, cancel));
  if (finished.cancelled) return cancelled();
  if (finished.exit_code != 0)
    choice.notify(fmt::format("llama.cpp could not be installed: {}", trim(tail_of(finished.err, 600))));
  return {};
}

}  // namespace

Result<std::shared_ptr<LocalServer>> start_local(Endpoint& endpoint, const Settings& settings,
                                                 const ModelChoice& choice, const Cancel& cancel) {
  LocalChoice local{endpoint.model, settings.text("local.server"), endpoint.window, choice.confirm, choice.progress,
                    choice.notify};
  if (!local.confirm) local.confirm = [](std::string_view) { return false; };
  if (!local.progress) local.progress = [](std::string_view) {};
  if (!local.notify) local.notify = [](const std::string&) {};
  TRY(offer_llama_cpp(local, cancel));
  const auto started = start_local_server(local, cancel);
  if (!started && started.error().code == Code::unavailable) return no_model(started.error().message);
  std::shared_ptr<LocalServer> server = TRY(Result<std::shared_ptr<LocalServer>>(started));
  endpoint.base_url = server->base_url;
  endpoint.credentials = std::make_shared<Credentials>(Credentials::Source{.key = server->key});
  endpoint.model = server->model_name;
  endpoint.window = server->window;
  return server;
}

}  // namespace adze
