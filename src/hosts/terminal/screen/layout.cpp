#include "hosts/terminal/screen/layout.hpp"

#include "base/text.hpp"
#include "hosts/terminal/screen/call_lines.hpp"
#include "hosts/terminal/text/wrap.hpp"

namespace adze::terminal {
namespace {

// Work that ends sooner shows no spinner, so quick commands and the start do not flash.
constexpr Millis spinner_delay{100};

Lines waiting_rows(const Scene& scene) {
  Lines rows;
  const auto add = [&](const std::deque<std::string>& texts, std::string_view label) {
    for (const std::string& text : texts) rows.push_back(Line(label, style::faint).add(excerpt(text, 300)));
  };
  add(scene.steering, "↳ next step: ");
  add(scene.queued, "↳ afterwards: ");
  keep_last(rows, 3);
  return rows;
}

Frame input_frame(const Scene& scene, Size size) {
  if (scene.dialog == nullptr) {
    const bool steers = scene.busy && scene.busy->label.empty();
    return scene.composer.draw({size.columns, std::max(size.rows / 2, 1)},
                               steers ? fmt::format("{} steers · {} queues", scene.keymap.label(Action::send),
                                                    scene.keymap.label(Action::queue))
                                      : "");
  }
  Frame draft = scene.composer.empty() ? Frame() : scene.composer.draw({size.columns, 2}, "");
  if (scene.dialog_ready) draft.cursor.reset();
  Frame frame = scene.dialog->draw({size.columns, size.rows - draft.height()}, scene.dialog_ready);
  frame.add(std::move(draft));
  return frame;
}

}  // namespace

Style mode_style(Mode mode) {
  switch (mode) {
    case Mode::plan: return style::accent;
    case Mode::orchestrate: return {Colour::magenta};
    case Mode::automatic: return style::good;
    case Mode::yolo: return style::bad;
    default: return style::faint;
  }
}

Line status_line(const Standing& standing, int width) {
  Line line("  ");
  if (standing.mode == Mode::yolo) {
    line.add(" YOLO ", {.colour = Colour::red, .bold = true, .inverse = true});
  } else {
    line.add(name_of(standing.mode), mode_style(standing.mode));
  }
  const auto add = [&](const std::string& text, Style style = style::faint) {
    const Line part = Line(" · ", style::faint).add(text, style);
    if (line.width() + part.width() <= width) line.add(part);
  };
  if (!standing.model.empty()) add(excerpt(standing.model, std::max(width / 2, 12)));
  if (standing.jobs > 0) add(counted(standing.jobs, "job"), style::accent);
  if (standing.context_used > 0 && standing.context_window > 0) {
    const std::int64_t percent = (standing.context_used * 100 + standing.context_window - 1) / standing.context_window;
    add(fmt::format("{}% context", percent), percent >= 70 ? style::caution : style::faint);
  }
  if (!standing.place.empty()) add(excerpt(standing.place, std::max(width / 3, 12)));
  const Usage& usage = standing.usage;
  if (usage.cost_usd > 0) add(fmt::format("${:.{}f}", *usage.cost_usd, *usage.cost_usd < 0.1 ? 3 : 2));
  if (usage.input_tokens + usage.output_tokens > 0)
    add(token_text(usage.input_tokens + usage.output_tokens) + " tokens");
  return line;
}

Frame lay_out(const Scene& scene, Size size, Clock::time_point now) {
  const Style border = scene.dialog != nullptr             ? style::caution
                       : scene.standing.mode == Mode::yolo ? style::bad
                                                           : style::faint;
  const Lines rules(size.rows >= 12 ? 1 : 0, Line(rule(size.columns), border));
  Frame lower{rules};
  lower.add(input_frame(scene, {size.columns, size.rows - 1 - 2 * lower.height()}));
  lower.add({rules});
  Lines foot = scene.dialog != nullptr
                   ? Lines()
                   : scene.composer.draw_menu({size.columns, std::min(8, size.rows - lower.height())});
  if (foot.empty() && !scene.hint.empty()) foot.push_back(Line("  ").add(scene.hint, style::caution));
  if (foot.empty()) {
    const std::string_view vim = scene.composer.vim_mode();
    Line status = vim.empty() ? Line() : Line("  ").add(vim, style::strong);
    foot.push_back(
        scene.standing.model.empty() ? Line() : status.add(status_line(scene.standing, size.columns - status.width())));
    if (!scene.standing.own_line.empty() && size.rows >= 12)
      foot.push_back(Line("  ").add(scene.standing.own_line, style::faint));
  }
  lower.add({std::move(foot)});

  const bool spins =
      scene.busy && scene.dialog == nullptr && (scene.busy->label.empty() || now >= scene.busy->since + spinner_delay);
  // One row is kept free, for the last finished line.
  const int room = size.rows - 1 - lower.height();
  // A window that gets narrower wraps the live rows, and what it then pushes off its top is in the scrollback for good.
  // So streaming text takes no more rows than would still fit at half the width.
  const int text_rows = std::max(size.rows / 2 - 5, 2);
  Frame frame{
      scene.view.live(spins ? scene.busy : std::nullopt, scene.keymap.label(Action::interrupt), now, text_rows)};
  extend(frame.rows, waiting_rows(scene));
  keep_last(frame.rows, room);
  frame.add(std::move(lower));
  return frame;
}

Frame lay_out_plain(const Scene& scene) {
  constexpr Size endless{1'000'000, 1000};
  Frame frame;
  if (const Standing& now = scene.standing; !now.model.empty()) {
    frame.rows.emplace_back(fmt::format("Model {}, in {} mode.", now.model, name_of(now.mode)));
  }
  if (!scene.hint.empty()) frame.rows.emplace_back(scene.hint);
  if (scene.busy && scene.busy->label.empty())
    frame.rows.emplace_back(fmt::format("Working. {} interrupts.", scene.keymap.label(Action::interrupt)));
  frame.add(scene.dialog != nullptr ? scene.dialog->draw(endless, true) : scene.composer.draw(endless, ""));
  // Of a menu, the one entry that Tab would take.
  if (scene.dialog == nullptr) extend(frame.rows, scene.composer.draw_menu({endless.columns, 1}));
  return frame;
}

}  // namespace adze::terminal
