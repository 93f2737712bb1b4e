// A question in the live area. The thread that asked reads the answer once the dialog is over.
#pragma once

#include <deque>
#include <memory>

#include "hosts/terminal/input/editor.hpp"

namespace adze::terminal {

class Dialog {
 public:
  enum class Step : std::uint8_t { ignored, taken, answered };

  virtual ~Dialog() = default;

  // Goes into the scrollback when the dialog opens, so it may be of any length.
  virtual Lines introduce(Size /*size*/) { return {}; }
  // While it is not `ready`, keys go to the draft instead.
  virtual Frame draw(Size size, bool ready) const = 0;
  // Esc, when ignored, dismisses it.
  virtual Step handle(const Key& key) = 0;
  // One that opens unasked takes keys only after a silence, so that someone who is typing never answers it.
  virtual bool unasked() const { return true; }
};

// Picks from a list.
class Choice final : public Dialog {
 public:
  struct Spec {
    std::string question;
    std::vector<std::string> options;
    std::vector<std::string> remarks;  // beside the options; there may be none
    bool multiple = false;
    bool free_answer = false;
    bool unasked = false;
    std::size_t start = 0;
    bool searchable = false;            // typing narrows the list, so it has neither `multiple` nor `free_answer`
    std::vector<std::string> previews;  // below the list, for the option that is current; there may be none
  };
  explicit Choice(Spec spec) : spec_(std::move(spec)), at_(spec_.start), ticked_(spec_.options.size()) {}

  Lines introduce(Size size) override;
  Frame draw(Size size, bool ready) const override;
  Step handle(const Key& key) override;
  bool unasked() const override { return spec_.unasked; }

  std::size_t index() const { return at_; }
  // The chosen options, and then the free answer.
  std::vector<std::string> answers() const;

 private:
  bool writing() const { return at_ == spec_.options.size(); }
  std::size_t entries() const { return spec_.options.size() + (spec_.free_answer ? 1 : 0); }
  std::optional<std::size_t> next_starting_with(std::string_view letter) const;
  // The entries that the search leaves.
  std::vector<std::size_t> shown() const;
  Step search(const Key& key);
  Frame draw_entry(std::size_t index, int width, bool ready) const;

  Spec spec_;
  std::size_t at_;
  std::vector<bool> ticked_;
  Editor free_;
  bool in_scrollback_ = false;
};

// Asks for a line of text.
class TextEntry final : public Dialog {
 public:
  enum class Shown : std::uint8_t { as_typed, masked };
  TextEntry(std::string question, Shown shown) : question_(std::move(question)), shown_(shown) {}

  Frame draw(Size size, bool ready) const override;
  Step handle(const Key& key) override;
  bool unasked() const override { return false; }

  std::string text() const;

 private:
  std::string question_;
  Shown shown_;
  Editor editor_;
};

// The dialogs that wait for an answer, and the rule that keeps someone who is typing from answering one by accident.
class DialogQueue {
 public:
  static constexpr Millis silence{1000};

  // The one that is shown, or null.
  std::shared_ptr<Dialog> front() const { return dialogs_.empty() ? nullptr : dialogs_.front(); }
  void add(std::shared_ptr<Dialog> dialog) { dialogs_.push_back(std::move(dialog)); }
  void remove(const std::shared_ptr<Dialog>& dialog);
  // Gives the front one the first time that it is asked for. The silence is counted from then. Someone who
  // is `typing` has gone on to other things, and no longer awaits even a dialog that they asked for.
  std::shared_ptr<Dialog> open_next(Clock::time_point now, bool typing);

  // When the front one takes keys, unless one comes before.
  Deadline ready_at() const { return ready_at_; }
  // `ignored` leaves the key to the draft.
  Dialog::Step handle(const Key& key, Clock::time_point now);
  // Counts as a key that went to the draft.
  void note_typing(Clock::time_point now);

 private:
  std::deque<std::shared_ptr<Dialog>> dialogs_;
  Deadline ready_at_ = never;  // `never` until the front one is opened
  bool engaged_ = false;       // it has taken a key, or was asked for
};

}  // namespace adze::terminal
