// What a prepared call would do. The policy judges this, and never a tool's name.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace adze {

enum class Tier : std::uint8_t { read, write, execute, generate, publish };
std::string_view name_of(Tier tier);

// In rising order of harm.
enum class Danger : std::uint8_t { observing, ordinary, risky, destructive };

// One simple command of a line.
struct CommandPart {
  std::vector<std::string> words;
  std::vector<std::string> variables;  // each NAME=VALUE that is set for it, but for harmless ones
  bool needs_rule = true;              // false where it only looks or wraps, and so may go along with a granted command
  bool looks_unconfined = false;       // it only looks, but its repository's settings could make it run a program
};

struct CommandEffects {
  std::string line;
  std::vector<CommandPart> parts;
  bool grantable = false;  // nothing in it is hidden from `parts`: no redirect into a file, no variable that lasts
  bool has_environment = false;  // variables are set for it beside the line
  bool would_observe = false;    // it only looks, or would in a read-only sandbox
  bool background = false;       // it outlives the call
  bool unsandboxed = false;      // it asks to leave a sandbox that would apply
};

struct Effects {
  Tier tier = Tier::execute;
  Danger danger = Danger::ordinary;
  std::string why;  // of a risky or destructive call, for the person and the model

  bool plan_safe = false;   // a read that starts nothing and serves planning
  bool guarded = false;     // a write by a file tool, which checks what it replaces
  bool overwrites = false;  // … told to skip that check
  bool delegates = false;   // it starts a worker, whose calls are judged one by one
  bool retry_safe = false;
  bool unverified = false;  // its output comes from the web, a server or a worker

  // Resolved, and relative to the workspace.
  std::vector<std::string> reads;
  std::vector<std::string> writes;
  // More paths that the user's rules are held against: one as it was written before its links were followed, what a
  // folder holds that is removed, and those that a command names.
  std::vector<std::string> also_reads;
  std::vector<std::string> also_writes;
  std::string host;      // that it fetches from
  std::string agent;     // that it starts, by name
  std::string question;  // why one of the user's hooks wants a person to decide
  std::optional<CommandEffects> command;

  bool may_change_files() const { return tier != Tier::read; }
};

}  // namespace adze
