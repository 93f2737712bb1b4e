// The user's own rules, which allow, ask about or deny calls. See docs/safety.md.
#pragma once

#include <span>

#include "core/effects.hpp"
#include "policy/path_pattern.hpp"

namespace adze {

struct Rule {
  enum class Kind : std::uint8_t {
    tool,     // by its name or an alias; `mcp__SERVER` stands for each tool of that server
    command,  // those that start with `words`
    line,     // the commands that fit `pattern` as a whole, in which `*` is any text
    observe,  // the commands that only look
    read,     // the files that fit `paths`
    edit,     // likewise, or without `paths` each call of a tool that changes files
    fetch,    // from the host `pattern`, which may start with `*.`
    agent,    // the named agent `pattern`
    host,     // a sandboxed command's connections to `pattern`, where the network is a list
  };

  Kind kind = Kind::tool;
  std::string pattern;
  std::vector<std::string> variables;  // each NAME=VALUE that a granted command may have
  std::vector<std::string> words;
  std::optional<PathPattern> paths;
  std::string spelled;  // as the user wrote it, where that is not adze's own form
  Path only_in;         // for the rule of an added folder: it holds only for calls that touch that folder

  // WORDS are quoted as in bash, and a glob starts in `project`. A bad rule gets `invalid_arguments`.
  static Result<Rule> parse(std::string_view text, const Path& project = "/");
  std::string text() const;

  bool grants(const CommandPart& part) const;
  // Also sees through the program's folder and the options before a subcommand, as in `/usr/bin/git -C x push`.
  bool denies(const CommandPart& part) const;
  bool fits_host(std::string_view host) const;

  bool operator==(const Rule& other) const { return text() == other.text(); }
};

// The narrowest rule worth keeping for a simple command: its variables, its program and any subcommand.
Rule rule_for(const CommandPart& part);

// Whether `text` fits a pattern in which `*` stands for any text.
bool fits_wildcards(std::string_view pattern, std::string_view text);

}  // namespace adze
