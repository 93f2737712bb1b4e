// Tool arguments are declared once, as Params. The schema for models, validation and the manual all come from them.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "base/json.hpp"

namespace adze {

enum class Type : std::uint8_t { string, integer, number, boolean, array, object };
std::string_view name_of(Type type);

struct Param {
  std::string name;
  Type type = Type::string;
  std::string about;  // for the model, in every request: leave it out where the name says it all
  bool required = false;
  bool or_number = false;  // a number is taken as its digits
  bool unlisted = false;   // it costs no request anything: the results that call for it name it
  std::vector<std::string> choices;
  std::optional<double> min;  // of a number, or of an array's length
  std::optional<double> max;
  Type items = Type::string;  // of an array or a map, unless there are `fields`
  std::vector<Param> fields;  // of an object, or of each item of an array
};

// JSON text, with the properties in their declared order: a model writes arguments in the order that it reads them.
std::string schema_of(std::span<const Param> params);

// Checks arguments and brings them into form: nulls are dropped, and a value that came as a string of JSON is decoded.
// An unknown name is an error, since a misspelt `dryRun` that is passed over would write. That error lists `offered`,
// or else all.
Result<> conform(Json& arguments, std::span<const Param> params, std::span<const std::string> offered = {});

}  // namespace adze
