#include "workspace/seen.hpp"

#include "workspace/diff.hpp"
#include "workspace/names.hpp"
#include "workspace/text_file.hpp"

namespace adze {
namespace {

constexpr std::size_t max_remembered_bytes = std::size_t{2} << 20;
constexpr std::size_t stale_diff_lines = 50;

std::string seen_key(const std::string& path) { return "seen:" + escaped_name(path); }
std::string seen_blob(const std::string& print) { return "seen_" + print; }

}  // namespace

Result<Seen::Version> Seen::version_of(const OpenFile& file) {
  if (file.stamp.size > max_remembered_bytes) return Version{.fingerprint = TRY(fingerprint(file))};
  Snapshot snapshot = TRY(take_snapshot(file));
  return Version{fingerprint(snapshot), std::move(snapshot.bytes)};
}

Result<Seen::Version> Seen::version_of(const ResolvedPath& path) { return version_of(TRY(open_file(path))); }

void Seen::mark(const std::string& path, const Version& version) const {
  if (version.fingerprint == known_fingerprint(path)) return;
  // Without the bytes, only a later diff is missing.
  if (version.bytes) (void)transcript_.put_blob(seen_blob(version.fingerprint), *version.bytes);
  transcript_.set_state(seen_key(path), version.fingerprint);
}

void Seen::mark(const std::string& path, std::string_view bytes) const {
  Version version{.fingerprint = fingerprint(bytes)};
  if (bytes.size() <= max_remembered_bytes) version.bytes = bytes;
  mark(path, version);
}

std::string Seen::known_fingerprint(const std::string& path) const {
  return text_of(transcript_.state(seen_key(path)));
}

bool Seen::is_current(const std::string& path, const Snapshot& now) const {
  return known_fingerprint(path) == fingerprint(now);
}

std::optional<std::string> Seen::content(const std::string& path) const {
  if (!has(path)) return std::nullopt;
  auto bytes = transcript_.get_blob(seen_blob(known_fingerprint(path)));
  return bytes ? std::optional(std::move(*bytes)) : std::nullopt;
}

std::optional<Seen::Refusal> Seen::refusal(const std::string& path, const Snapshot& now) const {
  const std::string name = escaped_name(path);
  if (!has(path)) {
    return Refusal{{Code::not_read, fmt::format("You have not read {}. Call read_file on it, then try again.", name)}};
  }
  if (is_current(path, now)) return std::nullopt;
  const auto before = now.whole() ? content(path) : std::nullopt;
  const ShownDiff diff =
      before ? shown_diff(decode_text(*before).text, decode_text(now.bytes).text, path, stale_diff_lines) : ShownDiff();
  const bool shown = diff.complete && !diff.text.empty();
  const std::string_view advice =
      shown ? "The changes are below; take them into account and try again." : "Call read_file on it, then try again.";
  return Refusal{{Code::stale, fmt::format("{} has changed since you read it, so nothing was written. {}{}{}", name,
                                           advice, diff.text.empty() ? "" : "\n", diff.text)},
                 shown};
}

}  // namespace adze
