#include "hosts/terminal/interface.hpp"

#include "base/text.hpp"
#include "core/attachments.hpp"
#include "hosts/terminal/input/pasted_images.hpp"
#include "hosts/terminal/mentions.hpp"
#include "hosts/terminal/screen/approval_dialog.hpp"
#include "hosts/terminal/screen/call_lines.hpp"
#include "hosts/terminal/slash/slash.hpp"
#include "tools/exec/process/process_table.hpp"

namespace adze::terminal {
namespace {

constexpr Millis hint_time{2000};
constexpr Millis double_press{700};
constexpr Millis long_turn{10'000};
constexpr Millis spinner_step{100};

}  // namespace

Interface::Interface(Conversation& conversation, Bridge& bridge, PromptHistory history)
    : conversation_(conversation),
      bridge_(bridge),
      composer_(std::move(history), [this](std::string_view word) { return suggest(word); }),
      tasks_(conversation, bridge, view_) {}

void Interface::press(const std::vector<Key>& keys, Clock::time_point now) {
  // Several letters at once are text, even where the first of them would approve.
  const bool text = std::ranges::count(keys, Key::Kind::typed, &Key::kind) > 1 && contains("yYaA", keys.front().text);
  if (text && std::dynamic_pointer_cast<ApprovalDialog>(dialogs_.front())) dialogs_.note_typing(now);
  for (Key key : keys) {
    if (key.kind == Key::Kind::named) key.actions = keymap_.of(key.text);
    key.kind == Key::Kind::focus ? (void)(focused_ = key.text == "in") : press(key, now);
  }
}

void Interface::press(const Key& key, Clock::time_point now) {
  if (key.kind == Key::Kind::too_long) {
    return bridge_.warn(fmt::format("A paste may hold {} at most. Put it in a file.", byte_size(max_paste_bytes)));
  }
  if (key.does(Action::suspend)) {
    requests_.suspend = true;
    return;
  }
  if (!key.does(Action::cancel)) hint_ = {};
  const Dialog::Step step = dialogs_.handle(key, now);
  const bool dismisses = step == Dialog::Step::ignored && (key.is("escape") || key.is("ctrl-c"));
  if (result_picker_ && dialogs_.front() == result_picker_ && (step == Dialog::Step::answered || dismisses)) {
    if (!dismisses) show_result(pickable_[result_picker_->index()]);
    pickable_.clear();
    return dialogs_.remove(std::exchange(result_picker_, nullptr));
  }
  if (step == Dialog::Step::answered) close_dialog(true);
  if (step != Dialog::Step::ignored) return;
  if (dismisses && dialogs_.front() && key.is("escape")) return stop(false);
  last_draft_key_ = now;
  if (composer_.empty() && act_on_empty_draft(key, now)) return;
  if (!composer_.handle(key) && key.kind == Key::Kind::named) act_on(key, now);
}

bool Interface::act_on_empty_draft(const Key& key, Clock::time_point now) {
  if (key.does(Action::quit)) return requests_.quit = true;
  if (key.does(Action::background) && tasks_.in_turn()) {
    const auto processes = conversation_.runtime()->processes;
    if (!processes || !processes->take_over_commands()) show_hint("The model is running no command", now);
    return true;
  }
  const auto waiting = key.does(Action::up) ? tasks_.withdraw(std::nullopt) : std::nullopt;
  if (waiting) composer_.set_text(*waiting);
  return waiting.has_value();
}

void Interface::act_on(const Key& key, Clock::time_point now) {
  using enum Action;
  if (key.does(send)) {
    submit(Tasks::Send::now);
  } else if (key.does(queue) && tasks_.busy()) {
    submit(Tasks::Send::afterwards);
  } else if (key.does(interrupt)) {
    const bool is_idle = !tasks_.busy() && composer_.empty();
    const bool is_second = now < std::exchange(last_idle_escape_, is_idle ? now : Clock::time_point()) + double_press;
    if (tasks_.busy() && composer_.empty()) composer_.set_text("");  // Vim's keys are ready for new text again
    is_idle&& is_second ? tasks_.submit("/rewind", Tasks::Send::now) : stop(false);
  } else if (key.does(cancel)) {
    const std::string leaving_hint = fmt::format("Press {} again to leave", keymap_.label(cancel));
    requests_.quit = hint_ == leaving_hint && now < hint_until_;
    if (!tasks_.busy() && !dialogs_.front()) composer_.take();
    stop(true);
    show_hint(leaving_hint, now);
  } else if (key.does(Action::next_mode)) {
    this->next_mode();
  } else if (key.does(edit_externally)) {
    requests_.edit = true;
  } else if (key.does(Action::show_result)) {
    view_.folded().empty() ? show_hint("No result is folded", now) : pick_result();
  } else if (key.does(Action::paste_image)) {
    this->paste_image();
  } else if (key.does(show_reasoning)) {
    view_.show_reasoning(!view_.shows_reasoning());
    show_hint(view_.shows_reasoning() ? "Reasoning is shown" : "Reasoning is hidden", now);
  }
}

void Interface::pick_result() {
  if (view_.folded().size() == 1 || dialogs_.front()) return show_result(view_.folded().front());
  // A copy, since the turn may go on meanwhile.
  pickable_.assign(view_.folded().begin(), view_.folded().end());
  Choice::Spec spec{.question = "Show which result?", .searchable = true};
  for (const auto& [agent, call] : pickable_) {
    spec.options.push_back(
        excerpt(fmt::format("{}{}{} {}", agent, agent.empty() ? "" : " › ", call.call.name, call.subject), 200));
    spec.remarks.push_back(counted(
        std::ranges::count(trim(call.result->diff.empty() ? call.result->text : call.result->diff), '\n') + 1, "line"));
  }
  dialogs_.add(result_picker_ = std::make_shared<Choice>(std::move(spec)));
}

void Interface::show_result(const View::Folded& folded) {
  view_.end_block();
  view_.add_output(whole_result(
      folded.call, folded.agent.empty() ? conversation_.whole_text(folded.call) : folded.call.result->text));
}

void Interface::paste_image() {
  clipboard_reader_ = std::jthread([this](const Cancel& cancel) {
    auto file = image_from_clipboard(cancel);
    if (!cancel.stop_requested())
      file ? bridge_.post(mail::PastedImage{std::move(*file)}) : bridge_.warn(file.error().message);
  });
}

void Interface::apply_settings(const Settings& settings) {
  view_.show_reasoning(settings.flag("terminal.reasoning"));
  view_.wrap_words(settings.flag("terminal.wrap_words"));
  if (settings.flag("terminal.vim")) composer_.use_vim();
  auto keymap = Keymap::with(settings.get("terminal.keys"));
  keymap ? (void)(keymap_ = std::move(*keymap)) : bridge_.warn(keymap.error().message + " The usual keys hold.");
  view_.set_unfold_key(keymap_.label(Action::show_result));
}

void Interface::call_attention(std::string_view news) {
  const auto runtime = conversation_.runtime();
  if (!focused_ && runtime && runtime->settings.flag("terminal.notify"))
    requests_.notification = fmt::format("{} {}", conversation_.label(), news);
}

std::string Interface::title() const {
  const char* state = dialogs_.front() && dialogs_.front()->unasked() ? "waiting"
                      : tasks_.in_turn()                              ? "working"
                                                                      : "ready";
  return fmt::format("{} · {} · adze", conversation_.label(), state);
}

void Interface::submit(Tasks::Send send) {
  const std::string text = composer_.text();
  if (trim(text).empty() || trim(text) == "!") return;
  // The draft stays, to be mended.
  const auto runtime = conversation_.runtime();
  if (const auto slash = parse_slash(text, runtime.get()); runtime && !slash)
    return bridge_.warn(slash.error().message);
  // A copy takes the place of the message that still waits.
  if (const auto origin = composer_.origin(); origin) tasks_.withdraw(origin);
  tasks_.submit(composer_.take(), send);
}

void Interface::stop(bool whatever_runs) {
  // A command's dialog is only dismissed, and the command decides what that means.
  if (whatever_runs || tasks_.in_turn() || !dialogs_.front()) tasks_.interrupt();
  if (dialogs_.front()) close_dialog(false);
}

void Interface::next_mode() {
  constexpr std::array order = {Mode::normal, Mode::plan, Mode::orchestrate, Mode::automatic};
  const auto runtime = conversation_.runtime();
  if (!runtime) return;
  const auto next = static_cast<std::size_t>(std::ranges::find(order, runtime->gate->mode()) - order.begin()) + 1;
  runtime->gate->set_mode(order[next < order.size() ? next : 0]);
  status_command_.refresh();
}

void Interface::close_dialog(bool answered) {
  const std::shared_ptr<Dialog> dialog = dialogs_.front();
  dialogs_.remove(dialog);
  bridge_.close(*dialog, answered);
}

void Interface::show_hint(std::string_view hint, Clock::time_point now) {
  hint_ = hint;
  hint_until_ = now + hint_time;
}

std::vector<Suggestion> Interface::suggest(std::string_view word) {
  if (word.starts_with('/')) return suggest_commands(word, conversation_.runtime().get());
  if (auto runtime = conversation_.runtime(); runtime && !std::exchange(files_are_fresh_, true)) {
    file_lister_ = std::jthread([this, runtime = std::move(runtime)](const Cancel& cancel) {
      bridge_.post(mail::Files{mentionable_files(runtime->folders(), cancel)});
    });
  }
  return suggest_paths(files_, word.substr(1));
}

void Interface::update(Size size, Clock::time_point now) {
  view_.set_width(size.columns);
  composer_.set_width(size.columns);
  auto arrived = bridge_.take();
  // The settings come first, since the mail may hold the end of a resumed session.
  if (const auto runtime = conversation_.runtime(); runtime && !std::exchange(configured_, true))
    apply_settings(runtime->settings);
  for (Mail& mail : arrived) receive(mail, now);
  if (!requests_.quit) tasks_.advance();
  const std::shared_ptr<Dialog> opened = dialogs_.open_next(
      now, dialogs_.front() != result_picker_ && !composer_.empty() && now < last_draft_key_ + DialogQueue::silence);
  if (!opened) return;
  requests_.bell = requests_.bell || (opened->unasked() && started_);
  if (opened->unasked()) call_attention("waits for your answer");
  if (Lines lines = opened->introduce(size); !lines.empty()) {
    view_.end_block();
    view_.add_output(std::move(lines));
  }
  if (const auto approval = std::dynamic_pointer_cast<ApprovalDialog>(opened)) {
    view_.mark_previewed(approval->request().agent, approval->request().call.id);
  }
}

void Interface::receive(Mail& mail, Clock::time_point now) {
  std::visit(Overloaded{
                 [&](Event& event) { receive_event(event, now); },
                 [&](mail::Output& output) { view_.add_output(std::move(output.lines)); },
                 [&](mail::Progress& progress) { tasks_.set_label(std::move(progress.line)); },
                 [&](mail::Opened& opened) { dialogs_.add(std::move(opened.dialog)); },
                 [&](mail::Withdrawn& withdrawn) { dialogs_.remove(withdrawn.dialog); },
                 [&](mail::Draft& draft) { put_in_draft({std::move(draft.text)}); },
                 [&](mail::Prompt& prompt) { tasks_.follow_with(std::move(prompt.text)); },
                 [&](mail::Copy& copy) { requests_.copy = std::move(copy.text); },
                 [&](mail::Files& files) {
                   files_ = std::move(files.paths);
                   composer_.refresh_menu();
                 },
                 [&](mail::PastedImage& image) { composer_.attach_image(image.file); },
                 [&](mail::StatusLine& line) { status_command_.take(std::move(line.text)); },
                 [&](mail::TaskEnded& ended) { end_task(ended.outcome, now); },
                 [&](mail::Nudge&) {},
                 [&](mail::Quit&) { requests_.quit = true; },
             },
             mail);
}

void Interface::receive_event(Event& event, Clock::time_point now) {
  if (event.agent.empty()) {
    if (const auto* report = std::get_if<event::UsageReport>(&event.body))
      conversation_.note_context(report->context_used);
    if (auto* delivered = std::get_if<event::Delivered>(&event.body);
        delivered != nullptr && delivered->role == Role::user) {
      delivered->text.resize(typed_part(delivered->text).size());
      tasks_.note_delivery();
    }
  }
  view_.apply(event, now);
}

void Interface::end_task(const Result<>& outcome, Clock::time_point now) {
  const bool was_turn = tasks_.in_turn();
  const bool interrupted = !outcome && outcome.error().code == Code::cancelled;
  if (was_turn && !interrupted && now - tasks_.busy()->since >= long_turn) requests_.bell = true;
  put_in_draft(tasks_.finish(outcome.has_value()));
  view_.end_reply();
  files_are_fresh_ = false;
  status_command_.refresh();
  if (was_turn && !interrupted && tasks_.queued().empty()) call_attention(outcome ? "is done" : "has failed");
  if (!std::exchange(started_, true)) {
    if (outcome) return;
    requests_.quit = true;
    requests_.failure = outcome.error();
  } else if (interrupted) {
    view_.add_output({Line(was_turn ? "Interrupted." : "Cancelled.", was_turn ? style::caution : style::faint)});
  } else if (!outcome) {
    view_.add_output(prose(outcome.error().message, style::bad, Line("✗ ", style::bad)));
  }
}

void Interface::put_in_draft(std::vector<std::string> texts) {
  // Joined to other text, a command would take that for its arguments.
  const auto stands_alone = [&](const std::string& text) {
    if (!text.starts_with('/') && !text.starts_with('!')) return false;
    composer_.keep_in_history(text);
    bridge_.warn(fmt::format("This was not run, and Up brings it back: {}", excerpt(text, 200)));
    return true;
  };
  if (texts.size() > 1 || !composer_.empty()) std::erase_if(texts, stands_alone);
  if (texts.empty()) return;
  if (!composer_.empty()) texts.push_back(composer_.text());
  composer_.set_text(join(texts, "\n"));
}

Scene Interface::scene(Clock::time_point now) const {
  Standing standing = conversation_.standing();
  standing.own_line = status_command_.line();
  return {.view = view_,
          .composer = composer_,
          .dialog = dialogs_.front().get(),
          .dialog_ready = now >= dialogs_.ready_at(),
          .busy = tasks_.busy(),
          .steering = tasks_.steering(),
          .queued = tasks_.queued(),
          .standing = std::move(standing),
          .hint = now < hint_until_ ? std::string_view(hint_) : "",
          .keymap = keymap_};
}

Deadline Interface::next_change(Clock::time_point now) const {
  Deadline next = never;
  const auto consider = [&](Deadline time) { next = time > now ? std::min(next, time) : next; };
  // A question may stay open all night, and nothing moves meanwhile.
  if (!dialogs_.front() && (tasks_.busy() || view_.animated()))
    consider(now + spinner_step - now.time_since_epoch() % spinner_step);
  if (!hint_.empty()) consider(hint_until_);
  consider(dialogs_.ready_at());
  return next;
}

}  // namespace adze::terminal
