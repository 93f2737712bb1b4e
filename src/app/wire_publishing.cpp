#include "app/keys.hpp"
#include "app/publishing.hpp"
#include "app/wiring.hpp"
#include "base/text.hpp"
#include "os/environment.hpp"
#include "tools/agent/feedback.hpp"
#include "tools/deploy/deploy.hpp"

namespace adze {
namespace {

constexpr std::string_view deploy_is_off =
    "Publishing is off. The user turns it on with /deploy on, or the setting deploy.enabled.";

// The setting, or else the first of the variables that is set.
std::string setting_or_variable(const Settings& settings, std::string_view key,
                                std::initializer_list<const char*> variables = {}) {
  std::string value(trim(settings.text(key)));
  for (const char* name : variables) {
    if (value.empty()) value = trim(os::variable(name).value_or(""));
  }
  return value;
}

// Without a slash at its end. Empty stays empty.
Result<std::string> checked_address(std::string_view key, const std::string& url) {
  std::string bare = url.substr(0, url.find_last_not_of('/') + 1);
  const std::string lower = ascii_lower(bare);
  const bool web = lower.starts_with("https://") || lower.starts_with("http://");
  if (url.empty() || (web && url.find_first_of("?# ") == std::string::npos)) return bare;
  return fail(Code::unavailable, "{} must be an address such as https://example.com, not `{}`.", key,
              excerpt(url, 120));
}

std::unexpected<Error> missing_deploy_setting(std::string_view key) {
  return fail(Code::unavailable, "Publishing needs the setting {}. The user can give it with /deploy on.", key);
}

deploy::Setup deploy_setup(const Scope& scope, const Settings& settings) {
  const Runtime& runtime = scope.session;
  return {scope.workspace(), deploy_destination(settings, runtime.workspace().root()), find_deploy_key,
          runtime.host.attended()};
}

}  // namespace

std::string deploy_backend(const Settings& settings) {
  if (!settings.text("deploy.backend").empty()) return settings.text("deploy.backend");
  if (!settings.text("deploy.directory").empty()) return "directory";
  if (!settings.text("deploy.s3.bucket").empty()) return "s3";
  return find_deploy_key("netlify").value_or("").empty() ? "" : "netlify";
}

Result<deploy::Destination> deploy_destination(const Settings& settings, const Path& workspace) {
  const auto address = [&](std::string_view key, std::initializer_list<const char*> variables = {}) {
    return checked_address(key, setting_or_variable(settings, key, variables));
  };
  deploy::Destination to{.backend = deploy_backend(settings)};
  if (to.backend.empty()) return missing_deploy_setting("deploy.backend");
  if (to.backend == "netlify") {
    to.endpoint = TRY(address("deploy.netlify.api_url"));
    return to;
  }
  to.base_url = TRY(address("deploy.base_url"));
  if (to.backend == "directory") {
    if (settings.text("deploy.directory").empty()) return missing_deploy_setting("deploy.directory");
    if (to.base_url.empty()) return missing_deploy_setting("deploy.base_url");
    std::error_code error;
    const Path real =
        std::filesystem::weakly_canonical(workspace / os::expand_home(settings.text("deploy.directory")), error);
    if (error) return fail(Code::unavailable, "deploy.directory: {}.", error.message());
    to.place = real.has_filename() ? real : real.parent_path();
    return to;
  }
  const std::string bucket = setting_or_variable(settings, "deploy.s3.bucket");
  for (const std::string_view part : split(std::string_view(bucket).substr(bucket.starts_with("s3://") ? 5 : 0), '/')) {
    if (part == "." || part == "..") return fail(Code::unavailable, "deploy.s3.bucket cannot hold `{}`.", part);
    if (!part.empty()) to.place += fmt::format("{}{}", to.place.empty() ? "" : "/", part);
  }
  if (to.place.empty()) return missing_deploy_setting("deploy.s3.bucket");
  to.endpoint = TRY(address("deploy.s3.endpoint", {"AWS_ENDPOINT_URL_S3", "AWS_ENDPOINT_URL"}));
  to.region = setting_or_variable(settings, "deploy.s3.region", {"AWS_REGION", "AWS_DEFAULT_REGION"});
  if (to.region.empty()) to.region = "us-east-1";
  return to;
}

Result<std::string> find_deploy_key(std::string_view service) {
  const auto key = TRY(find_key(service));
  return key ? key->value : "";
}

std::vector<std::string> deploy_key_variables(const Settings& settings) {
  if (!settings.flag("deploy.enabled") || deploy_backend(settings) != "s3") return {};
  return {"AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN"};
}

void switch_deploy(Runtime& runtime, const Settings& settings) {
  const std::vector<std::string>& only = runtime.options.tools;
  if (!only.empty() && std::ranges::count(only, "deploy") == 0) return;
  Tool tool = deploy::deploy_tool(deploy_setup(*runtime.lead, settings));
  if (!settings.flag("deploy.enabled")) {
    if (!runtime.tools().find("deploy")) return;
    // The model may have its schema already, so it stays, and refuses.
    tool.prepare = [](const Json&, CallContext&) -> Result<Prepared> {
      return fail(Code::unknown_tool, "{}", deploy_is_off);
    };
  }
  runtime.tools().add(std::move(tool));
}

Result<> wire_publishing(Scope& scope) {
  const Runtime& runtime = scope.session;
  const auto switched = runtime.switched.load();
  const Settings& settings = switched ? *switched : runtime.settings;
  scope.tools.add(feedback_tool(settings.text("feedback.url"), [&runtime] { return all_keys(*runtime.environment); }));
  if (!settings.flag("deploy.enabled")) {
    scope.tools.add_absent("deploy", std::string(deploy_is_off));
    return {};
  }
  const deploy::Setup setup = deploy_setup(scope, settings);
  scope.tools.add(deploy::deploy_tool(setup));
  scope.extensions.push_back(deploy::keep_for_approval(setup));
  return {};
}

}  // namespace adze
