// A session as a trajectory for Harbor.

#include "base/time.hpp"
#include "core/entry.hpp"
#include "session/export.hpp"

namespace adze {
namespace {

Json atif_call(const ToolCall& call) {
  const Json arguments = parse_json(call.arguments).value_or(Json());
  return {{"tool_call_id", call.id},
          {"function_name", call.name},
          {"arguments", arguments.is_object() ? arguments : Json{{"malformed", call.arguments}}}};
}

Json atif_metrics(const Usage& usage, const std::string& prefix) {
  Json metrics = {{prefix + "prompt_tokens", usage.input_tokens},
                  {prefix + "completion_tokens", usage.output_tokens},
                  {prefix + "cached_tokens", usage.cached_tokens}};
  if (usage.cost_usd) metrics[prefix + "cost_usd"] = *usage.cost_usd;
  return metrics;
}

class Trajectory {
 public:
  void take(const Json& entry, SessionLog& log) {
    const std::string& type = text_at(entry, "type");
    if (entry.contains("usage")) total_ += usage_from(entry);
    if (type == "model") agent_["model_name"] = at(entry, "model");
    if (type == "prefix") add_step(entry, "system", text_at(entry, "system"));
    if (type == "history") add_step(entry, "system", "The history was rewritten: " + text_at(entry, "reason"));
    if (type == "call")
      add_calls(add_step(entry, "agent", ""),
                {{text_at(entry, "call_id"), text_at(entry, "name"), text_at(entry, "arguments")}});
    const auto message = message_from(entry, log);
    if (!message) return;
    if (message->role == Role::tool) {
      const auto caller = callers_.extract(message->call_id);
      if (caller)
        steps_[caller.mapped()]["observation"]["results"].push_back(
            {{"source_call_id", message->call_id}, {"content", message->text}});
    } else if (message->role == Role::assistant) {
      Json& step = add_step(entry, "agent", message->text);
      step.update({{"model_name", at(agent_, "model_name")}, {"metrics", atif_metrics(usage_from(entry), "")}});
      if (!message->reasoning.empty()) step["reasoning_content"] = message->reasoning;
      add_calls(step, message->calls);
    } else {
      add_step(entry, message->role == Role::user ? "user" : "system", message->text);
    }
  }

  Json finish(const std::string& id) && {
    Json totals = atif_metrics(total_, "total_");
    totals["total_steps"] = steps_.size();
    return {{"schema_version", "ATIF-v1.8"},
            {"session_id", id},
            {"agent", agent_},
            {"steps", std::move(steps_)},
            {"final_metrics", totals}};
  }

 private:
  Json& add_step(const Json& entry, const char* source, const std::string& text) {
    const std::string time = iso_time(integer_at(entry, "time") / 1000);
    steps_.push_back({{"step_id", steps_.size() + 1}, {"timestamp", time}, {"source", source}, {"message", text}});
    return steps_.back();
  }

  void add_calls(Json& step, const std::vector<ToolCall>& calls) {
    for (const ToolCall& call : calls) {
      step["tool_calls"].push_back(atif_call(call));
      callers_[call.id] = steps_.size() - 1;
    }
  }

  Json agent_ = {{"name", "adze"}, {"version", ADZE_VERSION}};
  Json steps_ = Json::array();
  std::map<std::string, std::size_t> callers_;  // of the calls that wait for their results
  Usage total_;
};

}  // namespace

Result<std::string> export_atif(SessionLog& log) {
  Trajectory trajectory;
  TRY(log.replay([&](const Json& entry) { trajectory.take(entry, log); }, ""));
  return dump(std::move(trajectory).finish(log.id()), 2);
}

}  // namespace adze
