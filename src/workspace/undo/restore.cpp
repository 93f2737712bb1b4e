#include "workspace/undo/restore.hpp"

#include <ranges>
#include <set>

#include "os/entry.hpp"
#include "os/listing.hpp"
#include "workspace/commit.hpp"

namespace adze::undo {
namespace {

constexpr std::uint32_t owner_may_all = 0700;

// Runs `edit` on the folder that holds `path`, under its lock. A folder that is read-only is opened up for that long.
template <class Edit>
Result<> edit_parent(const Workspace& workspace, std::string_view path, const Cancel& cancel, const Edit& edit) {
  const auto parent = workspace.folder().open_folder(std::string(parent_of(path)));
  if (!parent && (parent.error().code == Code::not_found || parent.error().code == Code::outside_workspace)) {
    return fail(Code::stale, "its folder is gone");
  }
  if (!parent) return std::unexpected(parent.error());
  TRY(lock_for_changes(*parent, cancel));
  const std::uint32_t mode = TRY(os::stamp_entry(parent->fd(), "")).mode & 07777;
  const bool opened =
      (mode & owner_may_all) != owner_may_all && os::entry::set_mode(parent->fd(), "", mode | owner_may_all);
  Result<> edited = edit(parent->fd(), last_name(path));
  if (opened) TRY(os::entry::set_mode(parent->fd(), "", mode));
  return edited;
}

class Restorer {
 public:
  Restorer(const Workspace& workspace, const Contents& contents, std::span<const Change> steps, const Cancel& cancel)
      : workspace_(workspace), contents_(contents), cancel_(cancel), scanner_(workspace, contents) {
    for (const Change& step : steps) wanted_.insert(step.after.digest);
  }

  // Removes what no rename can replace.
  Result<> clear(const Change& step) const {
    if (!must_clear(step)) return {};
    return edit_parent(workspace_, step.path, cancel_, [&](int folder, const std::string& name) -> Result<> {
      TRY(expect(step, step.before));
      if (!step.before.is_folder()) return os::entry::remove(folder, name);
      auto removed = os::entry::remove_folder(folder, name);
      if (!removed && removed.error().code == Code::exists) return fail(Code::stale, "it holds other files");
      return removed;
    });
  }

  Result<> put(const Change& step) const {
    if (step.after.kind == Kind::absent) return {};
    return edit_parent(workspace_, step.path, cancel_, [&](int folder, const std::string& name) -> Result<> {
      TRY(expect(step, must_clear(step) ? State{Kind::absent} : step.before));
      if (!step.after.is_folder()) return put_file(folder, name, step.after);
      if (!step.before.is_folder()) return os::entry::make_folder(folder, name);
      return os::entry::set_mode(folder, name, step.after.mode | owner_may_all);
    });
  }

  // Brings a file without a saved copy from the path of `source` to that of `target`.
  Result<> move(const Change& source, const Change& target) const {
    TRY(expect(source, source.before));
    const os::Folder from = TRY(workspace_.folder().open_folder(std::string(parent_of(source.path))));
    return edit_parent(workspace_, target.path, cancel_, [&](int folder, const std::string& name) -> Result<> {
      TRY(expect(target, target.before));
      if (target.before.kind != Kind::absent) TRY(os::entry::remove(folder, name));
      return os::entry::move(from.fd(), last_name(source.path), folder, name);
    });
  }

  // Last, since a folder's own mode may keep anyone from filling it.
  Result<> close(const Change& step) const {
    if (!step.after.is_folder()) return {};
    return edit_parent(workspace_, step.path, cancel_, [&](int folder, const std::string& name) {
      return os::entry::set_mode(folder, name, step.after.mode);
    });
  }

 private:
  static bool must_clear(const Change& step) {
    return step.before.kind != Kind::absent &&
           (step.after.kind == Kind::absent || step.before.is_folder() != step.after.is_folder());
  }

  Result<> expect(const Change& step, const State& state) const {
    if (present_state(scanner_, step) != state) return fail(Code::stale, "it changed just now");
    // A file that goes back to its old name does so through its saved copy, which must be sound before the file goes.
    return wanted_.contains(state.digest) ? contents_.verify(state) : Result<>();
  }

