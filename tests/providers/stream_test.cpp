#include <gtest/gtest.h>
#include <re2/re2.h>

#include "base/embedded.hpp"
#include "base/text.hpp"
#include "fuzz/stream_samples.hpp"
#include "providers/errors.hpp"
#include "providers/stream_decoder.hpp"

namespace adze {
namespace {

using Kind = ModelError::Kind;

ModelResult<Reply> decoded(Wire wire, std::string_view stream, std::size_t split = 0) {
  const OnDelta ignore = [](Delta, std::string_view) {};
  StreamDecoder decoder(protocol_of(wire), ignore);
  TRY(decoder.feed(stream.substr(0, split)));
  TRY(decoder.feed(stream.substr(split)));
  return decoder.finish();
}

std::string calls_in(const Reply& reply) {
  std::string text;
  for (const ToolCall& call : reply.message.calls) text += fmt::format("{}:{}{} ", call.id, call.name, call.arguments);
  return text;
}

TEST(Stream, ParsesTheSameWhereverItIsSplit) {
  const std::vector<std::string> samples = fuzz::stream_samples();
  for (std::size_t n = 0; n < samples.size(); ++n) {
    const auto wire = static_cast<Wire>(n);
    const std::string stream = replace_all(samples[n], "\n", "\r\n");
    const Reply whole = decoded(wire, samples[n]).value();
    EXPECT_EQ(whole.usage.input_tokens, 30);
    EXPECT_EQ(whole.usage.cached_tokens, wire == Wire::ollama ? 0 : 20);
    EXPECT_FALSE(whole.message.replay.is_null());
    for (std::size_t split = 0; split <= stream.size(); ++split) {
      const Reply reply = decoded(wire, stream, split).value();
      ASSERT_EQ(reply.message.reasoning + reply.message.text + calls_in(reply), R"(hmé!a:f{"x":1} b:g{} )")
          << n << " " << split;
      ASSERT_EQ(reply.message.replay, whole.message.replay);
    }
  }
}

TEST(Stream, OneThatEndsEarlyIsRetryable) {
  const std::vector<std::string> samples = fuzz::stream_samples();
  for (std::size_t n = 0; n < samples.size(); ++n) {
    for (std::size_t size = 0; size < samples[n].size() / 2; size += 3) {
      ASSERT_EQ(decoded(static_cast<Wire>(n), samples[n].substr(0, size)).error().kind, Kind::retryable)
          << n << " " << size;
    }
  }
}

TEST(Stream, PiecesOfSignedReasoningAreJoined) {
  EXPECT_EQ(dump(decoded(Wire::chat, fuzz::stream_samples()[0]).value().message.replay["details"]),
            R"([{"index":0,"signature":"s","text":"hm","type":"reasoning.text"}])");
}

TEST(Stream, CallsAreToldApartWithoutIdsOrIndexes) {
  const auto calls = [](std::string_view pieces) {
    return calls_in(
        decoded(
            Wire::chat,
            fmt::format(R"(data: {{"choices":[{{"finish_reason":"stop","delta":{{"tool_calls":[{}]}}}}]}})", pieces))
            .value());
  };
  EXPECT_EQ(
      calls(
          R"({"function":{"name":"f","arguments":"{"}},{"function":{"arguments":"}"}},{"id":"","function":{"name":"f","arguments":"{}"}})"),
      ":f{} :f{} ");
  EXPECT_EQ(
      calls(
          R"({"index":0,"id":"a","function":{"name":"f"}},{"index":0,"id":"b","function":{"name":"g","arguments":{}}})"),
      "a:f b:g{} ");
  EXPECT_EQ(calls(R"({"index":0,"id":"a","function":{"name":"f"}},{"index":1,"id":"a","function":{"name":"g"}})"),
            "a:f a:g ");
  EXPECT_EQ(
      calls(
          R"({"index":0,"id":"a","function":{"name":"f","arguments":"{}"}},{"index":0,"id":"a","function":{"name":"f","arguments":""}})"),
      "a:f{} ");
  EXPECT_EQ(
      calls(
          R"({"id":"a","function":{"name":"f"}},{"id":"b","function":{"name":"g"}},{"id":"a","function":{"arguments":"{}"}})"),
      "a:f{} b:g ");
}

TEST(Stream, ItemsOfResponsesNeedNoIndexesAndNoEventsOfTheirOwn) {
  const auto item = [](std::string_view id) {
    return Json{{"type", "function_call"}, {"call_id", id}, {"name", "f"}, {"arguments", "{}"}};
  };
  std::string events;
  for (const char* type : {"response.output_item.added", "response.output_item.done"}) {
    for (const char* id : {"a", "b"}) events += "data: " + dump({{"type", type}, {"item", item(id)}}) + "\n\n";
  }
  Json completed = {{"type", "response.completed"}};
  completed["response"]["output"] = Json::array({item("a"), item("b")});
  const std::string end = "data: " + dump(completed);
  EXPECT_EQ(calls_in(decoded(Wire::responses, events + end).value()), "a:f{} b:f{} ");
  EXPECT_EQ(calls_in(decoded(Wire::responses, end).value()), "a:f{} b:f{} ");
}

TEST(Stream, AnErrorKeepsItsWordsInEachForm) {
  for (const char* event : {
           "event: error\ndata: prompt is too long",
           "event: error\ndata: {\"message\":\"prompt is too long\"}",
           R"(data: {"object":"error","code":400,"message":"prompt is too long"})",
           R"(data: {"choices":[{"finish_reason":"error","error":{"message":"prompt is too long"}}]})",
       }) {
    const auto reply = decoded(Wire::chat, std::string(event) + "\n\n");
    ASSERT_FALSE(reply) << event;
    EXPECT_EQ(reply.error().kind, Kind::overflow) << event;
    EXPECT_EQ(reply.error().message, "prompt is too long");
  }
  EXPECT_TRUE(decoded(Wire::chat, R"(data: {"error":{},"choices":[{"finish_reason":"stop"}]})"));
}

TEST(Stream, AReplyPastTheLimitIsRefused) {
  EXPECT_TRUE(decoded(Wire::chat, "data: " + std::string(max_message_bytes, 'x')).error().message.contains("64 MiB"));
}

TEST(ProviderErrors, EachKindIsKnownByItsSigns) {
  const std::vector<std::tuple<int, std::string, Kind>> cases = {
      {429, R"({"error":{"code":"insufficient_quota"}})", Kind::quota},
      {429, R"({"error":{"details":{"error_code":"enforced_spend_limit_reached"}}})", Kind::quota},
      {402, "", Kind::quota},
      {429, "too many images a minute", Kind::throttled},
      {529, "overloaded_error", Kind::overloaded},
      {403, "", Kind::auth},
      {400, R"([{"error":{"message":"The input token count (9) exceeds the maximum"}}])", Kind::overflow},
      {400, "exceed_context_size_error", Kind::overflow},
      {400, "This model's maximum context length is 8", Kind::overflow},
      {400, "thinking is bound to a different conversation", Kind::bad_reasoning},
      {400, "image exceeds 10 MB", Kind::bad_image},
      {404, "no such model", Kind::gone},
      {404, "The model phi-4-multimodal does not exist", Kind::gone},
      {404, "Not Found", Kind::refused},
      {429, "Request too large for gpt on tokens per min (TPM): Limit 30000", Kind::too_large},
      {429, "Too many tokens, please wait before trying again.", Kind::throttled},
      {413, "", Kind::too_large},
      {400, "Input is too long for requested model.", Kind::overflow},
      {400, "The number of tokens to keep is greater than the context length", Kind::overflow},
      {400, "The input (9 tokens) is longer than the model's context length", Kind::overflow},
      {400, "The prompt is longer than the maximum model length of 8", Kind::overflow},
      {400, "context window exceeds limit", Kind::overflow},
      {400, "Please reduce the length of the messages or completion.", Kind::overflow},
      {400, R"({"error":{"message":"Unsupported value","param":"reasoning.effort"}})", Kind::refused},
  };
  for (const auto& [status, body, kind] : cases) EXPECT_EQ(error_of_response({status}, body).kind, kind) << body;
  EXPECT_EQ(error_of_response({500, {{"x-should-retry", "false"}}}, "").kind, Kind::refused);
  EXPECT_EQ(error_of_response({429, {{"retry-after", "2"}, {"retry-after-ms", "1500"}}}, "").retry_after, Millis(1500));
  EXPECT_EQ(error_of_event({{"type", "overloaded_error"}}).kind, Kind::overloaded);
  EXPECT_EQ(error_of_event({{"code", 400}, {"message", "bad"}}).kind, Kind::refused);
}

TEST(ProviderErrors, AWaitMayStandInTheBodyAlone) {
  for (const auto& [body, millis] :
       std::map<std::string, int>{{"Please retry in 41.5s.", 41'500},
                                  {R"({"error":{"details":[{"retryDelay": "41s"}]}})", 41'000},
                                  {"Please retry after 20 seconds.", 20'000},
                                  {"Please try again in 1m2s. Visit", 62'000},
                                  {"try again in 250ms", 250}}) {
    EXPECT_EQ(error_of_response({429}, body).retry_after, Millis(millis)) << body;
  }
  EXPECT_EQ(error_of_response({429}, "try again in a while").retry_after, std::nullopt);
}

TEST(ProviderErrors, EachRowOfTheTableIsSound) {
  for (const std::string_view line : split_lines(embedded("providers/refusals.txt"))) {
    if (line.empty() || line.starts_with('#')) continue;
    const auto cells = split(line, ';');
    ASSERT_EQ(cells.size(), 4) << line;
    EXPECT_TRUE(RE2(trim(cells[0])).ok() && RE2(trim(cells[1])).ok() && !trim(cells[3]).empty()) << line;
    const auto meaning = split(trim(cells[2]), ' ');
    EXPECT_TRUE(meaning.size() < 3 || meaning[1] != "quirk" || quirk_named(meaning[2])) << line;
  }
}

TEST(Prices, CachedTokensAndLongInputsHaveTheirOwn) {
  const Json tier = {{"above", 272'000}, {"input_price", 4}, {"output_price", 15}};
  const ModelFacts facts(
      {{"input_price", 2}, {"output_price", 10}, {"cached_price", 0.1}, {"tiers", Json::array({tier})}});
  EXPECT_DOUBLE_EQ(facts.cost_of({.input_tokens = 200'000, .output_tokens = 1000, .cached_tokens = 100'000}).value(),
                   0.22);
  EXPECT_DOUBLE_EQ(facts.cost_of({.input_tokens = 500'000, .output_tokens = 1000}).value(), 2.015);
  EXPECT_EQ(ModelFacts::of("openai", "unheard-of").cost_of({}), std::nullopt);
}

TEST(Prices, EachDefaultModelHasOneUnderAnyOfItsNames) {
  for (const ProviderRow& row : provider_rows({})) {
    if (row.default_model.empty() || row.name == "ollama" || row.name == "compatible") continue;
    EXPECT_TRUE(ModelFacts::of(row.name, row.default_model).cost_of({})) << row.name;
  }
  for (const char* name :
       {"jp.anthropic.claude-haiku-4-5-20251001-v1:0", "anthropic/claude-haiku-4.5", "claude-haiku-4-5@20251001"})
    EXPECT_EQ(ModelFacts::of("work", name).json(), ModelFacts::of("anthropic", "claude-haiku-4-5").json()) << name;
}

}  // namespace
}  // namespace adze
