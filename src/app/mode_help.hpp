// The modes as a host offers them to a person.
#pragma once

#include <array>
#include <string_view>
#include <utility>

#include "core/policy.hpp"

namespace adze {

inline constexpr auto mode_help = std::to_array<std::pair<Mode, std::string_view>>({
    {Mode::normal, "Asks before changes and commands"},
    {Mode::plan, "Reads, and writes nothing but a plan"},
    {Mode::orchestrate, "Hands the work to workers"},
    {Mode::automatic, "Works in a sandbox, and asks where a review is unsure"},
    {Mode::yolo, "Asks only before publishing, and where a rule says so"},
});

}  // namespace adze
