#include "extensions/written_call.hpp"

#include <algorithm>
#include <array>

#include "base/json.hpp"
#include "base/text.hpp"

namespace adze {
namespace {

using IsTool = std::function<bool(std::string_view)>;
constexpr std::size_t no_call = std::string_view::npos;

struct CallMarks {
  std::string_view opening;
  std::string_view closing;  // empty where the call simply ends with its JSON
};

// The outer marks come before those that they may hold.
constexpr auto call_marks = std::to_array<CallMarks>({
    {"<tool_call>", "</tool_call>"},                                 // Hermes, Qwen, GLM, SmolLM
    {"<tool_calls>", "</tool_calls>"},                               // Hunyuan, MiniMax M1
    {"<minimax:tool_call>", "</minimax:tool_call>"},                 // MiniMax M2
    {"<seed:tool_call>", "</seed:tool_call>"},                       // Seed-OSS
    {"<TOOLCALL>", "</TOOLCALL>"},                                   // Nemotron
    {"<function_calls>", "</function_calls>"},                       // Claude, OLMo
    {"<｜DSML｜", ">"},                                              // DeepSeek 3.2
    {"<｜tool▁calls▁begin｜>", "<｜tool▁calls▁end｜>"},              // DeepSeek 3
    {"<|tool_calls_section_begin|>", "<|tool_calls_section_end|>"},  // Kimi
    {"<|tool_call_start|>", "<|tool_call_end|>"},                    // LFM
    {"<|tool_call>", "<tool_call|>"},                                // Gemma 4
    {"<function=", "</function>"},                                   // Qwen Coder, Llama 3.1
    {"<invoke name=", "</invoke>"},                                  // Claude
    {"to=functions.", "<|call|>"},                                   // gpt-oss
    {"[TOOL_CALLS]", ""},                                            // Mistral
    {"<|python_tag|>", ""},                                          // Llama 3
    {"<|tool_call|>", ""},                                           // Granite
});

// In lower case, each between spaces.
std::string words_of(std::string_view text) {
  std::string words = " " + ascii_lower(replace_all(std::string(text), "’", "'")) + " ";
  std::ranges::replace_if(words, [](char c) { return std::string_view(",:;!?()*").contains(c); }, ' ');
  return words;
}

bool holds_any(std::string_view text, std::initializer_list<std::string_view> phrases) {
  const std::string words = words_of(text);
  return std::ranges::any_of(phrases,
                             [&](std::string_view phrase) { return words.contains(fmt::format(" {} ", phrase)); });
}

// Whether the model says that it is about to act.
bool announces(std::string_view lead) {
  if (holds_any(lead, {"i'll", "i will", "i need", "i am going", "i'm going", "let me", "let's", "i would like",
                       "i'd like", "we need", "we'll", "we will"}))
    return true;
  const std::size_t stop = lead.rfind(". ");
  const std::string sentence = words_of(stop == std::string_view::npos ? lead : lead.substr(stop + 2));
  const std::string_view first = split(trim(sentence), ' ').front();
  return holds_any(first, {"now", "first", "next", "running", "reading", "listing", "checking", "searching", "looking",
                           "calling", "editing", "writing", "creating"});
}

// Whether its last words present what follows as a sample.
bool presents(std::string_view lead) {
  return lead.ends_with(':') &&
         holds_any(tail_of(lead, 32), {"example", "examples", "like", "e.g.", "such as", "format", "syntax", "would",
                                       "writes", "write", "emit", "emits", "for instance", "the form"});
}

std::size_t start_of_marked_call(std::string_view text) {
  for (const auto& [opening, closing] : call_marks) {
    const std::size_t start = text.rfind(opening);
    if (start == no_call || text.substr(0, start).ends_with('`')) continue;
    if (text.find_first_of("{<(", start + opening.size()) == no_call) continue;  // only the mark is named
    // A server may have taken the closing mark for the end of the reply.
    const bool open = closing.empty() || !text.substr(start).contains(closing);
    const bool ends_with_arguments = text.ends_with('}') || text.ends_with(']') || text.ends_with("</function>") ||
                                     text.ends_with("</parameter>") || text.ends_with("</tool_call>");
    // Qwen Coder often leaves out the opening <tool_call>, and keeps the closing one.
    if (open ? ends_with_arguments : text.ends_with(closing) || text.ends_with("</tool_call>")) return start;
  }
  return no_call;
}

bool is_call_in_json(const Json& value, const IsTool& is_tool) {
  if (value.is_array()) return !value.empty() && is_call_in_json(value.front(), is_tool);
  for (const char* wrapper : {"tool_calls", "tool_call", "function", "function_call"}) {
    if (at(value, wrapper).is_structured()) return is_call_in_json(value[wrapper], is_tool);
  }
  const auto any_of = [&](std::initializer_list<const char*> keys, const auto& test) {
    return std::ranges::any_of(keys, [&](const char* key) { return test(at(value, key)); });
  };
  // A tool's declaration has a name and `parameters` too.
  return !value.contains("description") && any_of({"name", "tool", "function"}, [&](const Json& name) {
    return name.is_string() && is_tool(text_of(name));
  }) && any_of({"arguments", "parameters", "args", "input"}, [](const Json& given) { return !given.is_null(); });
}

// As in `[read_file(path="a.py")]`.
bool is_call_in_python(std::string_view text, const IsTool& is_tool) {
  if (text.starts_with('[') && text.ends_with(']')) text = text.substr(1, text.size() - 2);
  const std::size_t bracket = text.find('(');
  if (bracket > 64 || !text.ends_with(')')) return false;
  const std::size_t equals = text.find_first_not_of("abcdefghijklmnopqrstuvwxyz_ \n", bracket + 1);
  return (text[equals] == '=' || text[equals] == '{') && is_tool(text.substr(0, bracket));
}

// A call without marks begins a line. Only the last few such lines are tried, so that time grows with the text.
std::size_t start_of_bare_call(std::string_view text, const IsTool& is_tool) {
  int parses_left = 8;
  for (std::size_t start = text.size(); start > 0 && parses_left > 0;) {
    start = start < 2 ? 0 : text.rfind('\n', start - 2) + 1;
    const std::string_view rest = trim(text.substr(start));
    if (is_call_in_python(rest, is_tool)) return start;
    if (!rest.starts_with('{') && !rest.starts_with('[')) continue;
    --parses_left;
    if (is_call_in_json(parse_json(rest).value_or(Json()), is_tool)) return start;
  }
  // As in `I will run it: {…}`.
  const std::size_t line = text.rfind('\n') + 1;
  const std::size_t brace = text.find(" {\"", line);
  const bool is_call = brace != no_call && announces(text.substr(line, brace - line)) &&
                       is_call_in_json(parse_json(text.substr(brace)).value_or(Json()), is_tool);
  return is_call ? brace : no_call;
}

}  // namespace

bool ends_in_written_call(std::string_view reply, const IsTool& is_tool) {
  std::string_view body = trim(reply);
  for (const std::string_view end : {"<|im_end|>", "<|eot_id|>", "<|eom_id|>", "<|endoftext|>", "</s>"}) {
    if (body.ends_with(end)) body = trim(body.substr(0, body.size() - end.size()));
  }
  std::string_view before_fence;
  const std::size_t fence = body.ends_with("```") && body.size() > 6 ? body.rfind("```", body.size() - 6) : no_call;
  if (fence != no_call) {
    before_fence = trim(body.substr(0, fence));
    body = body.substr(fence, body.size() - 3 - fence);
    body = trim(body.substr(std::min(body.find('\n'), body.size())));
  }
  const std::size_t start = std::min(start_of_marked_call(body), start_of_bare_call(body, is_tool));
  if (start == no_call) return false;

  const std::string_view before = fence != no_call ? before_fence : body.substr(0, start);
  if (before.substr(before.rfind('\n') + 1).starts_with('>')) return false;  // a block quote
  std::string_view lead = trim(before);
  lead = tail_of(lead.substr(lead.rfind('\n') + 1), 300);
  // Prose that leads into a code block mostly shows it.
  return lead.empty() || announces(lead) || (fence == no_call && !presents(lead));
}

}  // namespace adze
