// An S3 store cannot change several objects in one step. So nothing that is live is touched until all the bytes are in
// the store and each object that will change has a spare copy; then copies within the store put them in place.
#include <algorithm>
#include <atomic>

#include "base/bytes.hpp"
#include "base/text.hpp"
#include "os/signals.hpp"
#include "tools/deploy/bucket.hpp"
#include "tools/deploy/transfer.hpp"

namespace adze::deploy {
namespace {

struct Keys {
  explicit Keys(const std::string& name) : live(name + '/'), own(fmt::format(".adze/{}/", name)) {}

  std::string live;
  std::string own;  // the mark, and the spare copies of a deploy under way
  // Says that what is under `live` was published by adze, on whichever machine.
  std::string mark = own + "published";
};

// One file that is new, or differs.
struct Change {
  const BundledFile* file = nullptr;
  std::string live;
  std::string spare;  // the start of its two spare keys
  bool replaces = false;
  bool touched = false;  // a request that may have changed `live` was sent

  // A first index waits too, so that no visitor sees a page before its assets.
  bool staged() const { return replaces || file->name == index_page; }
};

class S3Backend final : public Backend {
 public:
  S3Backend(Destination destination, Bucket bucket)
      : destination_(std::move(destination)), bucket_(std::move(bucket)) {}

  Result<Published> publish(const std::string& name, const Bundle& bundle, const Progress& progress,
                            const Cancel& cancel) override {
    const Keys keys(name);
    Bucket::Listing old = TRY(bucket_.list(keys.live, cancel));
    const bool first = !TRY(bucket_.list(keys.own, cancel)).contains(keys.mark);
    if (first && !old.empty()) return foreign(keys);
    std::vector<Change> changes = TRY(plan(keys, bundle, old, cancel));
    if (first) TRY(bucket_.put(keys.mark, {bundle.content.get()}, "text/plain", cancel));

    auto done = upload(changes, bundle, progress, cancel);
    if (done) done = put_in_place(changes, cancel);
    if (!done) return std::unexpected(restore(keys, changes, first, done.error()));

    Published published{expected_url(destination_, name, bundle.entry())};
    for (const BundledFile& file : bundle.files) old.erase(keys.live + file.name);
    const CancelScope tidying({}, after(time_to_restore));
    if (!remove_all(old, tidying.token()) || !clear_spares(keys, false, tidying.token())) {
      published.warning = "Some old files could not be deleted, and are still public. The next deploy deletes them.";
    } else if (destination_.base_url.empty() && is_refused(published.url, cancel)) {
      published.warning =
          "The store refuses visitors at that URL. Allow anyone to read the bucket, or set "
          "deploy.base_url to the address that serves it.";
    }
    return published;
  }

  Result<> remove(const std::string& name, const Cancel& cancel) override {
    const Keys keys(name);
    const Bucket::Listing live = TRY(bucket_.list(keys.live, cancel));
    if (!live.empty() && !TRY(bucket_.list(keys.own, cancel)).contains(keys.mark)) return foreign(keys);
    TRY(remove_all(live, cancel));
    return clear_spares(keys, true, cancel);
  }

 private:
  std::unexpected<Error> foreign(const Keys& keys) const {
    return fail(Code::exists, "{}/{} holds objects that adze did not publish, so it leaves them alone.",
                destination_.place, keys.live);
  }

  // Where an ETag is no MD5, as under some kinds of encryption, each file counts as changed.
  static Result<std::vector<Change>> plan(const Keys& keys, const Bundle& bundle, const Bucket::Listing& old,
                                          const Cancel& cancel) {
    const std::string spares = keys.own + random_hex(16);
    std::vector<Change> changes;
    for (const BundledFile& file : bundle.files) {
      const auto there = old.find(keys.live + file.name);
      if (there != old.end() && there->second == TRY(digest_of(bundle.span_of(file), Hash::md5, cancel))) continue;
      changes.push_back(
          {&file, keys.live + file.name, fmt::format("{}-{}", spares, changes.size()), there != old.end()});
    }
    std::ranges::partition(changes, [](const Change& change) { return change.file->name != index_page; });
    return changes;
  }

  Result<> upload(std::vector<Change>& changes, const Bundle& bundle, const Progress& progress,
                  const Cancel& cancel) const {
    std::atomic<std::size_t> sent = 0;
    return for_each_index(changes.size(), [&](std::size_t index) -> Result<> {
      Change& change = changes[index];
      change.touched = !change.staged();
      TRY(bucket_.put(change.staged() ? change.spare + ".new" : change.live, bundle.span_of(*change.file),
                      bundle.content_type_of(*change.file), cancel));
      if (change.replaces) TRY(bucket_.copy(change.live, change.spare + ".old", cancel));
      progress(fmt::format("Uploaded {} of {}", ++sent, counted(changes.size(), "file")));
      return {};
    });
  }

  // The last change, which is the index if that changes, comes after all the others.
  Result<> put_in_place(std::vector<Change>& changes, const Cancel& cancel) const {
    if (changes.empty()) return {};
    const auto place = [&](std::size_t index) -> Result<> {
      Change& change = changes[index];
      if (!change.staged()) return {};
      change.touched = true;
      return bucket_.copy(change.spare + ".new", change.live, cancel);
    };
    TRY(for_each_index(changes.size() - 1, place));
    return place(changes.size() - 1);
  }

  // Gives the failure, with what could not be put back. It runs after an interruption too.
  Error restore(const Keys& keys, const std::vector<Change>& changes, bool first, Error failure) const {
    const os::Repair repair;
    const CancelScope scope({}, after(time_to_restore));
    std::atomic<std::size_t> left = 0;
    (void)for_each_index(changes.size(), [&](std::size_t index) {
      const Change& change = changes[index];
      if (!change.touched) return Result<>();
      const auto back = change.replaces ? bucket_.copy(change.spare + ".old", change.live, scope.token())
                                        : bucket_.remove(change.live, scope.token());
      if (!back) ++left;
      return Result<>();
    });
    if (left == 0) {
      (void)clear_spares(keys, first, scope.token());  // else the next deploy does
    } else {
      failure.message += fmt::format(
          "\nUndoing it failed too, so the new version of {} may be public. "
          "The next deploy of this name sets that right.",
          counted(left, "file"));
    }
    return failure;
  }

  Result<> remove_all(const Bucket::Listing& listing, const Cancel& cancel) const {
    const std::vector<std::pair<std::string, std::string>> objects(listing.begin(), listing.end());
    return for_each_index(objects.size(),
                          [&](std::size_t index) { return bucket_.remove(objects[index].first, cancel); });
  }

  Result<> clear_spares(const Keys& keys, bool with_mark, const Cancel& cancel) const {
    Bucket::Listing own = TRY(bucket_.list(keys.own, cancel));
    if (!with_mark) own.erase(keys.mark);
    return remove_all(own, cancel);
  }

  Destination destination_;
  Bucket bucket_;
};

}  // namespace

Result<std::unique_ptr<Backend>> s3_backend(const Destination& destination) {
  return std::make_unique<S3Backend>(destination, TRY(Bucket::open(destination)));
}

}  // namespace adze::deploy
