#include "providers/local/hub.hpp"

#include <algorithm>
#include <map>

#include "base/json.hpp"
#include "base/text.hpp"
#include "os/disk.hpp"
#include "os/environment.hpp"
#include "os/http.hpp"
#include "os/run.hpp"

namespace adze::local {
namespace {

constexpr Millis timeout(60'000);
constexpr Millis first_retry_delay(500);
constexpr int max_fruitless_tries = 4;

os::HttpRequest request_for(const Hub& hub, const std::string& path) {
  os::HttpRequest request;
  request.url = hub.endpoint + "/" + path;
  request.max_redirects = 5;  // libcurl drops Authorization when one leads to another host, port or scheme
  if (!hub.token.empty()) request.headers.emplace_back("Authorization", "Bearer " + hub.token);
  return request;
}

std::unexpected<Error> refusal(const Hub& hub, int status) {
  std::string message = fmt::format("{} answered HTTP {}.", hub.endpoint, status);
  if (status == 401 || status == 403) message += " The name may be wrong, or the model blocked or in need of HF_TOKEN.";
  if (status == 404) message += " It has nothing by that name.";
  return std::unexpected(Error{Code::unavailable, std::move(message), status == 429 || status >= 500});
}

bool is_sha256(std::string_view text) {
  return text.size() == 64 && text.find_first_not_of("0123456789abcdef") == std::string_view::npos;
}

// One exchange, which appends to `partial` what it lacks.
Result<> fetch_rest(const Hub& hub, const std::string& address, const HubFile& file, const Path& partial,
                    const std::function<void(std::uint64_t)>& on_progress, const Cancel& cancel) {
  const os::Fd fd = TRY(os::open_to_append(partial));
  std::uint64_t have = TRY(os::size_of(fd.get()));
  if (have >= file.size) return {};
  os::HttpRequest request = request_for(hub, address);
  if (have > 0) request.headers.emplace_back("Range", fmt::format("bytes={}-", have));

  std::optional<std::uint64_t> known;  // how much of the body is still a repeat of what is on disk
  Deadline deadline = after(timeout);
  const auto on_data = [&](const os::HttpHead& head, std::string_view piece) -> Result<> {
    if (!head.ok()) return refusal(hub, head.status);
    if (!known) {
      const bool ranged = head.status == 206;
      if (ranged && !head.header("content-range").starts_with(fmt::format("bytes {}-", have))) {
        return fail(Code::failed, "{} sent another part of {} than was asked for.", hub.endpoint, file.path);
      }
      known = ranged ? 0 : have;
    }
    const std::uint64_t repeated = std::min<std::uint64_t>(*known, piece.size());
    *known -= repeated;
    piece.remove_prefix(repeated);
    if (piece.size() > file.size - have) return fail(Code::too_large, "{} is larger than the hub said.", file.path);
    TRY(os::write_all(fd.get(), piece));
    have += piece.size();
    on_progress(have);
    deadline = after(timeout);
    return {};
  };
  const os::HttpHead head = TRY(os::http_stream(request, {on_data, [&] { return deadline; }}, cancel));
  if (!head.ok()) return refusal(hub, head.status);
  if (have < file.size) return std::unexpected(Error{Code::failed, file.path + " ended early.", true});
  return {};
}

Result<bool> is_intact(const HubFile& file, const Path& path, const Cancel& cancel) {
  if (os::file_size(path) != file.size) return false;
  if (file.sha256.empty()) return true;
  os::Command command;
  command.arguments = {"sha256sum", "--zero", "--", path.native()};
  os::RunOptions options;
  options.timeout = std::chrono::hours(1);
  const os::Finished sum = TRY(os::run(command, options, cancel));
  if (sum.cancelled) return cancelled();
  if (sum.exit_code != 0) return fail(Code::failed, "sha256sum failed: {}", excerpt(sum.err, 300));
  return sum.out.starts_with(file.sha256);
}

// The path in lower case, without ".gguf" and without the "-00001-of-00003" of a part.
std::string model_stem(const HubFile& file) {
  std::string stem = ascii_lower(file.path.substr(0, file.path.rfind('.')));
  constexpr std::size_t suffix = std::string_view("-00001-of-00003").size();
  if (stem.size() > suffix && stem.substr(stem.size() - 9, 4) == "-of-") stem.resize(stem.size() - suffix);
  return stem;
}

bool has_quantisation(std::string_view stem, std::string_view quantisation) {
  if (!stem.ends_with(quantisation)) return false;
  stem.remove_suffix(quantisation.size());
  return stem.empty() || contains("-._/", stem.substr(stem.size() - 1));
}

}  // namespace

Hub Hub::from_environment() {
  Hub hub;
  hub.endpoint = os::variable("HF_ENDPOINT").value_or("https://huggingface.co");
  while (hub.endpoint.ends_with('/')) hub.endpoint.pop_back();
  hub.token = trim(os::variable("HF_TOKEN").value_or(""));
  return hub;
}

Result<std::vector<HubFile>> Hub::list(const std::string& repository, const Cancel& cancel) const {
  os::HttpRequest request = request_for(*this, fmt::format("api/models/{}/tree/main?recursive=true", repository));
  request.timeout = timeout;
  const os::HttpResponse response = TRY(os::http_fetch(request, max_message_bytes, cancel));
  if (!response.ok()) return refusal(*this, response.status);
  const Json listing = parse_json(response.body).value_or(Json());
  if (!listing.is_array()) return fail(Code::failed, "{} did not answer with a list of files.", endpoint);

  std::vector<HubFile> files;
  for (const Json& entry : list_of(listing)) {
    const std::int64_t size = integer_at(entry, "size");
    if (text_at(entry, "type") != "file" || size <= 0) continue;
    // The hub masks the hashes of a gated repository.
    const std::string& hash = text_at(at(entry, "lfs"), "oid");
    files.push_back({text_at(entry, "path"), static_cast<std::uint64_t>(size), is_sha256(hash) ? hash : ""});
  }
  return files;
}

Result<> Hub::download(const std::string& repository, const HubFile& file, const Path& target,
                       const std::function<void(std::uint64_t)>& on_progress, const Cancel& cancel) const {
  if (os::file_size(target) == file.size) return {};
  const std::string address = fmt::format("{}/resolve/main/{}", repository, os::percent_encode(file.path, "/"));
  const Path partial = partial_path(file, target);
  for (int fruitless = 0;;) {
    const std::uint64_t before = os::file_size(partial);
    const Result<> fetched = fetch_rest(*this, address, file, partial, on_progress, cancel);
    if (fetched) break;
    if (fetched.error().code == Code::too_large) os::remove_file(partial);
    fruitless = os::file_size(partial) > before ? 0 : fruitless + 1;
    if (!fetched.error().transient || fruitless == max_fruitless_tries) return fetched;
    if (!sleep_until(after(first_retry_delay * (1 << fruitless)), cancel)) return cancelled();
  }
  if (!TRY(is_intact(file, partial, cancel))) {
    os::remove_file(partial);
    return fail(Code::failed, "{} does not have the size and SHA-256 that the hub gave, and was removed.", file.path);
  }
  return os::move_file(partial, target);
}

Path partial_path(const HubFile& file, const Path& target) {
  const std::string mark = file.sha256.empty() ? std::to_string(file.size) : file.sha256.substr(0, 16);
  return fmt::format("{}.{}.part", target.native(), mark);
}

bool is_model_gguf(const HubFile& file) {
  const std::string path = ascii_lower(file.path);
  return path.ends_with(".gguf") && !path.contains("mmproj") && !path.contains("imatrix");
}

Result<std::vector<HubFile>> choose_gguf(const std::vector<HubFile>& files, const std::string& quantisation) {
  std::map<std::string, std::vector<HubFile>> models;
  for (const HubFile& file : files) {
    if (is_model_gguf(file)) models[model_stem(file)].push_back(file);
  }
  std::vector<std::string> wanted = {ascii_lower(quantisation)};
  if (quantisation.empty()) wanted = {"q4_k_m", "q4_0", "q8_0"};
  if (quantisation.empty() && models.size() == 1) wanted = {models.begin()->first};

  std::vector<std::string> stems;
  stems.reserve(models.size());
  for (const auto& model : models) stems.push_back(model.first);
  // The shortest first, so that Q4_K_M is not taken for UD-Q4_K_M where both exist.
  std::ranges::stable_sort(stems, {}, &std::string::size);
  for (const std::string& name : wanted) {
    const auto found = std::ranges::find_if(stems, [&](const auto& stem) { return has_quantisation(stem, name); });
    if (found == stems.end()) continue;
    std::ranges::sort(models[*found], {}, &HubFile::path);
    return models[*found];
  }
  return fail(Code::not_found, "It has no {} file. Name the end of one of these after a colon: {}",
              quantisation.empty() ? "Q4_K_M" : quantisation, excerpt(join(stems, ", "), 1500));
}

}  // namespace adze::local
