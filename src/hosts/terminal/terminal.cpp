// The one place that reads from and writes to the terminal.
#include "hosts/terminal/terminal.hpp"

#include "base/bytes.hpp"
#include "base/text.hpp"
#include "hosts/headless/headless.hpp"
#include "hosts/headless/prompt.hpp"
#include "hosts/terminal/attention.hpp"
#include "hosts/terminal/interface.hpp"
#include "hosts/terminal/screen/renderer.hpp"
#include "os/console.hpp"
#include "os/environment.hpp"
#include "os/terminal.hpp"

namespace adze::terminal {
namespace {

// Mail waits this long after a frame, so that a fast stream is drawn in few. Keys never wait.
constexpr Millis frame_interval{16};

enum class Look : std::uint8_t { full, plain, dumb };

os::RawTerminal::Sequences sequences_for(Look look) {
  if (look == Look::dumb) return {};
  if (look == Look::plain) return {"\x1b[?2004h", "\x1b[?2004l"};
  // The old title is kept. Then bracketed paste, reports of the focus, and both protocols that tell Shift-Enter from
  // Enter. On leaving, also what a frame may have left on.
  return {"\x1b[22;2t\x1b[?2004h\x1b[?1004h\x1b[>5u\x1b[>4;1m",
          "\x1b[23;2t\x1b[?1004l\x1b[>4m\x1b[<u\x1b[?2004l\x1b[0m\x1b[?7h\x1b[?25h\x1b[?2026l"};
}

std::unique_ptr<Renderer> renderer_for(Look look) {
  if (look != Look::full) return plain_renderer();
  const std::string term = os::variable("TERM").value_or("");
  const bool cuts_rows = term == "linux" || (term.starts_with("xterm") && os::variable("XTERM_VERSION"));
  return inline_renderer({.colours = !os::variable("NO_COLOR"), .reflows = !cuts_rows});
}

Lines banner(const Path& workspace) {
  std::string folder = workspace.native();
  const std::string home = os::home_folder().native();
  if (folder == home || folder.starts_with(home + '/')) folder.replace(0, home.size(), "~");
  Line title("adze", style::strong);
  title.add(" " ADZE_VERSION, style::faint).add("  " + folder).hang();
  return {title, Line("/ for commands · @ for files · ! for the shell · Shift-Tab for modes", style::faint).hang()};
}

// Lets the person change a text in $VISUAL or $EDITOR, which gets the terminal meanwhile.
Result<std::string> edit_externally(const std::string& text) {
  const std::string editor = os::variable("VISUAL").value_or(os::variable("EDITOR").value_or("vi"));
  const Path file = os::cache_folder() / fmt::format("prompt-{}.md", random_hex(8));
  TRY(os::replace_file(file, text, os::Durable::no));
  // The variable may hold arguments, as it may for git.
  const auto code = os::RawTerminal::run_in_foreground({"/bin/sh", "-c", editor + " \"$1\"", "sh", file.native()});
  const auto bytes = os::read_regular_file(file, max_paste_bytes);
  std::error_code ignored;
  if (bytes) std::filesystem::remove(file, ignored);
  if (!code || !bytes) return std::unexpected(code ? bytes.error() : code.error());
  if (*code != 0)
    return fail(Code::failed, "`{}` exited with {}, so the draft is as it was. $EDITOR names the editor.", editor,
                *code);
  std::string edited = to_utf8(plain_text(*bytes));
  edited.erase(edited.find_last_not_of('\n') + 1);
  return edited;
}

class Loop {
 public:
  Loop(Conversation& conversation, Bridge& bridge, PromptHistory history, Look look)
      : conversation_(conversation),
        bridge_(bridge),
        look_(look),
        renderer_(renderer_for(look)),
        interface_(conversation, bridge, std::move(history)) {}

  Interface& interface() { return interface_; }

  Result<int> run() {
    while (!end_) {
      const Clock::time_point now = Clock::now();
      const auto [columns, rows] = os::RawTerminal::extent();
      size_ = {columns, rows};
      interface_.update(size_, now);
      serve(interface_.take_requests());
      if (end_) break;
      const Scene scene = interface_.scene(now);
      if (look_ == Look::full && title_ != interface_.title()) write(title_sequence(title_ = interface_.title()));
      show(look_ == Look::full ? lay_out(scene, size_, now) : lay_out_plain(scene));
      wait(now + frame_interval, look_ == Look::full ? interface_.next_change(now) : never);
    }
    interface_.view().end_reply();
    show({});
    return *end_;
  }

 private:
  void write(std::string_view bytes) {
    if (!os::write_all(os::standard_output, bytes) && !end_) end_ = exit_code::failed;
  }

