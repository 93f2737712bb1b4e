#include "providers/credentials.hpp"

#include "base/json.hpp"
#include "base/known_keys.hpp"
#include "base/redact.hpp"
#include "base/text.hpp"
#include "os/run.hpp"

namespace adze {

Result<std::string> output_of_key_command(const std::string& command, const Cancel& cancel) {
  // It runs at home, so that no file of a cloned repository has a say in it.
  const os::Finished finished = TRY(os::run({.arguments = {"sh", "-c", command},
                                             .folder = os::is_folder(os::home_folder()) ? os::home_folder() : "/",
                                             .session = std::make_shared<os::SessionEnvironment>()},
                                            {.timeout = Millis(60'000), .keep_bytes = std::size_t{64} << 10}, cancel));
  if (finished.cancelled) return cancelled();
  std::string output(trim(without_mark(finished.out)));
  if (finished.exit_code == 0 && !output.empty() && !finished.timed_out) return output;
  return fail(Code::unavailable, "`{}` {}. {}", excerpt(redact(command), 200),
              finished.timed_out        ? "did not end within 60 s"
              : finished.exit_code == 0 ? "printed nothing"
                                        : fmt::format("exited with {}", finished.exit_code),
              excerpt(redact(trim(tail_of(finished.err, 400))), 400));
}

Result<Credentials::Secret> Credentials::from_command(const Cancel& cancel) const {
  const std::string key = TRY(output_of_key_command(source_.command, cancel));
  if (std::ranges::any_of(key, [](unsigned char c) { return c < ' ' || c > '~'; }))
    return fail(Code::unavailable, "The command printed more than a key, which is one line of ASCII characters.");
  return Secret{.value = key, .expiry = after(source_.lifetime)};
}

// The `aws` program knows each other source: profiles, SSO, roles, and the machine's own.
Result<Credentials::Secret> Credentials::from_aws(const Cancel& cancel) {
  const auto variable = [](const char* name) { return std::string(trim(os::variable(name).value_or(""))); };
  Secret secret{variable("AWS_SECRET_ACCESS_KEY"), variable("AWS_ACCESS_KEY_ID"), variable("AWS_SESSION_TOKEN")};
  if (!secret.value.empty() && !secret.aws_key_id.empty()) return secret;
  const Json given = parse_json(TRY(output_of_key_command("aws configure export-credentials --format process", cancel)))
                         .value_or(Json());
  secret = {text_at(given, "SecretAccessKey"), text_at(given, "AccessKeyId"), text_at(given, "SessionToken")};
  if (secret.value.empty() || secret.aws_key_id.empty())
    return fail(Code::unavailable, "`aws` printed no credentials.");
  if (std::tm time{}; ::strptime(text_at(given, "Expiration").c_str(), "%Y-%m-%dT%H:%M:%S", &time) != nullptr)
    secret.expiry = after(from_seconds(std::difftime(::timegm(&time), std::time(nullptr)) - 300));
  return secret;
}

Result<Credentials::Secret> Credentials::current(const Cancel& cancel) {
  if (!source_.key.empty() || (source_.command.empty() && source_.aws_region.empty())) return Secret{source_.key};
  Lock lock(mutex_);
  // Workers share a model, and one run of the command serves them all.
  if (!fetched_.wait(lock, cancel, [this]() REQUIRES(mutex_) { return !fetching_; })) return cancelled();
  if (secret_ && Clock::now() < secret_->expiry) return *secret_;
  fetching_ = true;
  lock.unlock();
  auto secret = source_.command.empty() ? from_aws(cancel) : from_command(cancel);
  lock.lock();
  fetching_ = false;
  fetched_.notify_all();
  if (!secret) return secret;
  note_key(secret->value);
  note_key(secret->aws_session_token);
  return *(secret_ = std::move(*secret));
}

Result<std::string> Credentials::sign(os::HttpRequest& request, const Cancel& cancel) {
  Secret secret = TRY(current(cancel));
  if (!secret.aws_key_id.empty()) {
    const char* service = request.url.contains("//bedrock-mantle.") ? "bedrock-mantle" : "bedrock";
    request.aws = {fmt::format("aws:amz:{}:{}", source_.aws_region, service), secret.aws_key_id, secret.value};
    if (!secret.aws_session_token.empty())
      request.headers.emplace_back("x-amz-security-token", secret.aws_session_token);
  } else if (!secret.value.empty()) {
    const std::string header = ascii_lower(source_.header);
    // As in the vendors' SDKs, a header that the user has set wins.
    if (std::ranges::none_of(request.headers, [&](const auto& each) { return ascii_lower(each.first) == header; }))
      request.headers.emplace_back(source_.header, (header == "authorization" ? "Bearer " : "") + secret.value);
  }
  return std::move(secret.value);
}

bool Credentials::forget(const std::string& secret) {
  const Lock lock(mutex_);
  const bool fetches = source_.key.empty() && (!source_.command.empty() ||
                                               (!source_.aws_region.empty() && !os::variable("AWS_SECRET_ACCESS_KEY")));
  if (secret_ && secret_->value == secret) secret_.reset();
  return fetches;
}

}  // namespace adze
