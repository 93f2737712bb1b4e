// The folder that holds one workspace's checkpoints; docs/undo.md has the layout. Thread-safe.
#pragma once

#include "workspace/undo/contents.hpp"
#include "workspace/undo/format.hpp"
#include "workspace/undo/scan.hpp"
#include "workspace/undo/steps.hpp"

namespace adze::undo {

// A turn that has ended, or an undo.
struct Record {
  std::int64_t id = 0;
  Json head;
  std::vector<Change> changes;
  std::vector<Step> steps;  // of a turn

  bool is_undo() const { return text_at(head, "type") == "undo"; }
};

// The file of a turn that has not been recorded as ended. Whoever works on it holds its lock.
struct OpenTurn {
  std::int64_t id = 0;
  os::Fd file;
  bool running = false;  // else the lock is ours
};

class Store {
 public:
  // Holds a folder for each workspace.
  static Path root();
  // For each workspace, by its inode, a file that names its store.
  static Path owners() { return root().parent_path() / "owners"; }
  // The store of a workspace that was renamed is moved there first.
  static Path folder_for(const Workspace& workspace);
  // Lets the store be found after the workspace has been renamed.
  void note_owner(const Workspace& workspace) const;
  // Makes it if need be.
  static Result<Store> open(const Path& folder);

  const Path& path() const { return path_; }
  const Contents& contents() const { return contents_; }

  // Held while an id is chosen, open turns are claimed, files are restored, or the store is pruned.
  static Result<os::Fd> lock(const Path& folder, const Cancel& cancel, Millis timeout = Millis(60'000));
  // These three need the lock.
  Result<std::int64_t> next_id() const;
  Result<OpenTurn> open_turn() const;
  Result<std::vector<OpenTurn>> claim_open_turns() const;
  void close_turn(std::int64_t id) const;

  // Oldest first, without damaged ones.
  Result<std::vector<Record>> records() const;
  Result<std::vector<std::int64_t>> record_ids() const;
  Result<> write(const Record& record, os::Durable durable) const;
  Result<> remove_record(std::int64_t id) const;

  // The newest listing that was saved. It spares reading the files that have not changed since, and keeps their copies.
  Result<Manifest> latest() const;
  os::EntryStamp version_of_latest() const;
  Result<> set_latest(const Manifest& listing) const;

 private:
  Store(Path path, os::Folder folder, Contents contents)
      : path_(std::move(path)), folder_(std::move(folder)), contents_(std::move(contents)) {}
  Result<std::vector<std::int64_t>> ids_ending(std::string_view suffix) const;
  Result<std::vector<Document>> read(const std::string& name) const;

  Path path_;
  os::Folder folder_;
  Contents contents_;
};

std::string encode(const Step& step, Json head = Json::object());
Step step_in(const Document& document);
// The documents of one of the store's files.
Result<std::vector<Document>> read_documents(int fd);

}  // namespace adze::undo