  void show(Frame frame) { write(renderer_->draw(interface_.view().take_finished(), std::move(frame), size_)); }

  void serve(const Requests& requests) {
    if (requests.quit) end_ = requests.failure ? std::unexpected(*requests.failure) : Result<int>(exit_code::done);
    if (requests.bell && conversation_.runtime()->settings.flag("terminal.bell")) write("\a");
    if (requests.notification && look_ == Look::full) write(notification_sequence(*requests.notification));
    if (requests.copy && look_ == Look::dumb) bridge_.warn("This terminal has no clipboard.");
    if (requests.copy && look_ != Look::dumb) {
      write("\x1b]52;c;" + to_base64(*requests.copy) + "\a");
      bridge_.tell("The last reply went to the terminal's clipboard.");
    }
    if (requests.suspend) suspend();
    if (requests.edit) {
      title_.clear();
      show({});
      const auto text = edit_externally(interface_.composer().text());
      text ? interface_.composer().set_text(*text) : bridge_.warn(text.error().message);
      bridge_.post(mail::Nudge{});  // the size may have changed meanwhile
    }
  }

  void suspend() {
    show({});
    title_.clear();
    os::RawTerminal::suspend();
    bridge_.post(mail::Nudge{});
  }

  // Returns when there is something to draw.
  void wait(Deadline next_frame, Deadline next_change) {
    std::array<os::Watch, 3> watches = {{{os::standard_input}, {os::RawTerminal::signal_fd()}, {bridge_.fd()}}};
    const Deadline deadline = std::min(next_change, keys_due_);
    if (os::wait_for(std::span(watches).first(2), std::min(next_frame, deadline), {}) == os::Woke::timeout) {
      os::wait_for(watches, deadline, {});
    }
    if (watches[1].ready) {
      const auto signals = os::RawTerminal::take_signals();
      if (signals.end) end_ = 128 + *signals.end;
      if (signals.suspend) suspend();
    }
    if (watches[0].ready) {
      read_keys();
    } else if (Clock::now() >= keys_due_) {
      keys_due_ = never;
      interface_.press(decoder_.give_up(), Clock::now());
    }
  }

  void read_keys() {
    std::array<char, 4096> bytes{};
    const std::size_t size = os::read_some(os::standard_input, bytes).value_or(0);
    if (size == 0 && !end_) end_ = exit_code::failed;  // the terminal is gone
    interface_.press(decoder_.feed({bytes.data(), size}), Clock::now());
    keys_due_ = decoder_.timeout() ? after(*decoder_.timeout()) : never;
  }

  Conversation& conversation_;
  Bridge& bridge_;
  Look look_;
  std::unique_ptr<Renderer> renderer_;
  Size size_;
  std::string title_;
  KeyDecoder decoder_;
  Deadline keys_due_ = never;
  std::optional<Result<int>> end_;
  Interface interface_;
};

}  // namespace
}  // namespace adze::terminal

namespace adze {

Result<int> run_terminal(const Invocation& invocation) {
  using namespace terminal;
  if (!os::is_terminal(os::standard_input) || !os::is_terminal(os::standard_output)) {
    return fail(Code::invalid_arguments,
                "The interface needs a terminal on stdin and stdout. In a script or a pipe, use `adze -p PROMPT`.");
  }
  for (const char* flag : {"json", "output-schema", "stdin"}) {
    if (invocation.has(flag)) return fail(Code::invalid_arguments, "--{} goes with -p PROMPT.", flag);
  }
  const Path workspace = TRY(workspace_of(invocation));
  const bool recorded = invocation.options.session.which != SessionChoice::Which::none;
  const Look look = os::variable("TERM") == "dumb" ? Look::dumb : invocation.has("plain") ? Look::plain : Look::full;
  Bridge bridge;
  const Limits limits = TRY(limits_from(invocation));
  Conversation conversation(invocation, limits, TRY(attach_images(invocation)), bridge);
  Result<int> code;
  {
    std::optional<os::RawTerminal> terminal(sequences_for(look));
    Loop loop(conversation, bridge, PromptHistory(recorded ? PromptHistory::file_for(workspace) : Path()), look);
    loop.interface().view().add_output(banner(workspace));
    loop.interface().view().end_block();
    const std::string prompt = to_utf8(join(invocation.words, " "));
    if (!trim(prompt).empty()) loop.interface().tasks().submit(prompt, Tasks::Send::afterwards);
    code = loop.run();
    // Before the wait for what still runs, so that Ctrl-C can end that.
    terminal.reset();
  }
  if (const auto runtime = conversation.runtime(); runtime && os::exists(runtime->session_path)) {
    (void)os::print_line("\nTo go on: adze --resume " + runtime->agent().context().transcript->session_id());
  }
  return code;
}

}  // namespace adze
