// JSON without exceptions. Objects keep their keys sorted, so equal values are always written as equal bytes.
#pragma once

#include <cstdint>
#include <nlohmann/json.hpp>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.hpp"

// Compiled once, in json.cpp.
extern template class nlohmann::basic_json<>;

namespace adze {

using Json = nlohmann::json;

// The most that one message of any protocol may hold.
inline constexpr std::size_t max_message_bytes = std::size_t{64} << 20;

// A small value takes many times its text in memory, so a limit on bytes alone would allow gigabytes.
inline constexpr std::size_t max_json_values = 2'000'000;

// The one way to parse JSON. Too many values are `too_large`, and nesting so deep that copying or writing the value
// would overflow the stack is refused too.
Result<Json> parse_json(std::string_view text, std::size_t most_values = max_json_values);
// As that limit counts them, for texts that share it.
std::size_t count_json_values(std::string_view text);
// Bytes that are not UTF-8 and escaped halves of surrogate pairs, which no JSON parser need take, become U+FFFD.
// Servers send them when they cut a string short.
std::string mended_json(std::string_view text);

// One line, unless `indent` is given. Bytes that are not UTF-8 become U+FFFD.
std::string dump(const Json& value, int indent = -1);

// Adds a member whose value is JSON text already to the end of a written object.
void splice_member(std::string& object, std::string_view key, std::string_view json_text);

// Readers for JSON from outside. What is missing or has another type reads as null, empty or the fallback.
const Json& at(const Json& object, std::string_view key);
const Json& at(const Json& array, std::size_t index);
const std::string& text_of(const Json& value);
const std::string& text_at(const Json& object, std::string_view key);
std::optional<double> number_at(const Json& object, std::string_view key);
std::int64_t integer_at(const Json& object, std::string_view key, std::int64_t fallback = 0);
bool flag_at(const Json& object, std::string_view key, bool fallback = false);
const Json::array_t& list_of(const Json& value);
const Json::array_t& list_at(const Json& object, std::string_view key);
const Json::object_t& members_of(const Json& value);
std::vector<std::string> texts_of(const Json& array);

}  // namespace adze
