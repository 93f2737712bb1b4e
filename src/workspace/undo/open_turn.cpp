#include "workspace/undo/open_turn.hpp"

#include "workspace/undo/tracker.hpp"

namespace adze::undo {
namespace {

// What an open turn's documents come to.
struct Journal {
  Json head = Json::object();
  std::vector<Step> steps;
  std::map<std::string, Entry> known;
  // The step that was under way, without its changes, and whether a command took part in it.
  Step open;
  bool watching = false;
  std::vector<Document> named;  // by file tools that had not ended

  void add(Document document) {
    const Json& about = document.head;
    const std::string& type = text_at(about, "type");
    if (type == "turn") head = about;
    if (type == "step") {
      add_part(steps, step_in(document));
      std::erase_if(named, [&](const Document& each) {
        return about.contains("call") && at(each.head, "call") == about["call"];
      });
    }
    if (type == "listing" || type == "update") {
      for (Entry& entry : document.entries) {
        entry.state.kind == Kind::absent ? (void)known.erase(entry.path)
                                         : (void)known.insert_or_assign(entry.path, entry);
      }
      watching = !flag_at(about, "idle");
      open.began_us = integer_at(about, "began_us");
    }
    if (about.contains("round") && type != "step")
      std::tie(open.round, open.title) = std::pair(integer_at(about, "round"), text_at(about, "title"));
    if (type == "named" && static_cast<std::size_t>(integer_at(about, "named")) < document.entries.size())
      named.push_back(std::move(document));
  }
};

}  // namespace

Record record_of(std::int64_t id, Json head, std::vector<Step> steps) {
  std::vector<Change> changes = changes_over(steps);
  return {id, std::move(head), std::move(changes), std::move(steps)};
}

// Even where its steps cancel out, each of them can be taken back.
bool is_worth_keeping(const Record& record) {
  return record.head.contains("folders") ||
         std::ranges::any_of(record.steps, [](const Step& step) { return !changes_over({&step}).empty(); });
}

Result<> record_end(const Store& store, const Record& record) {
  if (is_worth_keeping(record)) TRY(store.write(record, os::Durable::no));
  store.close_turn(record.id);
  return {};
}

Result<Record> read_open_turn(const OpenTurn& turn, const Workspace& workspace, const Store& store,
                              const Cancel& cancel) {
  Journal journal;
  for (Document& document : TRY(read_documents(turn.file.get()))) journal.add(std::move(document));
  const Scanner scanner(workspace, store.contents());
  const auto end_ns =
      turn.running ? std::nullopt : std::optional(TRY(os::stamp_entry(turn.file.get(), "")).modified_ns);
  const auto add_open_part = [&](std::vector<Change> changes) {
    Step part = journal.open;
    part.ended_us = os::now_ns() / 1000;
    part.changes = std::move(changes);
    add_part(journal.steps, std::move(part));
  };

  if (journal.watching) {
    Manifest known;
    for (auto& [path, entry] : journal.known) {
      // The machine may have lost power since.
      entry.settled = entry.settled && (turn.running || store.contents().holds(entry.state));
      known.push_back(std::move(entry));
    }
    Tracker tracker(workspace, std::move(known), journal.open.began_us * 1000,
                    integer_at(journal.head, "ignored_bytes"));
    add_open_part(TRY(tracker.look(scanner, {.end_ns = end_ns}, cancel)).changes);
  }
  for (const Document& saved : journal.named) {
    const Manifest now = TRY(scanner.save_named(saved.entries[integer_at(saved.head, "named")].path, cancel));
    std::vector<Change> changes = changes_by_tool(saved.entries, now);
    for (Change& change : changes) {
      if (end_ns && scanner.look_at(change.path).changed_ns > *end_ns) change.after = {Kind::later};
    }
    add_open_part(std::move(changes));
  }

  journal.head[turn.running ? "running" : "killed"] = true;
  Record record = record_of(turn.id, std::move(journal.head), std::move(journal.steps));
  if (!turn.running) TRY(record_end(store, record));
  return record;
}

}  // namespace adze::undo
