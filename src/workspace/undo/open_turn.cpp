#include "workspace/undo/open_turn.hpp"

#include "os/listing.hpp"

namespace adze::undo {
namespace {

Result<TurnStart> read_start(const OpenTurn& turn) {
  TurnStart start{.head = Json::object()};
  std::vector<Document> documents = TRY(read_documents(turn.file.get()));
  for (Document& document : documents) {
    const std::string& type = text_at(document.head, "type");
    if (type == "turn") {
      start.head = std::move(document.head);
    } else if (type == "listing") {
      start.over_limit = flag_at(document.head, "over_limit");
      start.saved_us = integer_at(document.head, "saved_us");
      start.before.time_ns = integer_at(document.head, "began_us") * 1000;
      start.before.listed = std::move(document.entries);
    } else if (const std::size_t named = integer_at(document.head, "named"); named < document.entries.size()) {
      start.before.add_named(document.entries[named].path, document.entries);
    }
  }
  start.head["saved_us"] = start.saved_us;
  return start;
}

}  // namespace

Result<Listing> save_present(const Scanner& scanner, const Manifest& earlier, bool in_order, const Cancel& cancel) {
  Listing listing = TRY(scanner.list(in_order, cancel));
  listing.failure = scanner.save(listing.entries, earlier, cancel);
  if (cancel.stop_requested()) return cancelled();
  return listing;
}

Result<> record_end(const Store& store, const Record& record) {
  if (!record.changes.empty() || record.head.contains("folders")) TRY(store.write(record, os::Durable::no));
  store.close_turn(record.id);
  return {};
}

Result<> recover(const OpenTurn& turn, const Store& store, const Scanner& scanner, const Cancel& cancel) {
  TurnStart start = TRY(read_start(turn));
  Record record{turn.id, std::move(start.head)};
  record.head["killed"] = true;
  Listing now;
  if (!start.before.listed.empty()) {
    // The turn's own listing does not vouch for copies here: the machine may have lost power since.
    now = TRY(save_present(scanner, store.latest().entries, start.over_limit, cancel));
    (void)store.set_latest(now);  // it only saves time
  }
  const std::int64_t end_ns = TRY(os::stamp_entry(turn.file.get(), "")).modified_ns;
  record.changes = TRY(changes_since(start.before, std::move(now.entries), end_ns, scanner, cancel));
  return record_end(store, record);
}

Result<Record> record_so_far(const OpenTurn& turn, const Scanner& scanner, const Cancel& cancel) {
  TurnStart start = TRY(read_start(turn));
  if (start.before.listed.empty()) {
    return fail(Code::unavailable, "A checkpoint of this workspace is being taken. Try again in a moment.");
  }
  Listing now = TRY(save_present(scanner, start.before.listed, start.over_limit, cancel));
  start.head["running"] = true;
  auto changes = TRY(changes_since(start.before, std::move(now.entries), std::nullopt, scanner, cancel));
  return Record{turn.id, std::move(start.head), std::move(changes)};
}

}  // namespace adze::undo
