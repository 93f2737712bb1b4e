#include "app/review/review.hpp"

#include <set>
#include "app/assemble.hpp"
#include "base/embedded.hpp"
#include "base/text.hpp"
#include "workspace/git.hpp"
#include "workspace/snapshot.hpp"
#include "workspace/text_file.hpp"

namespace adze::review {
namespace {

// Takes one reviewer's findings, and does not let it end without them.
class Report final : public Extension {
 public:
  Report(const FolderSet& folders, std::string commit) : folders_(folders), commit_(std::move(commit)) {}

  Result<ToolResult> take(const Json& given, const Cancel& cancel) {
    std::vector<Finding> taken;
    for (const Json& each : list_of(given)) {
      Finding finding{text_at(each, "path"), integer_at(each, "line"), text_at(each, "severity"),
                      text_at(each, "title"), text_at(each, "body")};
      const Result<> placed = check_place(finding, cancel);
      if (!placed)
        return fail(Code::invalid_arguments, "Nothing was taken; mend findings[{}] and send all again. {}",
                    taken.size(), placed.error().message);
      taken.push_back(std::move(finding));
    }
    std::ranges::copy_if(taken, std::back_inserter(findings),
                         [&](const Finding& each) { return std::ranges::count(findings, each) == 0; });
    is_made_ = true;
    return ToolResult{.text = "Taken. End with one short sentence."};
  }

  Result<Objection> before_stop(AgentContext& agent, const std::string& /*answer*/, const Cancel& /*cancel*/) override {
    if (is_made_) return std::nullopt;
    if (++reminders_ > 2)
      return fail(Code::failed, "The model did not report its findings, so the review has no result.");
    agent.must_call.emplace();
    return "Call report_findings now, with an empty list if you found nothing.";
  }

  std::vector<Finding> findings;

 private:
  Result<> check_place(Finding& finding, const Cancel& cancel) const {
    const ResolvedPath path = TRY(folders_.resolve(finding.path, Access::read));
    finding.path = path.name();
    const bool is_there =
        commit_.empty()
            ? os::exists(path.absolute())
            : run_git({folders_.main().root(), {"cat-file", "-e", commit_ + ":./" + finding.path}}, cancel).has_value();
    if (!is_there)
      return fail(Code::not_found,
                  "{} does not exist. If the change deletes it, keep the finding, and give a place that used it.",
                  path.shown());
    const std::string bytes =
        commit_.empty()
            ? TRY(take_snapshot(TRY(open_file(path)))).bytes
            : TRY(run_git({folders_.main().root(), {"cat-file", "blob", commit_ + ":./" + finding.path}}, cancel));
    const auto lines = std::max<std::int64_t>(std::ssize(split_lines(decode_text(bytes).text)), 1);
    if (finding.line > lines)
      return fail(Code::invalid_arguments, "{} has only {}.", path.shown(), counted(lines, "line"));
    return {};
  }

