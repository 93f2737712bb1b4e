#include "workspace/walk/walk.hpp"

#include <algorithm>
#include <condition_variable>
#include <variant>
#include "base/mutex.hpp"

namespace adze {
namespace {

struct ListedFolder {
  std::string path;  // absolute, with a final `/`
  os::Folder folder;
  std::vector<os::Listed> entries;
  IgnoreRules rules;
};

Result<ListedFolder> list_for_walk(os::Folder folder, std::string path, const IgnoreRules& outer,
                                   const Cancel& cancel) {
  std::vector<os::Listed> entries = TRY(os::list_entries(folder.fd()));
  IgnoreRules rules = outer.entering(path, folder.fd(), entries, cancel);
  return ListedFolder{std::move(path), std::move(folder), std::move(entries), std::move(rules)};
}

class Walk {
 public:
  Walk(const Workspace& workspace, const WalkOptions& options, const WalkVisitor& visit, const Cancel& cancel)
      : workspace_(workspace), options_(options), visit_(visit), cancel_(cancel) {}

  WalkReport run(ListedFolder start) {
    Lock lock(mutex_);
    jobs_.emplace_back(Batch{std::make_shared<const ListedFolder>(std::move(start))});
    lock.unlock();
    work(0);
    helpers_.clear();
    lock.lock();
    std::ranges::sort(report_.unreadable);
    return std::move(report_);
  }

 private:
  // A large folder is shared out in batches.
  static constexpr std::size_t batch_size = 64;

  struct Unopened {
    std::string path;
    IgnoreRules rules;
  };
  struct Batch {
    std::shared_ptr<const ListedFolder> folder;
    std::size_t first = 0;
  };
  using Job = std::variant<Unopened, Batch>;

  void work(unsigned thread) {
    Lock lock(mutex_);
    for (;;) {
      changed_.wait(lock, [&]() REQUIRES(mutex_) { return !jobs_.empty() || busy_ == 0; });
      if (jobs_.empty()) break;
      {
        // The newest first, so that few folders are open at a time.
        const Job job = std::move(jobs_.back());
        jobs_.pop_back();
        ++busy_;
        lock.unlock();
        if (!cancel_.stop_requested()) std::visit([&](const auto& each) { carry_out(each, thread); }, job);
      }
      lock.lock();
      --busy_;
    }
    changed_.notify_all();
  }

  void add(Job job) {
    const Lock lock(mutex_);
    jobs_.push_back(std::move(job));
    changed_.notify_one();
    // Threads start only once there is work for them.
    const auto thread = static_cast<unsigned>(helpers_.size() + 1);
    if (options_.parallel && thread < walk_threads() && busy_ == thread) {
      helpers_.emplace_back([this, thread] { work(thread); });
    }
  }

  void carry_out(const Unopened& job, unsigned thread) {
    const std::string relative = job.path.substr(root_size_, job.path.size() - root_size_ - 1);
    auto folder = workspace_.folder().open_folder(relative);
    auto listed =
        folder ? list_for_walk(std::move(*folder), job.path, job.rules, cancel_) : std::unexpected(folder.error());
    if (listed) {
      carry_out(Batch{std::make_shared<const ListedFolder>(std::move(*listed))}, thread);
    } else if (listed.error().code != Code::not_found) {
      const Lock lock(mutex_);
      report_.unreadable.push_back(relative);
    }
  }

  void carry_out(const Batch& batch, unsigned thread) {
    const ListedFolder& folder = *batch.folder;
    const std::size_t end = std::min(batch.first + batch_size, folder.entries.size());
    if (end < folder.entries.size()) add(Batch{batch.folder, end});
    std::string path = folder.path;
    for (std::size_t index = batch.first; index < end && !cancel_.stop_requested(); ++index) {
      const auto& [name, kind] = folder.entries[index];
      if (name == std::string_view(".git")) continue;
      const bool is_folder = kind == os::Listed::Kind::folder;
      path.resize(folder.path.size());
      path += name;
      const std::size_t relative_size = path.size() - root_size_;
      if (is_folder) path += '/';
      const WalkEntry entry{std::string_view(path).substr(root_size_, relative_size), name.c_str(), kind,
                            folder.folder.fd(), thread};
      auto inner = is_folder ? folder.rules.for_folder(path) : std::nullopt;
      if (is_folder ? !inner : folder.rules.hides_file(path)) {
        if (options_.on_ignored) options_.on_ignored(entry);
      } else if (visit_(entry) && inner) {
        add(Unopened{path, std::move(*inner)});
      }
    }
  }

  const Workspace& workspace_;
  const WalkOptions& options_;
  const WalkVisitor& visit_;
  const Cancel& cancel_;
  const std::size_t root_size_ = as_folder_path(workspace_.root()).size();

  Mutex mutex_;
  std::condition_variable changed_;
  std::vector<Job> jobs_ GUARDED_BY(mutex_);
  unsigned busy_ GUARDED_BY(mutex_) = 0;
  WalkReport report_ GUARDED_BY(mutex_);
  std::vector<std::jthread> helpers_;
};

Result<WalkReport> visit_alone(const Workspace& workspace, const std::string& path, const WalkVisitor& visit) {
  const os::Folder parent = TRY(workspace.folder().open_folder(Path(path).parent_path()));
  const std::string name = Path(path).filename();
  const os::EntryStamp stamp = TRY(os::stamp_entry(parent.fd(), name.c_str()));
  if (stamp.kind() == os::Listed::Kind::folder) return WalkReport{.unreadable = {path}};
  visit({path, name.c_str(), stamp.kind(), parent.fd(), 0});
  return WalkReport();
}

}  // namespace

unsigned walk_threads() {
  // More than this many contend in the kernel, and gain little.
  static const unsigned count = std::min(os::usable_processors(), 12U);
  return count;
}

void share_out(std::size_t count, const std::function<void(std::size_t place, unsigned thread)>& work) {
  std::atomic<std::size_t> next = 0;
  const auto take_turns = [&](unsigned thread) {
    for (std::size_t place = next++; place < count; place = next++) work(place, thread);
  };
  std::vector<std::jthread> helpers;
  for (unsigned thread = 1; thread < std::min<std::size_t>(walk_threads(), count / 32); ++thread)
    helpers.emplace_back(take_turns, thread);
  take_turns(0);
}

Result<WalkReport> walk(const Workspace& workspace, const WalkOptions& options, const WalkVisitor& visit,
                        const Cancel& cancel) {
  Result<WalkReport> report;
  if (auto folder = workspace.folder().open_folder(options.start)) {
    const IgnoreRules rules = IgnoreRules::above(workspace.root(), options.start, options.ignoring, cancel);
    ListedFolder start =
        TRY(list_for_walk(std::move(*folder), as_folder_path(workspace.root() / options.start), rules, cancel));
    report = Walk(workspace, options, visit, cancel).run(std::move(start));
  } else {
    report = visit_alone(workspace, options.start, visit);
  }
  if (cancel.stop_requested()) return cancelled();
  return report;
}

}  // namespace adze
