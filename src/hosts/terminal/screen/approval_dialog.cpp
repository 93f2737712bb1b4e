#include "hosts/terminal/screen/approval_dialog.hpp"

#include "base/text.hpp"
#include "hosts/terminal/screen/call_lines.hpp"
#include "hosts/terminal/text/diff_lines.hpp"
#include "hosts/terminal/text/wrap.hpp"

namespace adze::terminal {
namespace {

constexpr Style asking_style{.colour = style::caution.colour, .bold = true};

Lines preview_lines(const ApprovalRequest& request, int width) {
  if (Lines plan = request.effects.guarded ? plan_lines(request.preview, width) : Lines(); plan.size() > 1) return plan;
  if (!request.effects.command && looks_like_diff(request.preview)) {
    return show_diff(request.preview, FileNames::always).lines;
  }
  // No highlighting here: a lexer that took part of a command for a comment would make it look harmless.
  Lines lines;
  for (const std::string_view text : split(request.preview, '\n')) lines.emplace_back(text, style::accent);
  return lines;
}

// The other rules name their tool or command.
std::string_view meaning_of(std::string_view rule) {
  if (rule == "observe") return "`observe` covers each command that only looks.";
  return rule == "edit" ? "`edit` covers each change to a file that is not risky." : "";
}

}  // namespace

Line ApprovalDialog::heading() const {
  Line line("? ", asking_style);
  line.add(fmt::format("Allow {}", request_.call.name), style::strong);
  if (!request_.agent.empty()) line.add(" for ", style::strong).add(request_.agent, asking_style);
  return line.add("?", style::strong);
}

Lines ApprovalDialog::introduce(Size size) {
  Lines lines = preview_lines(request_, size.columns);
  if (lines.size() == 1 && lines[0].without_tabs().width() + 2 <= size.columns) {
    preview_ = {Line("  ").add(lines[0])};
    return {};
  }
  // Its start may have scrolled out of sight, or be set apart by blank lines.
  if (request_.effects.command) {
    const std::string extent = lines.size() > 1 ? fmt::format(", in {} lines", lines.size()) : "";
    preview_ = prose(fmt::format("The command is above{}.", extent), style::accent, Line("  "));
  }
  return lines;
}

Line ApprovalDialog::key_hints(bool ready, int width) const {
  Line line;
  const bool brief = width < 56;
  const auto add = [&](std::string_view letter, std::string_view meaning) {
    line.add(line.empty() || brief ? "  " : "   ").add(letter, ready ? asking_style : style::faint);
    line.add(" ").add(meaning, ready ? Style() : style::faint);
  };
  add("y", "once");
  if (!request_.decision.rules.empty()) {
    add("a", brief ? "session" : "this session");
    add("A", brief ? "always" : "always here");
  }
  add("n", brief ? "no" : "refuse");
  return line.hang(2);
}

Frame ApprovalDialog::draw(Size size, bool ready) const {
  Lines lines = {heading()};
  if (preview_.empty()) lines[0] = clip(lines[0].add(" ").add(request_.subject), size.columns);
  extend(lines, preview_);
  if (!editor_) {
    const bool risky = request_.effects.danger >= Danger::risky;
    extend(lines, prose(request_.decision.reason, risky ? style::bad : style::faint, Line("  ")));
    lines.push_back(key_hints(ready, size.columns));
    return {wrap(lines, size.columns)};
  }
  const char* label = approval_.answer == Approval::Answer::no ? "Refuse. Add words for the model, if you like:"
                      : approval_.scope == GrantScope::session ? "Allow for this session:"
                                                               : "Always allow in this workspace:";
  extend(lines, prose(label, {}, Line("  ")));
  Frame frame{wrap(lines, size.columns)};
  frame.add(editor_->draw(Line("❯ ", asking_style), {size.columns, 6}));
  if (approval_.answer == Approval::Answer::yes) {
    const std::string rules = editor_->whole_text();
    for (const std::string_view rule : split_lines(rules))
      extend(frame.rows, wrap(prose(meaning_of(rule), style::faint, Line("  ")), size.columns));
  }
  frame.rows.emplace_back("  Enter confirms · Esc goes back", style::faint);
  return frame;
}

Dialog::Step ApprovalDialog::choose(std::string_view letter) {
  if (letter == "y" || letter == "Y") {
    approval_ = {.answer = Approval::Answer::yes};
    return Step::answered;
  }
  if (letter == "n" || letter == "N") {
    approval_ = {.answer = Approval::Answer::no};
    editor_.emplace();
  } else if ((letter == "a" || letter == "A") && !request_.decision.rules.empty()) {
    approval_ = {.answer = Approval::Answer::yes, .scope = letter == "a" ? GrantScope::session : GrantScope::workspace};
    editor_.emplace().set_text(join(request_.decision.rules, "\n"));
  } else {
    return Step::ignored;
  }
  return Step::taken;
}

Dialog::Step ApprovalDialog::handle(const Key& key) {
  if (!editor_) return key.kind == Key::Kind::typed ? choose(key.text) : Step::ignored;
  if (key.is("escape")) {
    editor_.reset();
    return Step::taken;
  }
  if (!key.is("enter")) return editor_->handle(key) ? Step::taken : Step::ignored;
  const std::string text = editor_->whole_text();
  if (approval_.answer == Approval::Answer::no) {
    approval_.words = trim(text);
    return Step::answered;
  }
  for (const std::string_view rule : split_lines(text)) {
    if (!trim(rule).empty()) approval_.rules.emplace_back(trim(rule));
  }
  return Step::answered;
}

}  // namespace adze::terminal