  const FolderSet& folders_;
  const std::string commit_;
  bool is_made_ = false;
  int reminders_ = 0;
};

Tool report_tool(const std::shared_ptr<Report>& report) {
  const std::vector<Param> fields = {{.name = "path", .required = true},
                                     {.name = "line", .type = Type::integer, .required = true, .min = 1},
                                     {.name = "severity", .required = true, .choices = severities},
                                     {.name = "title", .required = true},
                                     {.name = "body", .required = true}};
  return {.name = "report_findings",
          .summary = "report a review's findings",
          .description = "Report all that you found.",
          .params = {{.name = "findings", .type = Type::array, .required = true, .max = 100, .fields = fields}},
          .tier = Tier::read,
          .lane = Lane::changes,
          .deferred = false,
          .prepare = [report](const Json& arguments, CallContext&) -> Result<Prepared> {
            return Prepared{.effects = {.tier = Tier::read, .plan_safe = true},
                            .subject = counted(list_at(arguments, "findings").size(), "finding"),
                            .run = [report, arguments](CallContext& call) {
                              return report->take(at(arguments, "findings"), call.cancel());
                            }};
          }};
}

Profile reviewer() {
  const std::set<std::string> tools = {"read_file", "grep", "glob", "code", "read_tool_result", "report_findings"};
  return {.name = "reviewer",
          .answers_to = Profile::AnswersTo::parent,
          .prompt = prompt_text("app/prompts/reviewer.md"),
          .lists_tools = true,
          .has_tool = [tools](const Tool& tool) { return tools.contains(tool.name); },
          .forbids =
              [](std::string_view, const Effects& effects) {
                return effects.may_change_files() ? std::optional<std::string>("A review only reads.") : std::nullopt;
              }};
}

std::string request_for(const Order& order, std::span<const std::string> parts, std::size_t place) {
  std::string text = parts.size() > 1 ? fmt::format("Review part {} of {} of this change; others review the rest.",
                                                    place + 1, parts.size())
                                      : "Review this change.";
  if (!order.subject.commit.empty())
    text += " It is one commit, and the files that you can read may have changed since.";
  if (!order.focus.empty()) text += "\nThe user asks: " + order.focus;
  return text + "\n\n" + parts[place];
}

}  // namespace

Result<std::optional<std::vector<Finding>>> carry_out(const Order& order, Options options, Host& host,
                                                      const Cancel& cancel) {
  options.session = {.which = SessionChoice::Which::none};
  options.profile = reviewer();
  // The rules must be known for the diff, and no model is needed unless there is one.
  Options looking = options;
  looking.kind = SessionKind::tools;
  const std::unique_ptr<Runtime> first = TRY(assemble(std::move(looking), host, cancel));
  Changes changes = TRY(changes_of(first->workspace(), order.subject, cancel));
  if (!changes.left_out.empty())
    first->notify("These are not reviewed, since the model may not read them: " +
                  excerpt(join(changes.left_out, ", "), 1000));
  if (!changes.not_shown.empty())
    first->notify("These new files are only named to the reviewer, since they are over 4 MiB or cannot be read: " +
                  excerpt(join(changes.not_shown, ", "), 1000));
  if (changes.diff.empty()) return std::nullopt;
  first->hide_keys(changes.diff);

  options.quiet_start = true;
  if (!options.meter) options.meter = std::make_shared<Meter>();
  std::vector<std::string> parts;
  std::vector<Finding> findings;
  for (std::size_t place = 0; place == 0 || place < parts.size(); ++place) {
    const auto report = std::make_shared<Report>(first->folders(), changes.commit);
    Options own = options;
    own.own_tools = {report_tool(report)};
    own.extensions = {report};
    const std::unique_ptr<Runtime> runtime = TRY(assemble(std::move(own), host, cancel));
    options.model = runtime->model;
    // A byte for each token of the window is about a third of it, which leaves room to read.
    if (place == 0) parts = in_parts(changes.diff, std::clamp<std::int64_t>(options.model->window(), 2000, 200'000));
    if (parts.size() > 1) runtime->notify(fmt::format("Reviewing part {} of {}.", place + 1, parts.size()));
    const TurnResult turn =
        runtime->agent().run_turn(Message{.text = request_for(order, parts, place)}, order.limits, cancel);
    if (turn.status == Status::cancelled) return cancelled();
    if (turn.status == Status::error) return fail(Code::failed, "{}", turn.text);
    if (turn.status != Status::success)
      return fail(Code::limit, "The review was stopped unfinished by --{}.",
                  replace_all(name_of(turn.status), "_", "-"));
    std::ranges::move(report->findings, std::back_inserter(findings));
  }
  std::ranges::stable_sort(findings,
                           [](const Finding& one, const Finding& other) { return !other.reaches(one.severity); });
  return findings;
}

}  // namespace adze::review
