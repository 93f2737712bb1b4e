#include "session/file_log.hpp"

#include "base/bytes.hpp"
#include "base/text.hpp"
#include "base/time.hpp"
#include "session/blobs.hpp"
#include "session/log_format.hpp"

namespace adze {
namespace {

class FileLog final : public SessionLog {
 public:
  // An empty path makes a scratch log.
  FileLog(Path path, os::Fd fd, std::string header, Warn warn)
      : path_(std::move(path)),
        id_(path_.empty() ? new_session_id() : path_.stem().native()),
        fd_(std::move(fd)),
        header_(std::move(header)),
        warn_(std::move(warn)),
        blobs_(path_.empty() ? scratch_blobs() : blobs_in(folder_beside(path_))) {}

  const std::string& id() const override { return id_; }

  Result<> append(std::string_view entry) override {
    unwritten_ += std::exchange(header_, {});
    std::string id = random_hex(log_format::id_digits);
    unwritten_ += log_format::entry_line(id, head_, entry);
    head_ = std::move(id);
    return flush();
  }

  std::string latest_id() const override { return head_; }
  Result<> flush() override { return explained(write_out()); }

  Result<> sync() override {
    TRY(flush());
    if (path_.empty() || !std::exchange(unsynced_, false)) return {};
    return explained(os::sync(fd_.get()));
  }

  Result<> replay(const OnEntry& on_entry, std::string_view holding) override {
    const auto source = [this](const auto& on_piece) { return read_pieces(on_piece); };
    const log_format::Scan scan = TRY(log_format::scan(source, holding, on_entry));
    head_ = scan.head;
    // It is in no file: it tells the reader that what was replayed is not all that was written.
    if (scan.damaged > 0 && holding.empty()) on_entry({{"type", "damage"}, {"places", scan.damaged}});
    if (const Warn warn = std::exchange(warn_, nullptr); warn && scan.damaged > 0) {
      warn(fmt::format("The log of session {} is damaged in {}. Every whole entry was loaded.", id_,
                       counted(scan.damaged, "place")));
    }
    return {};
  }

  Result<> rewind_to_before(std::string_view entry_id) override {
    std::string before(log_format::root_id);
    bool found = false;
    TRY(replay(
        [&](const Json& entry) {
          found = found || text_at(entry, "id") == entry_id;
          if (!found && entry.contains("parent") && text_at(entry, "id").size() == log_format::id_digits) {
            before = text_at(entry, "id");
          }
        },
        ""));
    if (!found) return fail(Code::not_found, "This session has no entry {}.", entry_id);
    head_ = before;
    return {};
  }

  Result<> put_blob(const std::string& name, std::string_view bytes) override { return blobs_->put(name, bytes); }
  Result<std::string> get_blob(const std::string& name) override { return blobs_->get(name); }

 private:
  Result<> write_out() {
    if (unwritten_.empty()) return {};
    if (!fd_) {
      fd_ = TRY(path_.empty() ? os::open_scratch_file() : os::open_to_append(path_));
      os::try_lock(fd_.get());
    }
    unsynced_ = true;
    // After a short write, as on a full disk, the rest of the line follows later.
    while (!unwritten_.empty()) unwritten_.erase(0, TRY(os::write_some(fd_.get(), unwritten_)));
    unwritten_.shrink_to_fit();
    return {};
  }

  Result<> read_pieces(const std::function<Result<>(std::string_view)>& on_piece) const {
    std::string buffer(fd_ ? std::size_t{256} << 10 : 0, '\0');
    for (std::uint64_t offset = 0; fd_;) {
      const std::size_t count = TRY(os::read_at(fd_.get(), buffer, offset));
      if (count == 0) break;
      TRY(on_piece({buffer.data(), count}));
      offset += count;
    }
    return on_piece(unwritten_);
  }

  Result<> explained(const Result<>& result) const {
    if (result) return {};
    return fail(Code::unavailable, "The session log {}{}cannot be written ({}).", path_.native(),
                path_.empty() ? "" : " ", result.error().message);
  }

  Path path_;
  std::string id_;
  os::Fd fd_;
  std::string header_;  // what must precede the next entry
  Warn warn_;
  std::unique_ptr<Blobs> blobs_;
  std::string head_{log_format::root_id};
  std::string unwritten_;
  bool unsynced_ = false;
};

}  // namespace

std::string log_header(const std::string& id, const Path& workspace, Json more) {
  more.update({{"type", "session"},
               {"version", log_format::version},
               {"id", id},
               {"workspace", workspace.native()},
               {"created", unix_time()}});
  return dump(more) + '\n';
}

std::unique_ptr<SessionLog> new_log(Path path, std::string header) {
  return std::make_unique<FileLog>(std::move(path), os::Fd(), std::move(header), nullptr);
}

std::unique_ptr<SessionLog> existing_log(Path path, os::Fd fd, Warn warn) {
  // A line that a kill cut short must not swallow the next entry.
  char last = '\n';
  if (const std::uint64_t size = os::size_of(fd.get()).value_or(0); size > 0) {
    (void)os::read_at(fd.get(), {&last, 1}, size - 1);
  }
  return std::make_unique<FileLog>(std::move(path), std::move(fd), last == '\n' ? "" : "\n", std::move(warn));
}

std::unique_ptr<SessionLog> scratch_log() { return std::make_unique<FileLog>(Path(), os::Fd(), "", nullptr); }

std::string new_session_id() { return random_hex(16); }

Path folder_beside(const Path& log) { return log.parent_path() / log.stem(); }

}  // namespace adze
