// Replaces a piece of text that a model quoted. No byte outside the match changes.
#pragma once

#include "workspace/text_file.hpp"

namespace adze {

struct Replacement {
  std::string_view old_text;
  std::string_view new_text;
  bool all = false;
};

struct Replaced {
  std::size_t places = 0;
  bool loosely = false;     // it took ignoring whitespace to find them
  bool unnumbered = false;  // `12→` prefixes were taken out of the new text
};

// Looks for `old_text` as it is, then without `12→` prefixes, then ignoring whitespace; the first way that finds
// anything decides. A failure leaves `file` as it was.
Result<Replaced> replace_in(TextFile& file, const Replacement& replacement);

}  // namespace adze
