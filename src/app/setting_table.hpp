// Every setting that adze knows. Loading, checking and docs/settings.md all come from this table.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>

namespace adze {

struct SettingRow {
  enum class Kind : std::uint8_t {
    flag,
    count,   // a whole number above 0
    amount,  // any number above 0
    text,
    texts,
    table,     // whatever it holds is checked by its user
    tables,    // likewise
    quantity,  // any number from 0 up
    whole,     // a whole number from 0 up
  };
  // Who may set it besides the user.
  enum class From : std::uint8_t {
    any_project,
    trusted_project,  // it runs a program, names an endpoint or loosens the policy
    user_only,
  };

  std::string_view key;
  Kind kind = Kind::text;
  From from = From::trusted_project;
  std::string_view fallback;  // as JSON; empty for none
  std::string_view about;
  std::string_view choices;  // of a text, between `|`
};

// Lists add up over the layers, so that a project cannot drop the user's denials or hooks.
std::span<const SettingRow> setting_table();

}  // namespace adze
