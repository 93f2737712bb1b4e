#include "app/review/findings.hpp"

#include "base/text.hpp"
#include "os/http.hpp"
#include "workspace/names.hpp"
#include "workspace/paths.hpp"

namespace adze::review {

std::string as_text(std::span<const Finding> findings) {
  std::string text;
  for (const Finding& each : findings)
    text += fmt::format("{}:{}: {}: {}\n  {}\n\n", escaped_name(each.path), each.line, each.severity,
                        excerpt(each.title, 300), replace_all(trim(each.body), "\n", "\n  "));
  return text + (findings.empty() ? "No findings." : counted(findings.size(), "finding") + '.');
}

Json as_json(std::span<const Finding> findings) {
  Json rows = Json::array();
  for (const Finding& each : findings)
    rows.push_back({{"id", std::to_string(rows.size() + 1)},
                    {"path", escaped_name(each.path)},
                    {"line", each.line},
                    {"severity", each.severity},
                    {"title", each.title},
                    {"body", each.body}});
  return rows;
}

Json as_sarif(std::span<const Finding> findings, const Path& workspace) {
  const Path root = project_root(workspace);
  Json results = Json::array();
  for (const Finding& each : findings) {
    const std::string uri =
        os::percent_encode((workspace / each.path).lexically_normal().lexically_relative(root).native(), "/");
    const Json place = {{"artifactLocation", {{"uri", uri}}}, {"region", {{"startLine", each.line}}}};
    results.push_back({{"ruleId", "review"},
                       {"level", each.reaches("high")     ? "error"
                                 : each.reaches("medium") ? "warning"
                                                          : "note"},
                       {"message", {{"text", each.title + "\n\n" + each.body}}},
                       {"locations", Json::array({{{"physicalLocation", place}}})}});
  }
  const Json rule = {{"id", "review"}, {"shortDescription", {{"text", "A fault that a model found in a change"}}}};
  const Json driver = {{"name", "adze"}, {"version", ADZE_VERSION}, {"rules", Json::array({rule})}};
  return {{"version", "2.1.0"}, {"runs", Json::array({{{"tool", {{"driver", driver}}}, {"results", results}}})}};
}

}  // namespace adze::review
