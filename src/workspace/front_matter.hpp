// The YAML at the top of a skill, a command, an agent or a rule. Much that people write there is not valid YAML, such
// as `argument-hint: [a] [b]`, so each entry is read by itself, and one that YAML refuses is taken as it stands.
#pragma once

#include <vector>

#include "base/result.hpp"

namespace adze {

class FrontMatter {
 public:
  // `file` must outlive it. A file without front matter has no entries; one whose front matter never ends is an error.
  static Result<FrontMatter> of(std::string_view file);

  bool is_present() const { return body_offset_ > 0; }
  std::size_t body_offset() const { return body_offset_; }

  // Keys are in lower case, and match in any.
  bool has(std::string_view key) const;
  // On one line.
  std::string text(std::string_view key) const;
  bool flag(std::string_view key, bool otherwise) const;
  // From a YAML list, or from a text that is cut at those of `separators` which stand outside brackets.
  std::vector<std::string> list(std::string_view key, std::string_view separators = ",") const;

 private:
  std::string_view entry(std::string_view key) const;

  std::string_view yaml_;
  std::vector<std::string_view> lines_;
  bool usual_form_ = true;  // else it is indented as a whole, quotes its keys or stands in braces
  std::size_t body_offset_ = 0;
};

}  // namespace adze
