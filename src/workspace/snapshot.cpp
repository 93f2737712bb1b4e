#include "workspace/snapshot.hpp"

#include "base/bytes.hpp"
#include "base/text.hpp"
#include "workspace/missing_file.hpp"
#include "workspace/names.hpp"

namespace adze {
namespace {

constexpr std::size_t fingerprint_block = std::size_t{1} << 20;

Result<> require_regular(const os::EntryStamp& stamp, const ResolvedPath& path) {
  if (stamp.kind() == os::Listed::Kind::file) return {};
  if (stamp.kind() == os::Listed::Kind::folder) {
    return fail(Code::not_text, "{} is a folder. glob lists its files.", path.shown());
  }
  if (stamp.kind() == os::Listed::Kind::link) {
    return fail(Code::outside_workspace, "{} turned into a link while it was being opened.", path.shown());
  }
  return fail(Code::not_text, "{} is a pipe, a socket or a device, not a file.", path.shown());
}

Result<OpenFile> open_regular(const ResolvedPath& path) {
  TRY(require_regular(TRY(stamp_path(path)), path));
  OpenFile file{.fd = TRY(path.folder->folder().open_to_read(path.beneath))};
  file.stamp = TRY(os::stamp_entry(file.fd.get(), ""));
  TRY(require_regular(file.stamp, path));
  return file;
}

std::string stamp_fingerprint(const os::EntryStamp& stamp) {
  return content_hash(fmt::format("{} {} {}", stamp.size, stamp.modified_ns, stamp.inode));
}

}  // namespace

Result<os::Folder> open_parent(const ResolvedPath& path) {
  return path.folder->folder().open_folder(path.parent().beneath);
}

Result<os::EntryStamp> stamp_path(const ResolvedPath& path) {
  const os::Folder parent = TRY(open_parent(path));
  return os::stamp_entry(parent.fd(), path.last_name().c_str());
}

Result<OpenFile> open_file(const ResolvedPath& path) {
  auto file = open_regular(path);
  if (!file && file.error().code == Code::not_found) return missing_file(path);
  return file;
}

Result<Snapshot> take_snapshot(const OpenFile& file) {
  Snapshot snapshot{.stamp = file.stamp};
  snapshot.bytes.resize(snapshot.whole() ? file.stamp.size : fingerprint_block);
  snapshot.bytes.resize(TRY(os::read_at(file.fd.get(), snapshot.bytes, 0)));
  return snapshot;
}

Result<std::optional<Snapshot>> snapshot_if_present(const ResolvedPath& path) {
  auto file = open_regular(path);
  if (!file && file.error().code == Code::not_found) return std::nullopt;
  return TRY(take_snapshot(TRY(std::move(file))));
}

Result<std::string> fingerprint(const OpenFile& file) {
  if (file.stamp.size > max_edited_bytes) return stamp_fingerprint(file.stamp);
  std::string block(std::min<std::size_t>(file.stamp.size, fingerprint_block), '\0');
  std::string hashes;
  for (std::uint64_t at = 0; at < file.stamp.size; at += fingerprint_block) {
    hashes += content_hash({block.data(), TRY(os::read_at(file.fd.get(), block, at))});
  }
  return content_hash(hashes);
}

std::string fingerprint(const Snapshot& snapshot) {
  return snapshot.whole() ? fingerprint(snapshot.bytes) : stamp_fingerprint(snapshot.stamp);
}

std::string fingerprint(std::string_view bytes) {
  std::string hashes;
  for (std::size_t at = 0; at < bytes.size(); at += fingerprint_block) {
    hashes += content_hash(bytes.substr(at, fingerprint_block));
  }
  return content_hash(hashes);
}

}  // namespace adze
