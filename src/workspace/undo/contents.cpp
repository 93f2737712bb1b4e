#include "workspace/undo/contents.hpp"

#define XXH_STATIC_LINKING_ONLY  // for a hash state on the stack
#include <xxhash.h>

#include <algorithm>
#include <atomic>
#include <charconv>

#include "base/bytes.hpp"
#include "base/text.hpp"
#include "os/disk.hpp"
#include "os/entry.hpp"
#include "os/listing.hpp"

namespace adze::undo {
namespace {

std::string copy_name(const Digest& digest) { return fmt::format("{:016x}{:016x}", digest[0], digest[1]); }

std::optional<Digest> digest_named(std::string_view name) {
  if (name.size() != 32) return std::nullopt;
  Digest digest{};
  std::from_chars(name.data(), name.data() + 16, digest[0], 16);
  std::from_chars(name.data() + 16, name.data() + 32, digest[1], 16);
  return digest;
}

Digest as_digest(XXH128_hash_t hash) { return {hash.high64, hash.low64}; }

template <class Sink>
Result<Digest> read_and_hash(int fd, std::uint64_t size, const Sink& sink) {
  XXH3_state_t state;
  XXH3_INITSTATE(&state);
  XXH3_128bits_reset(&state);
  std::array<char, 65536> buffer;
  for (std::uint64_t offset = 0; offset < size;) {
    const auto piece = std::span(buffer).first(std::min<std::uint64_t>(buffer.size(), size - offset));
    if (TRY(os::read_at(fd, piece, offset)) < piece.size()) return fail(Code::stale, "It was cut short");
    XXH3_128bits_update(&state, piece.data(), piece.size());
    TRY(sink(std::string_view(piece.data(), piece.size())));
    offset += piece.size();
  }
  return as_digest(XXH3_128bits_digest(&state));
}

// Counts a copy while it is being written, so that several threads do not each plan on the same free room.
class RoomClaim {
 public:
  explicit RoomClaim(std::uint64_t size) : size_(size), claimed_(all_claims += size) {}
  RoomClaim(const RoomClaim&) = delete;
  RoomClaim& operator=(const RoomClaim&) = delete;
  ~RoomClaim() { all_claims -= size_; }

  Result<> check(int folder, Need need) const {
    const os::DiskSpace disk = os::disk_space(folder).value_or(os::DiskSpace());
    const std::uint64_t reserve = need == Need::routine ? std::min(disk.total / 4, std::uint64_t{1} << 30)
                                                        : std::min(disk.total / 20, std::uint64_t{16} << 20);
    if (disk.total == 0 || disk.free >= reserve + claimed_) return {};
    return fail(Code::limit, "Saving stopped, to leave {} free on the disk that holds the checkpoints",
                byte_size(reserve));
  }

 private:
  static inline std::atomic<std::uint64_t> all_claims = 0;
  std::uint64_t size_;
  std::uint64_t claimed_;
};

}  // namespace

Result<Digest> Contents::add(std::uint64_t size, Need need,
                             const std::function<Result<Digest>(const Sink&)>& produce) const {
  const RoomClaim room(size);
  TRY(room.check(folder_.fd(), need));
  const std::string staged = "staged-" + random_hex(16);
  const os::Fd copy = TRY(os::entry::make_file(folder_.fd(), staged));
  auto digest = [&]() -> Result<Digest> {
    const Digest made = TRY(produce([&](std::string_view bytes) { return os::write_all(copy.get(), bytes); }));
    TRY(os::entry::rename(folder_.fd(), staged, copy_name(made)));
    return made;
  }();
  if (!digest) (void)os::entry::remove(folder_.fd(), staged);  // else pruning does
  return digest;
}

Result<Digest> Contents::save(int fd, std::uint64_t size, Need need) const {
  if (size == 0) return Digest();
  const Digest digest = TRY(read_and_hash(fd, size, [](std::string_view) { return Result<>(); }));
  if (holds({.kind = Kind::file, .size = size, .digest = digest})) return digest;
  // Hashed again, so that the name fits the copy even if the file changes in between.
  return add(size, need, [&](const Sink& sink) { return read_and_hash(fd, size, sink); });
}

Result<Digest> Contents::save(std::string_view bytes, Need need) const {
  const Digest digest = as_digest(XXH3_128bits(bytes.data(), bytes.size()));
  if (holds({.kind = Kind::file, .size = bytes.size(), .digest = digest})) return digest;
  return add(bytes.size(), need, [&](const Sink& sink) -> Result<Digest> {
    TRY(sink(bytes));
    return digest;
  });
}

bool Contents::holds(const State& state) const {
  if (!state.has_content()) return true;
  const auto stamp = os::stamp_entry(folder_.fd(), copy_name(state.digest).c_str());
  return stamp && stamp->size == state.size;
}

Result<> Contents::pour(const State& state, const Sink& sink) const {
  if (!state.has_content()) return {};
  if (holds(state)) {
    const os::Fd copy = TRY(folder_.open_to_read(copy_name(state.digest)));
    if (TRY(read_and_hash(copy.get(), state.size, sink)) == state.digest) return {};
  }
  return fail(Code::failed, "Its saved copy is missing or damaged");
}

Result<> Contents::copy_to(int fd, const State& state) const {
  return pour(state, [fd](std::string_view bytes) { return os::write_all(fd, bytes); });
}

Result<std::string> Contents::read(const State& state) const {
  std::string all;
  TRY(pour(state, [&](std::string_view bytes) {
    all += bytes;
    return Result<>();
  }));
  return all;
}

Result<> Contents::verify(const State& state) const {
  return pour(state, [](std::string_view) { return Result<>(); });
}

Result<> Contents::sync(std::span<const State> states) const {
  // One wait for each file, until that costs more than one wait for all that anyone has written.
  if (states.size() > 200) return os::entry::sync_all(folder_.fd());
  for (const State& state : states) {
    if (!state.has_content()) continue;
    const os::Fd copy = TRY(folder_.open_to_read(copy_name(state.digest)));
    TRY(os::sync(copy.get()));
  }
  return os::sync(folder_.fd());
}

Result<> Contents::keep_only(std::vector<Digest> digests) const {
  std::ranges::sort(digests);
  const os::Folder unlisted = TRY(folder_.open_folder(""));
  const std::vector<os::Listed> entries = TRY(os::list_entries(unlisted.fd()));
  for (const os::Listed& entry : entries) {
    const auto digest = digest_named(entry.name);
    if (!digest || !std::ranges::binary_search(digests, *digest)) TRY(os::entry::remove(folder_.fd(), entry.name));
  }
  return {};
}

}  // namespace adze::undo
