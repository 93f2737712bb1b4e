#include "tools/exec/sandbox_news.hpp"

#include "base/text.hpp"

namespace adze {
namespace {

class SandboxReporter final : public Extension {
 public:
  explicit SandboxReporter(std::shared_ptr<Sandbox> sandbox) : sandbox_(std::move(sandbox)) {}

  // Before any command, also one outside the sandbox, so that it sees what a background process has committed.
  Result<> before_run(const CallView& view) override {
    if (view.tool->lane == Lane::commands) sandbox_->take_over_git();
    return {};
  }

  void after_call(const CallView& view, ToolResult& result) override {
    if (!view.ran || view.tool->lane != Lane::commands) return;
    const SandboxNews news = sandbox_->settle();
    const auto add_line = [&](std::string_view line) {
      result.text += fmt::format("{}[{}]", result.text.ends_with('\n') ? "" : "\n", line);
    };
    for (const std::string& remark : news.remarks) {
      add_line(remark);
      view.context.notify(remark);
    }
    if (news.blocked_hosts.empty()) return;
    add_line(fmt::format("The sandbox blocked {}. The user can allow a host with --allow-host.",
                         join(news.blocked_hosts, ", ")));
    result.data["blocked_hosts"] = news.blocked_hosts;
  }

  void after_turn(AgentContext& agent) override {
    for (std::string& remark : sandbox_->settle().remarks) agent.notify(std::move(remark));
  }

 private:
  const std::shared_ptr<Sandbox> sandbox_;
};

}  // namespace

bool shows_refusal(std::string_view output, const Confinement& confinement, std::span<const Path> hidden) {
  constexpr std::size_t looked_at = std::size_t{64} << 10;
  const std::string text = ascii_lower(head_of(output, looked_at)) +
                           ascii_lower(output.size() > looked_at ? tail_of(output, looked_at) : "");
  const auto shows = [&](std::initializer_list<std::string_view> signs) {
    return std::ranges::any_of(signs, [&](std::string_view sign) { return text.contains(sign); });
  };
  if (shows({"read-only file system", "erofs", "device or resource busy", "readonly database"})) return true;
  if (confinement.network != Confinement::Network::on &&
      shows({"network is unreachable", "enetunreach", "could not resolve", "couldn't resolve", "name resolution",
             "eai_again", "enotfound", "name or service not known", "no such host", "connection refused",
             "econnrefused", "failed to connect", "couldn't connect", "unknownhostexception", "adze's sandbox",
             "tunnel connection failed", "connect tunnel failed"}))
    return true;
  // These words most often mean a file that is really missing or not executable, so the line must name a hidden one.
  return std::ranges::any_of(split_lines(text), [&](std::string_view line) {
    const bool denied = line.contains("permission denied") || line.contains("eacces");
    if (!denied && !line.contains("no such file") && !line.contains("enoent")) return false;
    return std::ranges::any_of(hidden, [&](const Path& path) {
      return line.contains(ascii_lower(path.native())) ||
             (denied && !os::is_folder(path) && line.contains(ascii_lower(path.filename().native())));
    });
  });
}

std::shared_ptr<Extension> sandbox_news(std::shared_ptr<Sandbox> sandbox) {
  return std::make_shared<SandboxReporter>(std::move(sandbox));
}

}  // namespace adze