  // Always a new file, also for a mode alone: the old one may be a hard link to a file outside.
  Result<> put_file(int folder, const std::string& name, const State& state) const {
    const auto stage = [&]() -> Result<> {
      if (state.kind == Kind::link) return os::entry::make_link(folder, staged_name, TRY(contents_.read(state)));
      const os::Fd file = TRY(os::entry::make_file(folder, staged_name));
      TRY(contents_.copy_to(file.get(), state));
      return os::entry::set_mode(file.get(), "", state.mode);
    };
    Result<> done = stage();
    if (done) done = os::entry::rename(folder, staged_name, name);
    if (!done) (void)os::entry::remove(folder, staged_name);  // there may be none
    return done;
  }

  const Workspace& workspace_;
  const Contents& contents_;
  const Cancel& cancel_;
  Scanner scanner_;
  std::set<Digest> wanted_;  // the contents that the steps put in place
};

// Makes the moves among the steps, and gives what is left to do.
std::vector<Change> after_moves(const Restorer& restorer, std::span<const Change> given, Restored& restored) {
  std::vector<Change> steps(given.begin(), given.end());
  std::map<Digest, Change*> sources;
  for (Change& step : steps) {
    if (step.before.kind == Kind::moved) sources[step.before.digest] = &step;
  }
  for (Change& step : sources.empty() ? std::span<Change>() : steps) {
    if (step.before.kind == Kind::absent && step.after.is_folder() && restorer.put(step))
      step.before = {Kind::folder, owner_may_all};
  }
  // One file may have to make room for the next.
  for (bool any = true; std::exchange(any, false);) {
    for (Change& target : steps) {
      const bool is_due =
          target.after.kind == Kind::moved && target.before.kind != Kind::moved && !target.before.is_folder();
      const auto source = is_due ? sources.extract(target.after.digest) : decltype(sources)::node_type();
      if (!source || !restorer.move(*source.mapped(), target)) continue;
      source.mapped()->before = {Kind::absent};
      target.before = target.after;
      any = true;
    }
  }
  std::erase_if(steps, [&](const Change& step) {
    const bool is_move = step.before.kind == Kind::moved || step.after.kind == Kind::moved;
    if (is_move && step.before != step.after) restored.left_alone[step.path] = "it could not be moved back";
    return is_move;
  });
  return steps;
}

}  // namespace

State present_state(const Scanner& scanner, const Change& change) {
  if (change.before.kind == Kind::moved || change.after.kind == Kind::moved) {
    const State moved = as_moved(scanner.look_at(change.path));
    return moved == change.before || moved == change.after ? moved : scanner.examine(change.path).state;
  }
  return scanner.examine(change.path, std::max({max_file_bytes, change.before.size, change.after.size})).state;
}

Result<Restored> restore(const Workspace& workspace, const Contents& contents, std::span<const Change> all,
                         const Cancel& cancel) {
  const Restorer restorer(workspace, contents, all, cancel);
  Restored restored;
  const std::vector<Change> steps = after_moves(restorer, all, restored);
  const auto pass = [&](const auto& ordered, auto action) -> Result<> {
    for (const Change& step : ordered) {
      if (cancel.stop_requested()) return cancelled();
      if (restored.left_alone.contains(step.path) || restored.failed.contains(step.path)) continue;
      if (const Result<> done = (restorer.*action)(step); !done) {
        (done.error().code == Code::stale ? restored.left_alone : restored.failed)[step.path] = done.error().message;
      }
    }
    return {};
  };
  TRY(pass(std::views::reverse(steps), &Restorer::clear));
  TRY(pass(steps, &Restorer::put));
  TRY(pass(std::views::reverse(steps), &Restorer::close));
  return restored;
}

void remove_staged(const Workspace& workspace, std::span<const Change> steps) {
  std::set<std::string_view> folders;
  for (const Change& step : steps) {
    if (!folders.insert(parent_of(step.path)).second) continue;
    // Most folders have none.
    (void)edit_parent(workspace, step.path, {},
                      [](int folder, const std::string&) { return os::entry::remove(folder, staged_name); });
  }
}

}  // namespace adze::undo
