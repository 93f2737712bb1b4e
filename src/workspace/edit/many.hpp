// Makes many replacements in one pass over a file, where that is sure to give what they would give one after another.
#pragma once

#include <span>

#include "workspace/edit/replace.hpp"

namespace adze {

// False, with `file` as it was, unless each old text is in exactly one place of its own, as it is written, and no
// replacement brings about the old text of a later one.
bool replace_at_once(TextFile& file, std::span<const Replacement> replacements);

}  // namespace adze
