#include "hosts/terminal/tasks.hpp"

#include "app/mentions.hpp"
#include "base/text.hpp"
#include "hosts/terminal/mentions.hpp"
#include "hosts/terminal/slash/slash.hpp"

namespace adze::terminal {
namespace {

constexpr int most_unattended_turns = 10;

}  // namespace

Tasks::Tasks(Conversation& conversation, Bridge& bridge, View& view)
    : conversation_(conversation), bridge_(bridge), view_(view) {
  run("Starting", [this](const Cancel& cancel) { return conversation_.start(cancel); });
}

void Tasks::run(std::string label, std::function<Result<>(const Cancel&)> work) {
  label_ = std::move(label);
  started_ = Clock::now();
  thread_ = std::jthread([this, work = std::move(work)](const Cancel& cancel) {
    Result<> outcome;
    try {
      outcome = work(cancel);
    } catch (const std::exception& error) {
      outcome = fail(Code::failed, "An internal error stopped this: {}", error.what());
    }
    conversation_.look_around();
    bridge_.post(mail::TaskEnded{std::move(outcome)});
  });
}

std::optional<View::Busy> Tasks::busy() const {
  if (!thread_.joinable()) return std::nullopt;
  return View::Busy{thread_.get_stop_token().stop_requested() ? "Stopping" : std::string_view(label_), started_};
}

void Tasks::submit(std::string text, Send send) {
  unattended_turns_ = 0;
  const auto runtime = conversation_.runtime();
  const std::optional<SlashLine> slash = parse_slash(text, runtime.get()).value_or(std::nullopt);
  using enum SlashCommand::When;
  const auto when = slash ? slash->command.when : between_turns;
  if (send == Send::now && (when == even_at_start || (when == any_time && runtime))) return begin(text);
  // What is typed after `/clear` is meant for the new session.
  const auto leaves = [&](const std::string& waiting) {
    const auto line = parse_slash(waiting, runtime.get()).value_or(std::nullopt);
    return line && std::ranges::count(split("clear fork resume sessions", ' '), line->command.name) > 0;
  };
  if (send == Send::afterwards || std::ranges::any_of(queued_, leaves) || !in_turn_ || slash || text.starts_with('!'))
    return queued_.push_back(std::move(text));
  const auto tell = [this](event::Notice notice) { bridge_.on_event({"", std::move(notice)}); };
  runtime->agent().context().inbox->post(with_attachments(
      text, runtime->folders(), Seen(*runtime->agent().context().transcript), Mentioner::person, tell));
  steering_.push_back(std::move(text));
}

std::optional<std::string> Tasks::withdraw(const std::optional<std::string>& text) {
  for (std::deque<std::string>* waiting : {&queued_, &steering_}) {
    const auto found = std::find_if(waiting->rbegin(), waiting->rend(),
                                    [&](const std::string& each) { return text.value_or(each) == each; });
    if (found == waiting->rend() ||
        (waiting == &steering_ && !conversation_.runtime()->agent().context().inbox->withdraw(*found)))
      continue;
    std::string taken = std::move(*found);
    waiting->erase(std::next(found).base());
    return taken;
  }
  return std::nullopt;
}

void Tasks::begin(const std::string& text) {
  view_.add_prompt(text);
  // Held, since a quick command may run while a slow one opens another session.
  const auto runtime = conversation_.runtime();
  const auto parsed = parse_slash(text, runtime.get());
  if (!parsed) return bridge_.warn(parsed.error().message);
  if (const std::optional<SlashLine>& slash = *parsed) {
    const auto work = [this, line = *slash](const Cancel& cancel) {
      SlashCall call(conversation_, bridge_, line, cancel);
      return line.command.run(call);
    };
    if (slash->command.when == SlashCommand::When::between_turns) return run("Working", work);
    if (const Result<> done = work({}); !done) bridge_.warn(done.error().message);
  } else if (text.starts_with('!')) {
    run("Running", [this, text](const Cancel& cancel) {
      return conversation_.run_command(std::string(trim(text.substr(1))), cancel);
    });
  } else {
    begin_turn(text);
  }
}

void Tasks::begin_turn(const std::optional<std::string>& typed) {
  in_turn_ = true;
  run("", [this, typed](const Cancel& cancel) { return conversation_.turn(typed, cancel); });
}

void Tasks::advance() {
  const auto runtime = conversation_.runtime();
  if (!runtime || thread_.joinable()) return;
  if (follow_up_) {
    begin_turn(std::exchange(follow_up_, {}));
  } else if (!queued_.empty()) {
    const std::string text = std::move(queued_.front());
    queued_.pop_front();
    begin(text);
    // A quick command leaves the way free for the next, once its output is shown.
    if (!thread_.joinable()) bridge_.post(mail::Nudge{});
  } else if (runtime->agent().context().inbox->wants_step() && unattended_turns_ <= most_unattended_turns) {
    if (unattended_turns_++ < most_unattended_turns) return begin_turn(std::nullopt);
    bridge_.warn(fmt::format("The model was woken {} times in a row. Further notices wait for your next message.",
                             most_unattended_turns));
  }
}

void Tasks::note_delivery() {
  if (!steering_.empty()) steering_.pop_front();
}

std::vector<std::string> Tasks::finish(bool succeeded) {
  thread_.join();
  const bool was_turn = std::exchange(in_turn_, false);
  if (succeeded) return {};
  follow_up_.reset();
  if (was_turn) quieten_inbox();
  std::vector<std::string> unsent;
  std::ranges::move(std::exchange(steering_, {}), std::back_inserter(unsent));
  std::ranges::move(std::exchange(queued_, {}), std::back_inserter(unsent));
  return unsent;
}

// A turn that was stopped must not start again by itself.
void Tasks::quieten_inbox() const {
  const auto inbox = conversation_.runtime()->agent().context().inbox;
  for (Message& message : inbox->take()) {
    if (message.role != Role::user) inbox->post(std::move(message), Inbox::Urgency::quiet);
  }
}

}  // namespace adze::terminal
