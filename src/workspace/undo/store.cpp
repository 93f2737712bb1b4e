#include "workspace/undo/store.hpp"

#include "base/bytes.hpp"
#include "base/text.hpp"
#include "os/disk.hpp"
#include "os/entry.hpp"
#include "os/environment.hpp"

namespace adze::undo {
namespace {

constexpr std::string_view record_suffix = ".changes";
constexpr std::string_view open_suffix = ".open";

std::string numbered(std::int64_t id, std::string_view suffix) { return fmt::format("{}{}", id, suffix); }

// What a rename keeps. The time tells it from a later folder that got the same inode.
std::string identity_of(const Workspace& workspace) {
  const int folder = workspace.folder().fd();
  return fmt::format("{}-{}", os::stamp_entry(folder, ".").value_or(os::EntryStamp()).inode,
                     os::birth_ns(folder, ".").value_or(0));
}

std::string short_file(const Path& path) { return os::read_regular_file(path, 100).value_or(""); }

// It is given up on a full disk, so that an undo can write its record and go on to free the rest.
Path spare_room() { return os::data_folder() / "spare-room"; }
constexpr std::size_t spare_bytes = std::size_t{256} << 10;

}  // namespace

std::string encode(const Step& step, Json head) {
  head.update({{"type", "step"},
               {"round", step.round},
               {"title", step.title},
               {"began_us", step.began_us},
               {"ended_us", step.ended_us}});
  return encode(std::move(head), as_entries(step.changes));
}

Step step_in(const Document& document) {
  const Json& head = document.head;
  return {integer_at(head, "round"), text_at(head, "title"), integer_at(head, "began_us"), integer_at(head, "ended_us"),
          as_changes(document.entries)};
}

Result<std::vector<Document>> read_documents(int fd) { return decode(TRY(os::read_all(fd, std::size_t{1} << 30))); }

// With the version in the path, no release prunes what it cannot read.
Path Store::root() { return os::data_folder() / "checkpoints" / fmt::format("v{}", format_version); }

Path Store::folder_for(const Workspace& workspace) {
  Path folder = root() / content_hash(workspace.root().native()).substr(0, 16);
  if (os::exists(folder)) return folder;
  const std::string identity = identity_of(workspace);
  const std::string earlier = short_file(owners() / identity);
  std::error_code stays;
  if (!earlier.empty() && short_file(root() / earlier / "owner") == identity)
    std::filesystem::rename(root() / earlier, folder, stays);
  return folder;
}

void Store::note_owner(const Workspace& workspace) const {
  const std::string identity = identity_of(workspace);
  for (const auto& [file, text] : {std::pair(path_ / "owner", identity), {owners() / identity, path_.filename()}}) {
    if (short_file(file) != text) (void)os::replace_file(file, text, os::Durable::no);  // only a rename would miss it
  }
}

Result<Store> Store::open(const Path& folder) {
  TRY(os::make_private_folders(folder / "contents"));
  os::Folder opened = TRY(os::Folder::open(folder));
  Contents contents(TRY(opened.open_folder("contents")));
  return Store(folder, std::move(opened), std::move(contents));
}

Result<os::Fd> Store::lock(const Path& folder, const Cancel& cancel, Millis timeout) {
  return os::lock_file(folder / "lock", cancel, timeout);
}

// A folder that cannot be listed is never taken for an empty one, since pruning would then drop all copies.
Result<std::vector<std::int64_t>> Store::ids_ending(std::string_view suffix) const {
  std::vector<std::int64_t> ids;
  const os::Folder unlisted = TRY(folder_.open_folder(""));
  for (const os::Listed& entry : TRY(os::list_entries(unlisted.fd()))) {
    const Path file = entry.name;
    const auto id = parse_integer(file.stem().native());
    if (id && *id > 0 && *id < INT64_MAX && file.native().ends_with(suffix)) ids.push_back(*id);
  }
  std::ranges::sort(ids);
  return ids;
}

Result<std::vector<std::int64_t>> Store::record_ids() const { return ids_ending(record_suffix); }

Result<std::int64_t> Store::next_id() const {
  const auto ids = TRY(ids_ending(""));
  return ids.empty() ? 1 : ids.back() + 1;
}

Result<OpenTurn> Store::open_turn() const {
  if (!os::exists(spare_room()) && os::free_disk_bytes(path_).value_or(0) > 8 * spare_bytes) {
    (void)os::replace_file(spare_room(), std::string(spare_bytes, '\0'), os::Durable::no);
  }
  const std::int64_t id = TRY(next_id());
  os::Fd file = TRY(os::entry::make_file(folder_.fd(), numbered(id, open_suffix)));
  os::try_lock(file.get());
  return OpenTurn{id, std::move(file)};
}

Result<std::vector<OpenTurn>> Store::claim_open_turns() const {
  std::vector<OpenTurn> turns;
  for (const std::int64_t id : TRY(ids_ending(open_suffix))) {
    auto file = folder_.open_to_read(numbered(id, open_suffix));
    if (!file && file.error().code == Code::not_found) continue;
    if (!file) return std::unexpected(file.error());
    const bool running = !os::try_lock(file->get());
    // It may have ended since it was listed, or have been killed just after its record was written.
    if (!os::exists(path_ / numbered(id, open_suffix))) continue;
    if (os::exists(path_ / numbered(id, record_suffix))) {
      if (!running) close_turn(id);
    } else {
      turns.push_back({id, std::move(*file), running});
    }
  }
  return turns;
}

// If it fails, the turn is closed once more later.
void Store::close_turn(std::int64_t id) const { (void)os::entry::remove(folder_.fd(), numbered(id, open_suffix)); }

// A missing or damaged file has no documents. One that the disk fails to give is an error, since it may be whole.
Result<std::vector<Document>> Store::read(const std::string& name) const {
  const auto file = folder_.open_to_read(name);
  if (!file && file.error().code == Code::not_found) return {};
  if (!file) return std::unexpected(file.error());
  return read_documents(file->get());
}

Result<std::vector<Record>> Store::records() const {
  std::vector<Record> records;
  for (const std::int64_t id : TRY(record_ids())) {
    std::vector<Document> documents = TRY(read(numbered(id, record_suffix)));
    if (documents.empty()) continue;
    Record& record = records.emplace_back(id, std::move(documents[0].head), as_changes(documents[0].entries));
    std::ranges::transform(std::span(documents).subspan(1), std::back_inserter(record.steps), step_in);
    // The first release kept no steps.
    if (record.steps.empty() && !record.is_undo())
      record.steps = {{0, text_at(record.head, "title"), integer_at(record.head, "saved_us"),
                       integer_at(record.head, "ended_us", INT64_MAX), record.changes}};
  }
  return records;
}

Result<> Store::write(const Record& record, os::Durable durable) const {
  std::string bytes = encode(record.head, as_entries(record.changes));
  for (const Step& step : record.steps) bytes += encode(step);
  const Path file = path_ / numbered(record.id, record_suffix);
  if (!os::replace_file(file, bytes, durable)) {
    os::remove_file(spare_room());
    TRY(os::replace_file(file, bytes, durable));
  }
  return durable == os::Durable::yes ? os::sync(folder_.fd()) : Result<>();
}

Result<> Store::remove_record(std::int64_t id) const {
  return os::entry::remove(folder_.fd(), numbered(id, record_suffix));
}

Result<Manifest> Store::latest() const {
  std::vector<Document> documents = TRY(read("latest"));
  if (documents.empty()) return {};
  // A power failure may have kept this file and lost copies that it names.
  if (text_at(documents[0].head, "boot") != os::entry::boot_id()) {
    for (Entry& entry : documents[0].entries) entry.settled = entry.settled && contents_.holds(entry.state);
  }
  return std::move(documents[0].entries);
}

os::EntryStamp Store::version_of_latest() const {
  return os::stamp_entry(folder_.fd(), "latest").value_or(os::EntryStamp());
}

Result<> Store::set_latest(const Manifest& listing) const {
  return os::replace_file(path_ / "latest", encode({{"type", "listing"}, {"boot", os::entry::boot_id()}}, listing),
                          os::Durable::no);
}

}  // namespace adze::undo
