#include "workspace/undo/recording.hpp"

#include "base/text.hpp"
#include "base/time.hpp"
#include "os/entry.hpp"
#include "workspace/names.hpp"

namespace adze::undo {
namespace {

constexpr auto heartbeat = std::chrono::seconds(1);
// When adze is killed, a command can run for one more heartbeat, and then for the time that it gets to obey SIGTERM.
constexpr std::chrono::nanoseconds life_after_heartbeat = 3 * heartbeat;

// For a listing that commands overtook: what they may have touched is not as it was before the turn.
void distrust_since(Manifest& entries, std::int64_t time_ns) {
  for (Entry& entry : entries) {
    entry.partial = entry.state.is_folder();
    if (entry.changed_ns != 0 && is_racy(entry.changed_ns, time_ns)) entry = {entry.path, {Kind::unsaved}};
  }
}

// Each is named once, when it is first met.
std::vector<std::string> newly_too_large(const Manifest& entries, const Snapshot& earlier) {
  std::vector<std::string> paths;
  for (const Entry& entry : entries) {
    if (entry.state.kind == Kind::too_large && earlier.at(entry.path).state.kind != Kind::too_large) {
      paths.push_back(entry.path);
    }
  }
  return paths;
}

std::vector<std::int64_t> running_among(std::span<const OpenTurn> turns) {
  std::vector<std::int64_t> ids;
  for (const OpenTurn& turn : turns) {
    if (turn.running) ids.push_back(turn.id);
  }
  return ids;
}

}  // namespace

Result<std::unique_ptr<Recording>> Recording::start(const Workspace& workspace, RecordingOptions options,
                                                    const Cancel& cancel) {
  const Path folder = Store::folder_for(workspace);
  // Locked first, since another adze may be removing a store that was long unused.
  const os::Fd lock = TRY(Store::lock(folder, cancel));
  Store store = TRY(Store::open(folder));
  std::vector<OpenTurn> others = store.claim_open_turns();
  OpenTurn turn = TRY(store.open_turn());
  return std::make_unique<Recording>(workspace, std::move(options), std::move(store), std::move(turn),
                                     std::move(others));
}

Recording::Recording(const Workspace& workspace, RecordingOptions options, Store store, OpenTurn turn,
                     std::vector<OpenTurn> others)
    : options_(std::move(options)),
      store_(std::move(store)),
      scanner_(workspace, store_.contents(), options_.file_limit),
      turn_(std::move(turn)),
      beside_(running_among(others)),
      release_at_(after(options_.timeout)),
      thread_([this, open = std::move(others)](const Cancel& cancel) mutable { work(std::move(open), cancel); }) {}

Recording::~Recording() {
  if (!ended_ns_) abandon();
  thread_.join();
}

void Recording::work(std::vector<OpenTurn> others, const Cancel& cancel) {
  const auto report = [&](const Result<>& outcome, std::string_view what) {
    if (!outcome && !cancel.stop_requested()) options_.notify(fmt::format("{}: {}", what, outcome.error().message));
  };
  for (const OpenTurn& other : std::exchange(others, {})) {
    if (!other.running) report(recover(other, store_, scanner_, cancel), "An earlier turn cannot be undone");
  }
  report(take_checkpoint(cancel), "Undo may miss what commands do in this turn");
  {
    const Lock lock(mutex_);
    checkpointed_ = true;
  }
  changed_.notify_all();
  send_heartbeats(cancel);
  if (!cancel.stop_requested()) report(record_changes(cancel), "The checkpoints could not be brought up to date");
  {
    const Lock lock(mutex_);
    done_ = true;
  }
  changed_.notify_all();
}

Result<> Recording::take_checkpoint(const Cancel& cancel) {
  Latest latest = store_.latest();
  const Snapshot earlier{std::move(latest.entries)};
  const std::int64_t began_ns = now_ns();
  Listing listing = TRY(scanner_.list(latest.over_limit, cancel));
  if (const Lock lock(mutex_); released_ns_) distrust_since(listing.entries, *released_ns_);
  if (listing.over_limit) {
    options_.notify(fmt::format("Undo covers only {} of this workspace's files, and those that file tools change.",
                                options_.file_limit));
  }
  if (const auto large = newly_too_large(listing.entries, earlier); !large.empty()) {
    options_.notify(fmt::format("Undo leaves out {} over {}: {}", counted(large.size(), "file"),
                                byte_size(max_file_bytes), excerpt(join(large, ", "), 1000)));
  }
  const auto failure = scanner_.save(listing.entries, earlier.listed, cancel);
  const std::int64_t saved_us = now_ns() / 1000;
  const std::string document = encode(
      {{"type", "listing"}, {"over_limit", listing.over_limit}, {"began_us", began_ns / 1000}, {"saved_us", saved_us}},
      listing.entries);
  latest_is_stale_ = latest.rechecked || listing.entries != earlier.listed;

  const Lock lock(mutex_);
  start_.before.listed = std::move(listing.entries);
  start_.before.time_ns = began_ns;
  start_.over_limit = listing.over_limit;
  start_.saved_us = saved_us;
  TRY(append(document));
  told_of_failure_ = failure.has_value();
  if (failure) return std::unexpected(*failure);
  return {};
}

void Recording::send_heartbeats(const Cancel& cancel) {
  Lock lock(mutex_);
  while (!changed_.wait_for(lock, cancel, heartbeat, [&]() REQUIRES(mutex_) { return ended_ns_.has_value(); }) &&
         !cancel.stop_requested()) {
    if (calls_ > 0) mark_time();
  }
}

// Once the turn has ended, only this thread touches `start_`.
Result<> Recording::record_changes(const Cancel& cancel) {
  Record record{turn_.id, start_.head};
  record.head["saved_us"] = start_.saved_us;
  record.head["ended_us"] = now_ns() / 1000;
  Listing now = TRY(save_present(scanner_, start_.before.listed, start_.over_limit, cancel));
  if (now.failure && !told_of_failure_) {
    options_.notify("Undo cannot take back all that this turn made: " + now.failure->message);
  }
  // That only saves time, so its failure must not cost the turn its record.
  if (latest_is_stale_ || now.entries != start_.before.listed) (void)store_.set_latest(now);
  std::optional<std::int64_t> end_ns;
  if (const Lock lock(mutex_); ended_in_background_) end_ns = ended_ns_;
  record.changes = TRY(changes_since(start_.before, std::move(now.entries), end_ns, scanner_, cancel));
  start_ = {};
  TRY(record_end(store_, record));
  return prune_when_due(store_, options_.retention, record.changes, cancel);
}

Result<> Recording::append(const std::string& document) {
  if (broken_) return std::unexpected(*broken_);
  auto written = os::write_all(turn_.file.get(), document);
  if (!written) broken_ = written.error();
  mark_time();
  return written;
}

// The file's time tells the next adze until when a killed turn may have changed files.
void Recording::mark_time() const {
  (void)os::entry::set_modified(turn_.file.get(),
                                calls_ > 0 ? now_ns() + life_after_heartbeat.count() : idle_since_ns_);
}

Result<> Recording::describe(const Turn& turn, const Link& link) {
  const Lock lock(mutex_);
  start_.head = {{"type", "turn"},      {"time", unix_time()}, {"session", turn.session}, {"prompt_id", turn.prompt_id},
                 {"title", turn.title}, {"beside", beside_}};
  if (!link.key.empty()) start_.head["key"] = link.key;
  for (const Path& other : link.others) start_.head["folders"].push_back(escaped_name(other.native()));
  return append(encode(start_.head));
}

Result<> Recording::save_named(const std::string& path, const Cancel& cancel) {
  {
    const Lock lock(mutex_);
    const State state = start_.before.at(path).state;
    if (start_.before.named.contains(path) && state.known() && !state.is_folder()) return {};
  }
  Manifest saved = TRY(scanner_.save_named(path, cancel));
  const auto named = std::ranges::find(saved, path, &Entry::path);
  if (named == saved.end()) return {};
  const std::string document = encode({{"type", "named"}, {"named", named - saved.begin()}}, saved);
  const Lock lock(mutex_);
  TRY(append(document));
  start_.before.add_named(path, saved);
  return {};
}

Result<> Recording::enter_call(std::span<const std::string> named, const Cancel& cancel) {
  Lock lock(mutex_);
  const bool ready = changed_.wait_until(lock, cancel, release_at_, [&]() REQUIRES(mutex_) { return checkpointed_; });
  if (cancel.stop_requested()) return cancelled();
  const bool first_to_go_ahead = !ready && !released_ns_;
  if (first_to_go_ahead) released_ns_ = now_ns();
  lock.unlock();
  if (first_to_go_ahead) {
    options_.notify(
        "The checkpoint for undo goes on in the background. Until it is done, undo may miss what commands change.");
  }
  for (const std::string& path : named) TRY(save_named(path, cancel));
  lock.lock();
  ++calls_;
  mark_time();
  return {};
}

void Recording::leave_call() {
  const Lock lock(mutex_);
  --calls_;
  idle_since_ns_ = now_ns();
  mark_time();
}

void Recording::end() {
  Lock lock(mutex_);
  ended_ns_ = now_ns();
  changed_.notify_all();
  ended_in_background_ =
      !checkpointed_ || !changed_.wait_for(lock, options_.timeout, [&]() REQUIRES(mutex_) { return done_; });
}

bool Recording::is_done() const {
  const Lock lock(mutex_);
  return done_;
}

}  // namespace adze::undo
