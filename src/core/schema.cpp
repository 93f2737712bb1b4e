#include "core/schema.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "base/text.hpp"

namespace adze {
namespace {

std::string schema_of_param(const Param& param) {
  std::string schema = fmt::format(R"({{"type":"{}"}})", name_of(param.type));
  const std::string inner =
      param.fields.empty() ? fmt::format(R"({{"type":"{}"}})", name_of(param.items)) : schema_of(param.fields);
  const bool list = param.type == Type::array;
  if (param.type == Type::object && !param.fields.empty()) schema = inner;
  if (list) splice_member(schema, "items", inner);
  if (!param.about.empty()) splice_member(schema, "description", dump(param.about));
  if (!param.choices.empty()) splice_member(schema, "enum", dump(param.choices));
  // A lower bound alone is too obvious to be worth its bytes in every request.
  if (param.min && param.max) splice_member(schema, list ? "minItems" : "minimum", fmt::format("{}", *param.min));
  if (param.max) splice_member(schema, list ? "maxItems" : "maximum", fmt::format("{}", *param.max));
  return schema;
}

bool has_type(const Json& value, Type type) {
  switch (type) {
    case Type::string: return value.is_string();
    case Type::integer: return value.is_number() && std::trunc(value.get<double>()) == value.get<double>();
    case Type::number: return value.is_number();
    case Type::boolean: return value.is_boolean();
    case Type::array: return value.is_array();
    case Type::object: return value.is_object();
  }
  return false;
}

Result<> conform_type(Json& value, Type type, const std::string& where) {
  if (type != Type::string && value.is_string()) {
    if (auto decoded = parse_json(text_of(value)); decoded && has_type(*decoded, type)) value = std::move(*decoded);
  }
  if (has_type(value, type)) return {};
  return fail(Code::invalid_arguments, "`{}` must be of type {}, not {}.", where, name_of(type),
              excerpt(dump(value), 60));
}

Result<> check_range(double amount, const Param& param, const std::string& where) {
  const bool list = param.type == Type::array;
  const auto refuse = [&](std::string_view side, double bound) {
    return fail(Code::invalid_arguments, "`{}` must {} at {} {}{}, not {}.", where, list ? "have" : "be", side, bound,
                list ? " items" : "", amount);
  };
  if (param.min && amount < *param.min) return refuse("least", *param.min);
  if (param.max && amount > *param.max) return refuse("most", *param.max);
  return {};
}

Result<> conform_fields(Json& object, std::span<const Param> params, const std::string& prefix,
                        std::span<const std::string> offered = {});

Result<> conform_value(Json& value, const Param& param, const std::string& where) {
  if (param.or_number && value.is_number()) value = dump(value);
  TRY(conform_type(value, param.type, where));
  if (value.is_number()) return check_range(value.get<double>(), param, where);
  if (value.is_array()) {
    TRY(check_range(static_cast<double>(value.size()), param, where));
    for (std::size_t i = 0; i < value.size(); ++i) {
      const std::string item = fmt::format("{}[{}]", where, i);
      TRY(conform_type(value[i], param.fields.empty() ? param.items : Type::object, item));
      if (!param.fields.empty()) TRY(conform_fields(value[i], param.fields, item + "."));
    }
  } else if (value.is_object()) {
    if (!param.fields.empty()) return conform_fields(value, param.fields, where + ".");
    auto& members = value.get_ref<Json::object_t&>();
    std::erase_if(members, [](const auto& member) { return member.second.is_null(); });
    for (auto& [key, item] : members)
      TRY(conform_type(item, param.items, fmt::format("{}.{}", where, excerpt(key, 60))));
  } else if (!param.choices.empty() && std::ranges::find(param.choices, text_of(value)) == param.choices.end()) {
    return fail(Code::invalid_arguments, "`{}` must be one of {}, not {}.", where, join(param.choices, ", "),
                excerpt(dump(value), 60));
  }
  return {};
}

Result<> conform_fields(Json& object, std::span<const Param> params, const std::string& prefix,
                        std::span<const std::string> offered) {
  auto& members = object.get_ref<Json::object_t&>();
  std::erase_if(members, [](const auto& member) { return member.second.is_null(); });
  for (auto& [key, value] : members) {
    const auto param = std::ranges::find(params, key, &Param::name);
    if (param != params.end()) {
      TRY(conform_value(value, *param, prefix + key));
      continue;
    }
    std::vector<std::string> names;
    for (const Param& known : params) names.push_back(known.name);
    if (!offered.empty()) names.assign(offered.begin(), offered.end());
    return fail(Code::invalid_arguments, "There is no argument `{}{}`. The arguments are: {}.", prefix,
                excerpt(key, 60), names.empty() ? "none" : join(names, ", "));
  }
  for (const Param& param : params) {
    if (param.required && !members.contains(param.name)) {
      return fail(Code::invalid_arguments, "`{}{}` is required.", prefix, param.name);
    }
  }
  return {};
}

}  // namespace

std::string_view name_of(Type type) {
  constexpr std::array names = {"string", "integer", "number", "boolean", "array", "object"};
  return names[std::to_underlying(type)];
}

std::string schema_of(std::span<const Param> params) {
  std::string properties = "{}";
  std::vector<std::string> required;
  for (const Param& param : params) {
    if (!param.unlisted) splice_member(properties, param.name, schema_of_param(param));
    if (param.required) required.push_back(param.name);
  }
  std::string schema = R"({"type":"object"})";
  splice_member(schema, "properties", properties);
  if (!required.empty()) splice_member(schema, "required", dump(required));
  return schema;
}

Result<> conform(Json& arguments, std::span<const Param> params, std::span<const std::string> offered) {
  if (!arguments.is_object()) return fail(Code::invalid_arguments, "The arguments must be a JSON object.");
  return conform_fields(arguments, params, "", offered);
}

}  // namespace adze
