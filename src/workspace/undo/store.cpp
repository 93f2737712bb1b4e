#include "workspace/undo/store.hpp"

#include "base/bytes.hpp"
#include "base/text.hpp"
#include "os/entry.hpp"
#include "os/environment.hpp"

namespace adze::undo {
namespace {

constexpr std::string_view record_suffix = ".changes";
constexpr std::string_view open_suffix = ".open";

std::string numbered(std::int64_t id, std::string_view suffix) { return fmt::format("{}{}", id, suffix); }

}  // namespace

Result<std::vector<Document>> read_documents(int fd) { return decode(TRY(os::read_all(fd, std::size_t{1} << 30))); }

// With the version in the path, no release prunes what it cannot read.
Path Store::root() { return os::data_folder() / "checkpoints" / fmt::format("v{}", format_version); }

Path Store::folder_for(const Workspace& workspace) {
  return root() / content_hash(workspace.root().native()).substr(0, 16);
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

std::vector<std::int64_t> Store::ids_ending(std::string_view suffix) const {
  std::vector<std::int64_t> ids;
  for (const Path& file : os::list_folder(path_)) {
    const auto id = parse_integer(file.stem().native());
    if (id && *id > 0 && *id < INT64_MAX && file.native().ends_with(suffix)) ids.push_back(*id);
  }
  std::ranges::sort(ids);
  return ids;
}

std::vector<std::int64_t> Store::record_ids() const { return ids_ending(record_suffix); }

std::int64_t Store::next_id() const {
  const auto ids = ids_ending("");
  return ids.empty() ? 1 : ids.back() + 1;
}

Result<OpenTurn> Store::open_turn() const {
  const std::int64_t id = next_id();
  os::Fd file = TRY(os::entry::make_file(folder_.fd(), numbered(id, open_suffix)));
  os::try_lock(file.get());
  return OpenTurn{id, std::move(file)};
}

std::vector<OpenTurn> Store::claim_open_turns() const {
  std::vector<OpenTurn> turns;
  for (const std::int64_t id : ids_ending(open_suffix)) {
    auto file = folder_.open_to_read(numbered(id, open_suffix));
    if (!file) continue;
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

std::optional<Document> Store::read(const std::string& name) const {
  const auto file = folder_.open_to_read(name);
  if (!file) return std::nullopt;
  auto documents = read_documents(file->get());
  if (!documents || documents->empty()) return std::nullopt;
  return std::move(documents->front());
}

std::vector<Record> Store::records() const {
  std::vector<Record> records;
  for (const std::int64_t id : record_ids()) {
    if (auto document = read(numbered(id, record_suffix))) {
      records.push_back({id, std::move(document->head), as_changes(document->entries)});
    }
  }
  return records;
}

Result<> Store::write(const Record& record, os::Durable durable) const {
  TRY(os::replace_file(path_ / numbered(record.id, record_suffix), encode(record.head, as_entries(record.changes)),
                       durable));
  return durable == os::Durable::yes ? os::sync(folder_.fd()) : Result<>();
}

Result<> Store::remove_record(std::int64_t id) const {
  return os::entry::remove(folder_.fd(), numbered(id, record_suffix));
}

Latest Store::latest() const {
  auto document = read("latest");
  if (!document) return {};
  Latest latest{std::move(document->entries), flag_at(document->head, "over_limit"),
                text_at(document->head, "boot") != os::entry::boot_id()};
  // A power failure may have kept this file and lost copies that it names.
  if (latest.rechecked) {
    for (Entry& entry : latest.entries) entry.settled = entry.settled && contents_.holds(entry.state);
  }
  return latest;
}

Result<> Store::set_latest(const Listing& listing) const {
  const Json head = {{"type", "listing"}, {"boot", os::entry::boot_id()}, {"over_limit", listing.over_limit}};
  return os::replace_file(path_ / "latest", encode(head, listing.entries), os::Durable::no);
}

}  // namespace adze::undo
