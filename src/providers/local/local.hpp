// A llama-server of adze's own, with a model that it finds or downloads.
#pragma once

#include <functional>
#include <memory>
#include <string>

#include "providers/local/server.hpp"

namespace adze {

struct LocalChoice {
  std::string model;        // a GGUF file or a name; empty for the best that fits this machine
  std::string server;       // the path of llama-server; empty to look for it
  std::int64_t window = 0;  // in tokens; 0 to choose one
  // None of these three is empty.
  std::function<bool(std::string_view question)> confirm;  // before a download
  std::function<void(std::string_view line)> progress;     // each line replaces the one before
  std::function<void(std::string text)> notify;
};

// The server ends with this.
struct LocalServer {
  std::unique_ptr<local::Server> process;
  std::string base_url;  // ends in /v1
  std::string key;
  std::string model_name;
  std::int64_t window = 0;
  bool small_model = false;
};

// Returns once the server is ready. `unavailable` when there is no llama-server or no model, saying how to get it.
Result<std::shared_ptr<LocalServer>> start_local_server(const LocalChoice& choice, const Cancel& cancel);

// For `adze doctor`: one line on the server and the models that are at hand. It starts and downloads nothing.
std::string describe_local_setup(const std::string& server);

}  // namespace adze
