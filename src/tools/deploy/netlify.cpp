// Netlify's deploys by digest. Each name is a site of its own, and Netlify switches to a deploy once it is whole.
#include <atomic>
#include <map>

#include "base/bytes.hpp"
#include "base/text.hpp"
#include "os/signals.hpp"
#include "tools/deploy/transfer.hpp"

namespace adze::deploy {
namespace {

constexpr std::chrono::minutes time_to_process(10);

class NetlifyBackend final : public Backend {
 public:
  NetlifyBackend(std::string api, std::string token) : api_(std::move(api)), token_(std::move(token)) {}

  Result<Published> publish(const std::string& name, const Bundle& bundle, const Progress& progress,
                            const Cancel& cancel) override {
    const std::string site_name = TRY(site_name_for(name, cancel));
    Json site = TRY(find_site(site_name, cancel));
    const bool first = site.is_null();
    if (first) site = TRY(post("/sites", {{"name", site_name}}, cancel));
    const std::string site_path = TRY(path_of("sites", site));

    std::string deploy_path;
    const auto uploaded = upload(site_path, deploy_path, bundle, progress, cancel);
    if (uploaded) progress("Waiting for Netlify");
    const auto ended = uploaded ? wait_for_end(deploy_path, cancel) : std::unexpected(uploaded.error());
    if (!ended) {
      const bool may_go_live = !give_up(first ? site_path : "", deploy_path) && uploaded;
      return fail(ended.error().code, "{}{}", ended.error().message,
                  may_go_live ? "\nNetlify has all the files, and may still publish them." : "");
    }
    if (text_at(*ended, "state") != "ready") {
      if (first) give_up(site_path, "");
      return fail(Code::failed, "Netlify could not finish it: {}", excerpt(text_at(*ended, "error_message"), 300));
    }
    const std::string& address = text_at(site, text_at(site, "ssl_url").empty() ? "url" : "ssl_url");
    const std::string entry = bundle.entry();
    Published published{fmt::format("{}/{}", address, entry == index_page ? "" : os::percent_encode(entry))};
    if (is_refused(published.url, cancel)) {
      published.warning =
          "Netlify refuses visitors at that URL. It makes the sites of new teams private: make this one public in its "
          "settings there.";
    }
    return published;
  }

  Result<> remove(const std::string& name, const Cancel& cancel) override {
    const Json site = TRY(find_site(TRY(site_name_for(name, cancel)), cancel));
    if (site.is_null()) {
      // It may have been renamed, or the token may be another's; then it is still public.
      return fail(Code::not_found, "This Netlify account has no site for `{}`.", name);
    }
    TRY(call({.method = "DELETE", .url = TRY(path_of("sites", site))}, cancel));
    return {};
  }

 private:
  // The request's URL is a path of the API.
  Result<Json> call(os::HttpRequest request, const Cancel& cancel) const {
    request.url.insert(0, api_);
    request.headers = {{"Authorization", "Bearer " + token_},
                       {"Content-Type", request.body_file ? "application/octet-stream" : "application/json"}};
    const auto reply = send(std::move(request), cancel);
    if (!reply) return fail(reply.error().code, "Netlify: {}", reply.error().message);
    Json body = parse_json(reply->body).value_or(Json());
    if (reply->ok()) return body;
    const std::string& message = text_at(body, "message");
    return fail(Code::failed, "Netlify answered {}: {}{}", reply->status,
                excerpt(replace_all(message.empty() ? reply->body : message, token_, "[hidden key]"), 300),
                reply->status == 401 ? " (check NETLIFY_AUTH_TOKEN)" : "");
  }

  Result<Json> post(const std::string& path, const Json& body, const Cancel& cancel) const {
    const std::string text = dump(body);
    return call({.method = "POST", .url = path, .body = text}, cancel);
  }

  static Result<std::string> path_of(std::string_view kind, const Json& object) {
    const std::string& id = text_at(object, "id");
    if (id.empty()) return fail(Code::failed, "Netlify's answer has no id: {}", excerpt(dump(object), 200));
    return fmt::format("/{}/{}", kind, os::percent_encode(id));
  }

