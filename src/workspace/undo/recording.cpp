#include "workspace/undo/recording.hpp"

#include "base/text.hpp"
#include "base/time.hpp"
#include "os/entry.hpp"

namespace adze::undo {
namespace {

constexpr auto heartbeat = std::chrono::seconds(1);
// When adze is killed, a command can run for one more heartbeat, and then for the time that it gets to obey SIGTERM.
constexpr std::chrono::nanoseconds life_after_heartbeat = 3 * heartbeat;

std::int64_t now_us() { return os::now_ns() / 1000; }

}  // namespace

Result<std::unique_ptr<Recording>> Recording::start(const Workspace& workspace, TrackerShelf& shelf,
                                                    RecordingOptions options, const Cancel& cancel) {
  const Path folder = Store::folder_for(workspace);
  // Locked first, since another adze may be removing a store that was long unused.
  const os::Fd lock = TRY(Store::lock(folder, cancel));
  Store store = TRY(Store::open(folder));
  store.note_owner(workspace);
  std::vector<OpenTurn> others = TRY(store.claim_open_turns());
  OpenTurn turn = TRY(store.open_turn());
  return std::make_unique<Recording>(workspace, shelf, std::move(options), std::move(store), std::move(turn),
                                     std::move(others));
}

Recording::Recording(const Workspace& workspace, TrackerShelf& shelf, RecordingOptions options, Store store,
                     OpenTurn turn, std::vector<OpenTurn> others)
    : workspace_(workspace),
      shelf_(shelf),
      options_(std::move(options)),
      store_(std::move(store)),
      scanner_(workspace, store_.contents()),
      turn_(std::move(turn)) {
  for (OpenTurn& other : others) {
    if (other.running) head_["beside"].push_back(other.id);
    if (other.running) continue;
    jobs_.emplace_back([this, killed = std::make_shared<OpenTurn>(std::move(other))](const Cancel& cancel) -> Result<> {
      const auto recorded = read_open_turn(*killed, workspace_, store_, cancel);
      if (!recorded && !cancel.stop_requested())
        options_.notify("An earlier turn cannot be undone: " + recorded.error().message);
      return {};
    });
  }
  thread_ = std::jthread([this](const Cancel& cancel) { work(cancel); });
}

Recording::~Recording() {
  if (!ended_ns_) abandon();
  thread_.join();
}

void Recording::work(const Cancel& cancel) {
  Lock lock(mutex_);
  while (!cancel.stop_requested() && !(ended_ns_ && jobs_.empty())) {
    if (!changed_.wait_for(lock, cancel, heartbeat, [&]() REQUIRES(mutex_) { return !jobs_.empty(); })) {
      if (!calls_.empty() || counting_) mark_time();
      continue;
    }
    Job job = std::move(jobs_.front());
    lock.unlock();
    const Result<> done = std::exchange(job, {})(cancel);
    if (!done && !cancel.stop_requested() && !std::exchange(told_of_failure_, true))
      options_.notify("Undo may miss what commands do in this turn: " + done.error().message);
    lock.lock();
    jobs_.pop_front();
    if (jobs_.empty()) overtaken_ns_.reset();
    changed_.notify_all();
  }
  jobs_.clear();
}

void Recording::post(Job job) {
  jobs_.push_back(std::move(job));
  changed_.notify_all();
}

// False when they go on in the background. Once that has happened, no call waits until the thread has caught up.
bool Recording::await_jobs(Lock& lock, const Cancel& cancel) {
  changed_.wait_for(lock, cancel, options_.timeout, [&]() REQUIRES(mutex_) { return jobs_.empty() || overtaken_ns_; });
  if (!jobs_.empty() && !overtaken_ns_) overtaken_ns_ = os::now_ns();
  return jobs_.empty();
}

void Recording::order_look(const Call& call, bool goes_on_counting) {
  // While the thread is behind, it could not tell one call's changes from the next's.
  if (overtaken_ns_ && counting_ && !ended_ns_) return;
  LookOrder order{{call.round, call.title}, std::exchange(counting_, goes_on_counting), goes_on_counting};
  post([this, order = std::move(order)](const Cancel& cancel) { return look(order, cancel); });
}

Result<> Recording::look(const LookOrder& order, const Cancel& cancel) {
  const bool is_first = !kept_;
  if (is_first) {
    kept_ = shelf_.exchange(nullptr);
    const os::EntryStamp version = store_.version_of_latest();
    if (!kept_ || kept_->latest != version)
      kept_ = std::make_shared<KeptTracker>(
          Tracker(workspace_, store_.latest().value_or(Manifest()), 0, options_.ignored_bytes), version);
    kept_->tracker.begin_turn();
    commit_ = head_commit(project_root(workspace_.root()));
  }
  Tracker& tracker = kept_->tracker;
  Tracker::Wish wish{.compares = order.counts && !is_first};
  if (!wish.compares)
    wish.overtaken_at = [this] {
      const Lock lock(mutex_);
      return overtaken_ns_;
    };
  if (const Lock lock(mutex_); overtaken_ns_) wish.end_ns = ended_ns_;

  Step part = order.step;
  part.began_us = tracker.looked_ns() / 1000;
  auto found = tracker.look(scanner_, wish, cancel);
  if (!found) return (kept_.reset(), std::unexpected(found.error()));
  part.ended_us = tracker.looked_ns() / 1000;
  part.changes = std::move(found->changes);
  if (const auto& large = found->newly_too_large; !large.empty()) {
    options_.notify(fmt::format("Undo leaves out {} over {}: {}", counted(large.size(), "file"),
                                byte_size(max_file_bytes), excerpt(join(large, ", "), 1000)));
  }

  // After a kill, the next adze compares the files with these.
  const Json head = {{"type", is_first ? "listing" : "update"},
                     {"began_us", part.ended_us},
                     {"idle", !order.goes_on_counting},
                     {"round", part.round},
                     {"title", part.title}};
  const std::string document = encode(head, is_first ? tracker.listing() : found->updates);
  const Lock lock(mutex_);
  if (!part.changes.empty()) TRY(add_step(std::move(part), Json::object()));
  TRY(append(document));
  if (found->failure) return std::unexpected(*found->failure);
  return {};
}

Result<> Recording::add_step(Step part, const Json& head) {
  const std::string document = encode(part, head);
  add_part(steps_, std::move(part));
  return append(document);
}

Result<> Recording::write_record(const Cancel& cancel) {
  Lock lock(mutex_);
  Record record = record_of(turn_.id, head_, std::move(steps_));
  lock.unlock();
  if (kept_) {
    if (const std::string commit = head_commit(project_root(workspace_.root())); commit != commit_)
      record.head["commit"] = commit;
    // The listing only saves time, so its failure must not cost the turn its record.
    const bool is_stored = (!kept_->tracker.take_whether_changed() && kept_->latest == store_.version_of_latest()) ||
                           store_.set_latest(kept_->tracker.listing());
    kept_->latest = store_.version_of_latest();
    if (is_stored) shelf_ = std::move(kept_);
  }
  TRY(record_end(store_, record));
  return prune_when_due(store_, options_.retention, record.steps, cancel);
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
  const bool at_work = !calls_.empty() || (counting_ && !overtaken_ns_);
  (void)os::entry::set_modified(turn_.file.get(),
                                at_work ? os::now_ns() + life_after_heartbeat.count() : idle_since_ns_);
}

Result<> Recording::describe(const Turn& turn, const Link& link) {
  const Lock lock(mutex_);
  head_.update({{"type", "turn"},
                {"time", unix_time()},
                {"session", turn.session},
                {"prompt_id", turn.prompt_id},
                {"title", turn.title},
                {"ignored_bytes", options_.ignored_bytes}});
  if (!link.key.empty()) head_["key"] = link.key;
  for (const Path& other : link.others) head_["folders"].push_back(escaped_name(other.native()));
  return append(encode(head_));
}

Result<> Recording::enter_call(const Call& call, const Cancel& cancel) {
  Lock lock(mutex_);
  last_call_ = call;
  // Listed at once, so that a call that ends meanwhile does not stop the counting.
  OpenCall& open = calls_[call.id] = {call};
  if (call.runs_code || counting_) order_look(call, true);
  const bool must_tell = !await_jobs(lock, cancel) && !cancel.stop_requested() && !std::exchange(told_of_delay_, true);
  lock.unlock();
  if (must_tell)
    options_.notify(
        "The checkpoint for undo goes on in the background. Until it is done, undo may miss what commands change.");

  const Result<> saved = [&]() -> Result<> {
    open.began_us = now_us();
    for (const std::string& path : call.named) {
      const Manifest& entries = open.saved.emplace_back(TRY(scanner_.save_named(path, cancel)));
      const auto place = std::ranges::find(entries, path, &Entry::path) - entries.begin();
      const std::string document =
          encode({{"type", "named"}, {"named", place}, {"call", call.id}, {"round", call.round}, {"title", call.title}},
                 entries);
      const Lock appending(mutex_);
      TRY(append(document));
    }
    return cancel.stop_requested() ? cancelled() : Result<>();
  }();
  if (!saved) open.saved.clear();
  if (!saved) leave_call(call.id, false);
  lock.lock();
  mark_time();
  return saved;
}

void Recording::leave_call(std::int64_t id, bool children_run) {
  Lock lock(mutex_);
  const OpenCall& open = calls_.at(id);
  const Call call = open.call;
  lock.unlock();
  std::vector<Step> parts;
  for (std::size_t place = 0; place < open.saved.size(); ++place) {
    // Where the new content cannot be saved, undo names the path as such.
    const std::string& path = call.named[place];
    const Manifest now =
        scanner_.save_named(path, {}).value_or(Manifest{{.path = path, .state = {Kind::unsaved}, .stamp = 1}});
    add_part(parts, {call.round, call.title, open.began_us, now_us(), changes_by_tool(open.saved[place], now)});
  }

  lock.lock();
  Step part = parts.empty() ? Step() : std::move(parts.front());
  if (counting_ && !part.changes.empty()) {
    post([this, changes = part.changes](const Cancel&) {
      if (kept_) kept_->tracker.learn(changes);
      return Result<>();
    });
  }
  // The record is written from memory, so only a kill would miss this.
  if (!call.named.empty()) (void)add_step(std::move(part), {{"call", id}});
  calls_.erase(id);
  const bool others_run = std::ranges::any_of(calls_, [](const auto& other) { return other.second.call.runs_code; });
  if (call.runs_code || counting_ != (children_run || others_run)) order_look(call, children_run || others_run);
  idle_since_ns_ = os::now_ns();
  await_jobs(lock, {});
  mark_time();
}

void Recording::end() {
  Lock lock(mutex_);
  ended_ns_ = os::now_ns();
  if (counting_) order_look(last_call_, false);
  post([this](const Cancel& cancel) -> Result<> {
    const Result<> written = write_record(cancel);
    if (!written && !cancel.stop_requested())
      options_.notify("The checkpoints could not be brought up to date: " + written.error().message);
    return {};
  });
  await_jobs(lock, {});
}

bool Recording::is_done() const {
  const Lock lock(mutex_);
  return ended_ns_ && jobs_.empty();
}

}  // namespace adze::undo
