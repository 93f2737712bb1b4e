#include "workspace/undo/format.hpp"

#include <bit>
#include <cstring>

#include "base/bytes.hpp"

namespace adze::undo {
namespace {

// Followed by the path.
struct StoredEntry {
  Kind kind;
  std::uint8_t flags;
  std::uint16_t mode;
  std::uint32_t path_size;
  std::uint64_t size;
  Digest digest;
  std::uint64_t stamp;
};
static_assert(sizeof(StoredEntry) == 40 && std::endian::native == std::endian::little);

constexpr std::uint8_t settled_flag = 1;
constexpr std::uint8_t partial_flag = 2;
constexpr std::uint8_t ignored_flag = 16;
constexpr int origin_shift = 2;  // it takes two bits of the flags

bool is_plain_path(std::string_view path) {
  if (path.contains('\0') || path.ends_with('/')) return false;
  while (!path.empty()) {
    const std::string_view name = path.substr(0, path.find('/'));
    if (name.empty() || name == "." || name == ".." || name == ".git") return false;
    path.remove_prefix(std::min(name.size() + 1, path.size()));
  }
  return true;
}

}  // namespace

std::string encode(Json head, std::span<const Entry> entries) {
  std::size_t size = 0;
  for (const Entry& entry : entries) size += sizeof(StoredEntry) + entry.path.size();
  std::string bytes;
  bytes.reserve(size + 1024);
  for (const Entry& entry : entries) {
    const StoredEntry stored{.kind = entry.state.kind,
                             .flags = static_cast<std::uint8_t>(
                                 (entry.settled ? settled_flag : 0) | (entry.partial ? partial_flag : 0) |
                                 (entry.ignored ? ignored_flag : 0) | std::to_underlying(entry.origin) << origin_shift),
                             .mode = entry.state.mode,
                             .path_size = static_cast<std::uint32_t>(entry.path.size()),
                             .size = entry.state.size,
                             .digest = entry.state.digest,
                             .stamp = entry.stamp};
    bytes.append(reinterpret_cast<const char*>(&stored), sizeof stored).append(entry.path);
  }
  head["version"] = format_version;
  head["bytes"] = bytes.size();
  head["hash"] = content_hash(bytes);
  bytes.insert(0, dump(head) + '\n');
  return bytes;
}

std::optional<std::vector<Entry>> decode_entries(std::string_view bytes) {
  std::vector<Entry> entries;
  entries.reserve(bytes.size() / (sizeof(StoredEntry) + 24));
  while (!bytes.empty()) {
    StoredEntry stored{};
    if (bytes.size() < sizeof stored) return std::nullopt;
    std::memcpy(&stored, bytes.data(), sizeof stored);
    const std::string_view path = bytes.substr(sizeof stored, stored.path_size);
    if (path.size() != stored.path_size || !is_plain_path(path)) return std::nullopt;
    entries.push_back({.path = std::string(path),
                       .state = {stored.kind, stored.mode, stored.size, stored.digest},
                       .stamp = stored.stamp,
                       .settled = (stored.flags & settled_flag) != 0,
                       .partial = (stored.flags & partial_flag) != 0,
                       .origin = static_cast<Origin>(stored.flags >> origin_shift & 3),
                       .ignored = (stored.flags & ignored_flag) != 0 || stored.kind == Kind::ignored});
    bytes.remove_prefix(sizeof stored + path.size());
  }
  return entries;
}

std::vector<Document> decode(std::string_view bytes) {
  std::vector<Document> documents;
  for (std::size_t end = bytes.find('\n'); end != std::string_view::npos; end = bytes.find('\n')) {
    Json head = parse_json(bytes.substr(0, end)).value_or(Json());
    const std::string_view body = bytes.substr(end + 1, static_cast<std::size_t>(integer_at(head, "bytes")));
    if (integer_at(head, "version") != format_version || content_hash(body) != text_at(head, "hash")) break;
    auto entries = decode_entries(body);
    if (!entries) break;
    documents.push_back({std::move(head), std::move(*entries)});
    bytes.remove_prefix(end + 1 + body.size());
  }
  return documents;
}

std::vector<Entry> as_entries(std::span<const Change> changes) {
  std::vector<Entry> entries;
  entries.reserve(2 * changes.size());
  for (const Change& change : changes) {
    entries.push_back({change.path, change.before});
    entries.push_back({.path = change.path, .state = change.after, .origin = change.origin});
  }
  return entries;
}

std::vector<Change> as_changes(std::span<const Entry> entries) {
  std::vector<Change> changes;
  for (std::size_t i = 0; i + 1 < entries.size(); i += 2) {
    changes.push_back({entries[i].path, entries[i].state, entries[i + 1].state, entries[i + 1].origin});
  }
  return changes;
}

}  // namespace adze::undo
