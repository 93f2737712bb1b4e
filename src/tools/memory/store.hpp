// The memories that one workspace can see. Thread-safe, and safe beside other adze.
//
// The database is opened on first use, and made by the first save. No method reaches another workspace's memories.
#pragma once

#include <array>

#include "base/json.hpp"
#include "base/mutex.hpp"
#include "tools/memory/database.hpp"
#include "tools/memory/ranking.hpp"

namespace adze::memory {

inline constexpr std::size_t max_content_bytes = 2048;
inline constexpr std::size_t max_title_bytes = 256;
inline constexpr std::array<std::string_view, 4> kinds = {"preference", "fact", "decision", "procedure"};
inline constexpr std::array<std::string_view, 5> scopes = {"workspace", "project", "brand", "user", "global"};

struct Memory {
  std::int64_t id = 0;
  std::string title;
  std::string content;
  std::string kind = "fact";
  std::string scope = "workspace";
  bool pinned = false;
  bool confirmed = true;
  std::int64_t uses = 0;
  std::int64_t created = 0;  // seconds since 1970
  std::int64_t updated = 0;
};
using Memories = std::vector<Memory>;

Json to_json(const Memory& memory);

// What a save or an update sets; the rest stays.
struct Change {
  std::optional<std::string> title;
  std::optional<std::string> content;
  std::optional<std::string> kind;
  std::optional<std::string> scope;
  std::optional<bool> pinned;
  std::optional<bool> confirmed;
};

class Store {
 public:
  // `brand` may be empty.
  Store(Path file, Path workspace, std::string_view brand);

  // Holds a change to the limits, and redacts it. `save` and `update` do this themselves.
  Result<Change> checked(Change change) const;

  Result<Memory> save(Change change, const Cancel& cancel);
  Result<Memory> update(std::int64_t id, Change change, const Cancel& cancel);
  // Its words leave the file too.
  Result<> forget(std::int64_t id, const Cancel& cancel);
  Result<> count_uses(std::span<const std::int64_t> ids, const Cancel& cancel);

  Result<Memory> get(std::int64_t id, const Cancel& cancel);
  Result<Memories> select(const Selection& selection, const Cancel& cancel);

 private:
  // Does nothing when there is no database.
  Result<> transact(Database::Intent intent, const Cancel& cancel, const std::function<Result<>()>& work);
  Result<> connect(const Cancel& cancel) REQUIRES(mutex_);
  std::string owner_for(const std::string& scope) const REQUIRES(mutex_);
  Result<> refresh_candidates(const Selection& selection) REQUIRES(mutex_);
  Result<Memory> read(std::int64_t id) REQUIRES(mutex_);
  Result<> write(Memory& memory) REQUIRES(mutex_);

  const Path file_;
  const Path workspace_;
  const std::string brand_;

  Mutex mutex_;
  std::optional<Database> database_ GUARDED_BY(mutex_);
  std::string project_ GUARDED_BY(mutex_);  // these two are set with the database
  std::string owners_ GUARDED_BY(mutex_);   // a JSON array of all that are visible
  // Listing them takes longer than a search, so the list is kept until a write may have changed it.
  Candidates candidates_ GUARDED_BY(mutex_);
  std::optional<std::int64_t> listed_at_ GUARDED_BY(mutex_);  // SQLite's count of other connections' writes
};

}  // namespace adze::memory
