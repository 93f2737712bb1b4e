#include "base/json.hpp"

#include <algorithm>
#include <charconv>

#include "base/text.hpp"

template class nlohmann::basic_json<>;

namespace adze {
namespace {

constexpr int max_json_depth = 200;

struct JsonShape {
  int depth = 0;
  std::size_t values = 0;
};

JsonShape shape_of(std::string_view text) {
  JsonShape shape;
  int depth = 0;
  for (std::size_t i = 0; i < text.size(); ++i) {
    const char c = text[i];
    if (c == '"') {
      for (++i; i < text.size() && text[i] != '"'; ++i) i += text[i] == '\\' ? 1 : 0;
    } else if (c == '[' || c == '{') {
      shape.depth = std::max(shape.depth, ++depth);
      ++shape.values;
    } else if (c == ']' || c == '}') {
      --depth;
    } else if (c == ',') {
      ++shape.values;
    }
  }
  return shape;
}

// Of a `\uXXXX` at the start of `text`; else 0.
unsigned escaped_unit(std::string_view text) {
  unsigned unit = 0;
  if (text.size() < 6 || !text.starts_with("\\u")) return 0;
  return std::from_chars(text.data() + 2, text.data() + 6, unit, 16).ptr == text.data() + 6 ? unit : 0;
}

const Json& null_json() {
  static const Json value;
  return value;
}

}  // namespace

std::string mended_json(std::string_view text) {
  std::string mended = to_utf8(std::string(text));
  const auto half_at = [&](std::size_t at) { return escaped_unit(std::string_view(mended).substr(at)) & 0xFC00U; };
  for (std::size_t at = 0; (at = mended.find('\\', at)) != std::string::npos; at += 2) {
    const unsigned half = half_at(at);
    if (half == 0xD800 && half_at(at + 6) == 0xDC00) {
      at += 10;
    } else if (half == 0xD800 || half == 0xDC00) {
      mended.replace(at + 2, 4, "fffd");
    }
  }
  return mended;
}

std::size_t count_json_values(std::string_view text) { return shape_of(text).values; }

Result<Json> parse_json(std::string_view text, std::size_t most_values) {
  // The parser would take it for the end of the text.
  if (text.contains('\0')) return fail(Code::invalid_arguments, "it holds a NUL character");
  const JsonShape shape = shape_of(text);
  if (shape.values > most_values) return fail(Code::too_large, "it is past the limit of {} values", max_json_values);
  if (shape.depth > max_json_depth) return fail(Code::invalid_arguments, "nested more than {} deep", max_json_depth);
  try {
    return Json::parse(text);
  } catch (const Json::exception& error) {
    const std::string_view what = error.what();  // "[json.exception.NAME] the words"
    return fail(Code::invalid_arguments, "{}", excerpt(what.substr(what.find(']') + 2), 200));
  }
}

std::string dump(const Json& value, int indent) {
  return value.dump(indent, ' ', false, Json::error_handler_t::replace);
}

void splice_member(std::string& object, std::string_view key, std::string_view json_text) {
  object.pop_back();
  if (object.size() > 1) object += ',';
  object.append("\"").append(key).append("\":").append(json_text).append("}");
}

const Json& at(const Json& object, std::string_view key) {
  const auto& members = members_of(object);
  const auto found = members.find(key);
  return found == members.end() ? null_json() : found->second;
}

const Json& at(const Json& array, std::size_t index) {
  return index < list_of(array).size() ? array[index] : null_json();
}

const std::string& text_of(const Json& value) {
  static const std::string none;
  return value.is_string() ? value.get_ref<const std::string&>() : none;
}

const std::string& text_at(const Json& object, std::string_view key) { return text_of(at(object, key)); }

std::optional<double> number_at(const Json& object, std::string_view key) {
  const Json& value = at(object, key);
  return value.is_number() ? std::optional(value.get<double>()) : std::nullopt;
}

std::int64_t integer_at(const Json& object, std::string_view key, std::int64_t fallback) {
  // Held to what a double counts exactly, so that sums of such numbers cannot overflow.
  constexpr double largest = 9007199254740992.0;
  const auto number = number_at(object, key);
  return number ? static_cast<std::int64_t>(std::clamp(*number, -largest, largest)) : fallback;
}

bool flag_at(const Json& object, std::string_view key, bool fallback) {
  const Json& value = at(object, key);
  return value.is_boolean() ? value.get<bool>() : fallback;
}

const Json::array_t& list_of(const Json& value) {
  static const Json::array_t none;
  return value.is_array() ? value.get_ref<const Json::array_t&>() : none;
}

const Json::array_t& list_at(const Json& object, std::string_view key) { return list_of(at(object, key)); }

const Json::object_t& members_of(const Json& value) {
  static const Json::object_t none;
  return value.is_object() ? value.get_ref<const Json::object_t&>() : none;
}

std::vector<std::string> texts_of(const Json& array) {
  std::vector<std::string> texts;
  for (const Json& item : list_of(array)) {
    if (item.is_string()) texts.push_back(text_of(item));
  }
  return texts;
}

}  // namespace adze
