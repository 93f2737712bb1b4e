#include "hosts/protocols/open_calls.hpp"

namespace adze {

OpenCalls::~OpenCalls() {
  ender_ = {};
  if (in_turn_) agent_.end_turn();
}

OpenCalls::Ticket OpenCalls::enter(Lane lane) {
  const Lock lock(mutex_);
  if (!ender_.joinable()) ender_ = std::jthread([this](const Cancel& leaving) { end_turns(leaving); });
  return {&open_.emplace(++entered_, lane).first->first, [this](const std::uint64_t* number) {
            const Lock leaving(mutex_);
            open_.erase(open_.find(*number));
            changed_.notify_all();
          }};
}

bool OpenCalls::must_wait(std::uint64_t number) const {
  const auto own = open_.find(number);
  return own->second != Lane::free && std::any_of(open_.begin(), own, [&](const auto& earlier) {
           return earlier.second == Lane::changes || (earlier.second == Lane::reads && own->second == Lane::changes);
         });
}

Result<> OpenCalls::admit(const Ticket& ticket, const Cancel& cancel) {
  {
    Lock lock(mutex_);
    if (!changed_.wait(lock, cancel, [&]() REQUIRES(mutex_) { return !must_wait(*ticket); })) return cancelled();
  }
  const Lock lock(turn_mutex_);
  if (!in_turn_) TRY(agent_.begin_turn(nullptr, session_));
  in_turn_ = true;
  return {};
}

void OpenCalls::end_turns(const Cancel& leaving) {
  Lock lock(mutex_);
  while (changed_.wait(lock, leaving, [this]() REQUIRES(mutex_) { return in_turn_ && open_.empty(); })) {
    const auto went_on = [this, before = entered_]() REQUIRES(mutex_) { return entered_ != before; };
    if (changed_.wait_for(lock, leaving, pause_, went_on)) continue;
    if (leaving.stop_requested()) return;
    lock.unlock();
    const Lock turn(turn_mutex_);
    lock.lock();
    if (went_on()) continue;
    lock.unlock();
    agent_.end_turn();
    in_turn_ = false;
    lock.lock();
  }
}

}  // namespace adze
