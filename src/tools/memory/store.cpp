#include "tools/memory/store.hpp"

#include "base/bytes.hpp"
#include "base/embedded.hpp"
#include "base/redact.hpp"
#include "base/text.hpp"
#include "base/time.hpp"
#include "os/disk.hpp"
#include "tools/memory/ranking.hpp"
#include "tools/memory/repository_names.hpp"
#include "tools/memory/words.hpp"

namespace adze::memory {
namespace {

using Intent = Database::Intent;

constexpr std::int64_t schema_version = 1;

// It is built aside and renamed, so that no process ever meets half a database.
Result<> create_database(const Path& file, const Cancel& cancel) {
  if (os::exists(file)) return {};
  const os::Fd lock = TRY(os::lock_file(file.native() + ".lock", cancel, Millis(20'000)));
  if (os::exists(file)) return {};
  const std::string staged = file.native() + ".new";
  for (const std::string& left_over : {file.native() + "-wal", file.native() + "-shm", staged + "-journal"}) {
    os::remove_file(left_over);
  }
  TRY(os::replace_file(staged, "", os::Durable::no));  // SQLite would make it readable for all
  const std::string sql =
      fmt::format("BEGIN; {} COMMIT; PRAGMA journal_mode = WAL;", embedded("tools/memory/schema.sql"));
  TRY(TRY(Database::open(staged, cancel)).script(sql.c_str()));
  return os::move_file(staged, file);
}

Result<> check_choice(std::optional<std::string>& word, std::string_view what,
                      std::span<const std::string_view> choices) {
  if (!word) return {};
  word = ascii_lower(*word);
  if (std::ranges::count(choices, *word) > 0) return {};
  return fail(Code::invalid_arguments, "The {} must be one of {}, not `{}`.", what,
              join(std::vector<std::string>(choices.begin(), choices.end()), ", "), excerpt(*word, 60));
}

Result<> check_text(std::optional<std::string>& text, std::string_view what, std::size_t limit) {
  if (!text) return {};
  if (text->size() <= limit) text = redact(*text);  // which may make it longer
  if (text->size() <= limit) return {};
  return fail(Code::too_large, "The {} takes {} bytes, and a memory's may take {}. Keep only what matters.", what,
              text->size(), limit);
}

void apply_change(Change& change, Memory& memory) {
  memory.title = std::move(change.title).value_or(memory.title);
  memory.content = std::move(change.content).value_or(memory.content);
  memory.kind = change.kind.value_or(memory.kind);
  memory.scope = change.scope.value_or(memory.scope);
  memory.pinned = change.pinned.value_or(memory.pinned);
  memory.confirmed = change.confirmed.value_or(memory.confirmed);
}

std::unexpected<Error> no_such_memory(std::int64_t id) {
  return fail(Code::not_found, "There is no memory {} here. A search shows the ids.", id);
}

}  // namespace

Json to_json(const Memory& memory) {
  return {{"id", memory.id},       {"title", memory.title},   {"content", memory.content},    {"kind", memory.kind},
          {"scope", memory.scope}, {"pinned", memory.pinned}, {"confirmed", memory.confirmed}};
}

Store::Store(Path file, Path workspace, std::string_view brand)
    : file_(std::move(file)), workspace_(std::move(workspace)), brand_(ascii_lower(trim(brand))) {}

Result<Change> Store::checked(Change change) const {
  TRY(check_choice(change.kind, "kind", kinds));
  TRY(check_choice(change.scope, "scope", scopes));
  if (change.scope == "global") change.scope = "user";
  if (change.scope == "brand" && brand_.empty()) {
    return fail(Code::invalid_arguments, "This project has no brand. Use another scope, or set project.brand.");
  }
  if (change.content && trim(*change.content).empty()) return fail(Code::invalid_arguments, "The content is empty.");
  TRY(check_text(change.title, "title", max_title_bytes));
  TRY(check_text(change.content, "content", max_content_bytes));
  return change;
}

Result<Memory> Store::save(Change change, const Cancel& cancel) {
  change.content = change.content.value_or("");
  change = TRY(checked(std::move(change)));
  Memory memory{.created = unix_time()};
  apply_change(change, memory);
  TRY(create_database(file_, cancel));
  TRY(transact(Intent::write, cancel, [&]() REQUIRES(mutex_) { return write(memory); }));
  if (memory.id == 0) return fail(Code::unavailable, "{} was removed just now. Try again.", file_.native());
  return memory;
}

Result<Memory> Store::update(std::int64_t id, Change change, const Cancel& cancel) {
  change = TRY(checked(std::move(change)));
  Result<Memory> memory = no_such_memory(id);
  TRY(transact(Intent::write, cancel, [&]() REQUIRES(mutex_) -> Result<> {
    memory = TRY(read(id));
    apply_change(change, *memory);
    return write(*memory);
  }));
  return memory;
}

Result<> Store::forget(std::int64_t id, const Cancel& cancel) {
  TRY(get(id, cancel));
  TRY(transact(Intent::write, cancel, [&]() REQUIRES(mutex_) -> Result<> {
    TRY(read(id));
    TRY(database_->run("DELETE FROM memories WHERE id = ?", {id}));
    TRY(database_->run("DELETE FROM memory_words WHERE rowid = ?", {id}));
    // Until it is rewritten, the index only notes that the words are gone.
    return database_->run("INSERT INTO memory_words (memory_words) VALUES ('optimize')");
  }));
  const Lock lock(mutex_);
  return database_->run("PRAGMA wal_checkpoint(TRUNCATE)");
}

Result<> Store::count_uses(std::span<const std::int64_t> ids, const Cancel& cancel) {
  if (ids.empty()) return {};
  return transact(Intent::note, cancel, [&]() REQUIRES(mutex_) {
    return database_->run("UPDATE memories SET uses = uses + 1 WHERE id IN (SELECT value FROM json_each(?))",
                          {dump(std::vector(ids.begin(), ids.end()))});
  });
}

Result<Memory> Store::get(std::int64_t id, const Cancel& cancel) {
  Result<Memory> memory = no_such_memory(id);
  TRY(transact(Intent::read, cancel, [&]() REQUIRES(mutex_) -> Result<> {
    memory = TRY(read(id));
    return {};
  }));
  return memory;
}

Result<Memories> Store::select(const Selection& selection, const Cancel& cancel) {
  Memories memories;
  TRY(transact(Intent::read, cancel, [&]() REQUIRES(mutex_) -> Result<> {
    TRY(refresh_candidates(selection));
    for (const Candidate& candidate : TRY(ranked(*database_, candidates_, selection))) {
      if (memories.size() == selection.limit) break;
      if (selection.might_take && !selection.might_take(candidate.bytes)) continue;
      Memory memory = TRY(read(candidate.id));
      if (!selection.take || selection.take(memory)) memories.push_back(std::move(memory));
    }
    return {};
  }));
  return memories;
}

Result<> Store::transact(Intent intent, const Cancel& cancel, const std::function<Result<>()>& work) {
  const Lock lock(mutex_);
  if (!database_ && !os::exists(file_)) return {};
  if (!database_) TRY(connect(cancel));
  database_->set_cancel(cancel);
  if (intent == Intent::write) listed_at_.reset();
  return database_->transaction(intent, [&]() REQUIRES(mutex_) -> Result<> {
    // Each time, since a later adze may have upgraded the file while this one runs.
    const std::int64_t version = TRY(database_->integer("PRAGMA user_version"));
    if (version == schema_version) return work();
    return fail(Code::unavailable, "Memory in {} has version {}, and this adze reads {}. {}", file_.native(), version,
                schema_version, version > schema_version ? "Upgrade adze." : "Move the file away to start anew.");
  });
}

Result<> Store::connect(const Cancel& cancel) {
  Database database = TRY(Database::open(file_, cancel));
  TRY(database.script("PRAGMA secure_delete = ON"));
  database_ = std::move(database);
  Json owners = {owner_for("workspace"), owner_for("brand"), owner_for("user")};
  for (std::string& name : repository_names(workspace_)) {
    project_ = std::move(name);
    owners.push_back(owner_for("project"));
  }
  owners_ = dump(owners);
  return {};
}

std::string Store::owner_for(const std::string& scope) const {
  std::string name;
  if (scope == "workspace") name = workspace_;
  if (scope == "project") name = project_;
  if (scope == "brand") name = brand_;
  return fmt::format("{}:{}", scope, is_utf8(name) ? name : to_base64(name));
}

Result<> Store::refresh_candidates(const Selection& selection) {
  const std::int64_t now = TRY(database_->integer("PRAGMA data_version"));
  // This store's own counting of uses changes the worth alone.
  if (listed_at_ == now && selection.order != Selection::Order::worth) return {};
  candidates_ = TRY(candidates_of(*database_, owners_));
  listed_at_ = now;
  return {};
}

Result<Memory> Store::read(std::int64_t id) {
  Result<Memory> memory = no_such_memory(id);
  TRY(
      database_->run("SELECT title, content, kind, scope, pinned, confirmed, uses, created, updated FROM memories "
                     "WHERE id = ? AND owner IN (SELECT value FROM json_each(?))",
                     {id, owners_}, [&](const Row& row) {
                       memory = Memory{id,
                                       row.text(0),
                                       row.text(1),
                                       row.text(2),
                                       row.text(3),
                                       row.integer(4) != 0,
                                       row.integer(5) != 0,
                                       row.integer(6),
                                       row.integer(7),
                                       row.integer(8)};
                     }));
  return memory;
}

Result<> Store::write(Memory& memory) {
  memory.updated = unix_time();
  memory.id = TRY(database_->integer(
      "REPLACE INTO memories "
      "(id, scope, owner, kind, pinned, confirmed, uses, created, updated, size, title, content, revision) "
      "VALUES (nullif(?, 0), ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, (SELECT coalesce(max(revision), 0) + 1 FROM memories)) "
      "RETURNING id",
      {memory.id, memory.scope, owner_for(memory.scope), memory.kind, std::int64_t{memory.pinned},
       std::int64_t{memory.confirmed}, memory.uses, memory.created, memory.updated,
       std::ssize(memory.title) + std::ssize(memory.content), memory.title, memory.content}));
  return database_->run("REPLACE INTO memory_words (rowid, words) VALUES (?, ?)",
                        {memory.id, indexed_words(memory.title + "\n" + memory.content)});
}

}  // namespace adze::memory