  // All users share one set of names. This one is the same on each machine, and is no site that the user made by hand.
  Result<std::string> site_name_for(const std::string& name, const Cancel& cancel) const {
    const std::string user = TRY(path_of("users", TRY(call({.url = "/user"}, cancel))));
    return fmt::format("{}-{}", netlify_stem(name), content_hash(fmt::format("{}/{}", user, name)).substr(0, 8));
  }

  // Null when there is none. The filter also finds longer names.
  Result<Json> find_site(const std::string& site_name, const Cancel& cancel) const {
    const Json sites = TRY(call({.url = "/sites?filter=all&name=" + site_name}, cancel));
    for (const Json& site : list_of(sites)) {
      if (text_at(site, "name") == site_name) return site;
    }
    return Json();
  }

  Result<> upload(const std::string& site_path, std::string& deploy_path, const Bundle& bundle,
                  const Progress& progress, const Cancel& cancel) const {
    Json digests;
    std::map<std::string, const BundledFile*> by_digest;
    for (const BundledFile& file : bundle.files) {
      const std::string digest = TRY(digest_of(bundle.span_of(file), Hash::sha1, cancel));
      digests[file.name] = digest;
      by_digest.emplace(digest, &file);
    }
    const Json started = TRY(post(site_path + "/deploys", {{"files", digests}}, cancel));
    deploy_path = TRY(path_of("deploys", started));

    // Netlify asks only for what it has never seen, and one upload serves all files with those bytes.
    std::vector<const BundledFile*> wanted;
    for (const Json& digest : list_at(started, "required")) {
      if (const auto file = by_digest.extract(text_of(digest))) wanted.push_back(file.mapped());
    }
    std::atomic<std::size_t> sent = 0;
    const auto put = [&](std::size_t index) -> Result<> {
      const std::string url = fmt::format("{}/files/{}", deploy_path, os::percent_encode(wanted[index]->name, "/"));
      TRY(call({.method = "PUT", .url = url, .body_file = bundle.span_of(*wanted[index])}, cancel));
      progress(fmt::format("Uploaded {} of {}", ++sent, counted(wanted.size(), "file")));
      return {};
    };
    return for_each_index(wanted.size(), put);
  }

  // Deletes a site that was only just made, or else cancels the deploy. False when that failed.
  bool give_up(const std::string& new_site_path, const std::string& deploy_path) const {
    const os::Repair repair;
    const CancelScope scope({}, after(time_to_restore));
    if (!new_site_path.empty()) return call({.method = "DELETE", .url = new_site_path}, scope.token()).has_value();
    return deploy_path.empty() || call({.method = "POST", .url = deploy_path + "/cancel"}, scope.token()).has_value();
  }

  // Gives the deploy once Netlify has published it, or given it up.
  Result<Json> wait_for_end(const std::string& deploy_path, const Cancel& cancel) const {
    const Deadline deadline = after(time_to_process);
    for (Millis pause(125);; pause = std::min(pause * 2, Millis(2000))) {
      Json deploy = TRY(call({.url = deploy_path}, cancel));
      const std::string& state = text_at(deploy, "state");
      if (state == "ready" || state == "error" || state == "rejected") return deploy;
      if (Clock::now() > deadline) {
        return fail(Code::timeout, "Netlify did not finish it in {} minutes.", time_to_process.count());
      }
      if (!sleep_until(after(pause), cancel)) return cancelled();
    }
  }

  std::string api_;
  std::string token_;
};

}  // namespace

// With the rest of the name, and the deploy's id that Netlify puts before it, it fits one label of a host name.
std::string netlify_stem(std::string_view name) {
  std::string stem;
  for (const char c : ascii_lower(name)) {
    const bool plain = (c >= 'a' && c <= 'z') || (c >= '0' && c <= '9');
    if (stem.size() < 28 && (plain || (!stem.empty() && !stem.ends_with('-')))) stem += plain ? c : '-';
  }
  if (stem.ends_with('-')) stem.pop_back();
  return stem.empty() ? "site" : stem;
}

std::unique_ptr<Backend> netlify_backend(const Destination& destination, std::string token) {
  return std::make_unique<NetlifyBackend>(destination.endpoint, std::move(token));
}

}  // namespace adze::deploy
