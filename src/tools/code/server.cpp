#include "tools/code/server.hpp"

#include "base/text.hpp"

namespace adze::code {
namespace {

constexpr int most_failures = 3;
constexpr Millis longest_check{60'000};

}  // namespace

std::optional<Error> Server::given_up() const {
  const Lock lock(mutex_);
  return given_up_;
}

// One that cannot even start, such as rustup's stand-in for a missing component, is not tried again.
Error Server::note_failure(const Error& error, bool has_run) {
  const std::string source = has_run || spec_.source.empty() ? "" : fmt::format(" (from {})", spec_.source);
  Error named{Code::unavailable, fmt::format("The language server {}{} failed. {}", spec_.name, source, error.message)};
  if (has_run && ++failures_ < most_failures) return named;
  notify_(fmt::format("The language server {}{} stays off for this session. {}", spec_.name, source,
                      excerpt(error.message, 300)));
  const Lock lock(mutex_);
  return *(given_up_ = named);
}

Result<Server::Turn> Server::connect(const Cancel& cancel) {
  Turnstile::Pass pass = TRY(turns_.enter(cancel));
  if (connection_ && !connection_->closed()) return Turn{std::move(pass), connection_};
  if (connection_) note_failure(*std::exchange(connection_, nullptr)->closed(), true);
  if (const auto why = given_up()) return std::unexpected(*why);
  const auto command = launch_(cancel);
  auto started =
      command ? Connection::start(spec_, *command, root_, folders_, cancel) : std::unexpected(command.error());
  if (cancel.stop_requested()) return cancelled();
  if (!started) return std::unexpected(note_failure(started.error(), false));
  connection_ = std::move(*started);
  return Turn{std::move(pass), connection_};
}

Result<Server::Turn> Server::take_turn(const Cancel& cancel) {
  Lock lock(mutex_);
  ++questions_;
  making_way_.request_stop();
  lock.unlock();
  auto turn = connect(cancel);
  lock.lock();
  --questions_;
  changed_.notify_all();
  return turn;
}

void Server::wake() {
  if (!thread_.joinable()) thread_ = std::jthread([this](const Cancel& leaving) { work(leaving); });
  changed_.notify_all();
}

void Server::open_soon(const std::string& name) {
  const Lock lock(mutex_);
  if (std::ranges::count(to_open_, name) == 0) to_open_.push_back(name);
  wake();
}

Server::Answer Server::new_errors_since(Connection::Texts before) {
  const Lock lock(mutex_);
  // The errors of an earlier change that has no answer yet are told with these.
  before_.merge(before);
  if (asked_) asked_->set_value(std::nullopt);
  overtaking_.request_stop();
  wake();
  return asked_.emplace().get_future();
}

void Server::work(const Cancel& leaving) {
  Lock lock(mutex_);
  const auto has_work = [&]() REQUIRES(mutex_) { return questions_ == 0 && (asked_ || !to_open_.empty()); };
  while (changed_.wait(lock, leaving, has_work) && !leaving.stop_requested()) {
    const Connection::Texts before = before_;
    const std::vector<std::string> also_open = std::exchange(to_open_, {});
    std::stop_source overtaken = overtaking_ = std::stop_source();
    std::stop_source in_the_way = making_way_ = std::stop_source();
    const std::stop_callback link(leaving, [&] {
      overtaken.request_stop();
      in_the_way.request_stop();
    });
    lock.unlock();
    auto errors = compare(before, also_open, leaving, overtaken.get_token(), in_the_way.get_token());
    lock.lock();
    if (overtaken.stop_requested() || !asked_ || (!errors && in_the_way.stop_requested())) continue;
    std::exchange(asked_, std::nullopt)->set_value(errors ? std::optional(std::move(*errors)) : std::nullopt);
    before_.clear();
    baseline_.clear();
  }
  if (asked_) asked_->set_value(std::nullopt);
}

Result<ErrorsByFile> Server::compare(const Connection::Texts& before, std::span<const std::string> also_open,
                                     const Cancel& leaving, const Cancel& overtaken, const Cancel& in_the_way) {
  Turn turn = TRY(connect(leaving));
  const std::shared_ptr<Connection>& server = turn.connection;
  const Deadline deadline = after(longest_check);
  // A server that only pushes says nothing of a file that it finds no reason to check again.
  const auto errors_of = [&](const std::string& name, const Cancel& cancel) {
    return server->errors_of(name, before.contains(name) || server->answers_pulls() ? deadline : Clock::now(), cancel);
  };
  const auto show = [&](Connection::Texts texts) {
    for (const std::string& name : also_open) texts.try_emplace(name, source_of(folders_.locate(name)));
    server->catch_up(texts, leaving);
  };
  const auto is_unknown = [&](const auto& file) { return !baseline_.contains(file.first); };
  if (before.empty() || std::ranges::any_of(before, is_unknown)) {
    show(before);
    for (const auto& [name, text] : before) {
      if (!text) baseline_.try_emplace(name, FileErrors());
    }
    for (const std::string& name : before.empty() ? std::vector<std::string>() : server->open_files()) {
      if (baseline_.contains(name)) continue;
      auto errors = errors_of(name, in_the_way);
      if (!errors && errors.error().code == Code::cancelled) return cancelled();
      if (!errors && errors.error().code == Code::timeout && before.contains(name)) server->give_up(errors.error());
      baseline_[name] = errors ? std::optional(std::move(*errors)) : std::nullopt;
    }
  }

  Connection::Texts now;
  for (const auto& [name, text] : before) now[name] = source_of(folders_.locate(name));
  if (!now.empty()) show(now);
  turn.pass.reset();
  ErrorsByFile fresh;
  for (const auto& [name, earlier] : baseline_) {
    auto errors = earlier ? errors_of(name, overtaken) : fail(Code::timeout, "Its earlier errors are not known.");
    // A file that is too large for the server is not clean.
    if (!errors && before.contains(name) && (now.at(name) || os::exists(folders_.locate(name).absolute())))
      return std::unexpected(errors.error());
    if (!errors) continue;
    errors->problems = new_problems(*earlier, *errors);
    if (!errors->problems.empty()) fresh[name] = std::move(*errors);
  }
  return fresh;
}

}  // namespace adze::code
