#include "workspace/walk/feed.hpp"

namespace adze {

Feed::Feed(Path root, os::Folder folder, Limits limits)
    : limits_(limits), list_(std::move(root), std::move(folder), std::bind_front(&Feed::tell_readers, this)) {}

void Feed::tell_readers(const std::string& path, const ListedItem* before, bool is_gone) {
  for (const auto& reader : readers_) {
    const auto unread = reader.lock();
    if (!unread) continue;
    const auto place = unread->try_emplace(path, before != nullptr ? std::optional(*before) : std::nullopt).first;
    // A file that came and went is no news, and must not pile up for a reader that is idle.
    if (is_gone && !place->second) unread->erase(place);
  }
}

Result<> Feed::read(Bookmark& bookmark, const Visitor& visit, const Cancel& cancel) {
  const Turnstile::Pass pass = TRY(turnstile_.enter(cancel));
  std::erase_if(readers_, [](const auto& reader) { return reader.expired(); });
  reads_ = std::min(reads_ + 1, 3);
  if (!list_.is_watching() && (expects_many_ || (reads_ == 3 && list_.size() >= limits_.least_watched))) {
    list_.start_watching(limits_.most_watches.value_or(os::FolderWatcher::fair_share()));
    may_check_ = list_.is_watching();
  }
  TRY(list_.refresh(cancel));
  if (!bookmark.unread_) {
    readers_.push_back(bookmark.unread_ = std::make_shared<Unread>());
    if (visit) list_.for_each([&](const std::string& path, const ListedItem& item) { visit({path, nullptr, &item}); });
    return {};
  }
  for (const auto& [path, before] : std::exchange(*bookmark.unread_, {})) {
    if (visit) visit({path, before ? &*before : nullptr, list_.find(path)});
  }
  return {};
}

Result<> Feed::read_all(const Visitor& visit, const Cancel& cancel) {
  Bookmark fresh;
  return read(fresh, visit, cancel);
}

void Feed::check_soon() {
  if (!may_check_.exchange(false)) return;
  const Lock lock(mutex_);
  checker_ = std::jthread([this](const Cancel& leaving) {
    if (const auto pass = turnstile_.enter(leaving)) {
      list_.distrust();
      (void)list_.refresh(leaving);  // it fails only when adze ends
    }
    may_check_ = true;
  });
}

}  // namespace adze
