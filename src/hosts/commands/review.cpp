#include "hosts/commands/review.hpp"

#include "app/review/review.hpp"
#include "base/text.hpp"
#include "hosts/commands/table.hpp"
#include "hosts/commands/unattended_host.hpp"
#include "hosts/headless/headless.hpp"

namespace adze {
namespace {

// A review takes a while, so it shows what the reviewer looks at.
class ReviewHost final : public UnattendedHost {
 public:
  ReviewHost(const Invocation& invocation, Console& console) : UnattendedHost(invocation, console), console_(console) {}

  void on_event(const Event& event) override {
    UnattendedHost::on_event(event);
    if (const auto* done = std::get_if<event::CallFinished>(&event.body))
      console_.tell(excerpt(fmt::format("{} {}", done->call.name, done->subject), 160));
  }

 private:
  Console& console_;
};

Result<int> run_review(const Invocation& invocation, Console& console) {
  const std::string least = ascii_lower(invocation.value("fail-on"));
  if (invocation.has("fail-on") && std::ranges::count(review::severities, least) == 0)
    return fail(Code::invalid_arguments, "--fail-on takes low, medium or high.");
  const auto findings = review_and_print(invocation, console);
  if (!findings && findings.error().code == Code::limit)
    return console.tell("adze: " + findings.error().message), exit_code::limit;
  const bool fails =
      std::ranges::any_of(TRY(findings), [&](const review::Finding& each) { return each.reaches(least); });
  return fails ? exit_code::findings : exit_code::done;
}

}  // namespace

Result<std::vector<review::Finding>> review_and_print(const Invocation& invocation, Console& console,
                                                      const std::function<void(const review::Finding&)>& draw) {
  for (const char* flag : {"base", "commit", "sarif"}) {
    if (invocation.has(flag) && invocation.value(flag).empty())
      return fail(Code::invalid_arguments, "--{} needs a value.", flag);
  }
  if (invocation.has("base") && invocation.has("commit")) return usage_error(review_command());
  review::Order order{{invocation.value("base"), invocation.value("commit")},
                      join(invocation.words, " "),
                      TRY(limits_from(invocation))};
  order.limits.steps = order.limits.steps.value_or(100);
  ReviewHost host(invocation, console);
  Options options = invocation.options;
  options.confirm = [&](std::string_view question) { return invocation.has("yes") || console.confirm(question); };
  const auto found = TRY(review::carry_out(order, std::move(options), host, console.cancel()));
  std::vector<review::Finding> findings = found.value_or(std::vector<review::Finding>());

  constexpr std::string_view nothing = "There is no change to review.";
  if (invocation.has("json") && !found) console.tell(nothing);
  if (invocation.has("json")) {
    TRY(console.print_json(review::as_json(findings)));
  } else if (draw && !findings.empty()) {
    std::ranges::for_each(findings, draw);
    TRY(console.print(counted(findings.size(), "finding") + '.'));
  } else {
    TRY(console.print(found ? review::as_text(findings) : std::string(nothing)));
  }
  if (invocation.has("sarif"))
    TRY(os::replace_file(std::filesystem::absolute(invocation.value("sarif")),
                         dump(review::as_sarif(findings, TRY(workspace_of(invocation))), 2) + '\n'));
  return findings;
}

Subcommand review_command() {
  return {"review",
          "[--base REF | --commit REF] [FOCUS]",
          "Have a model look for faults in the uncommitted changes, a branch or a commit",
          run_review,
          {{"base", "REF", "Review this branch since it left that one"},
           {"commit", "REF", "Review that commit"},
           {"sarif", "FILE", "Also write the findings as SARIF"},
           {"fail-on", "SEVERITY", "Exit with 5 on a finding of at least low, medium or high"}}};
}

}  // namespace adze
