// With `model.brief_tools` a model knows only some arguments of each tool, and cannot follow advice that names another.
#pragma once

#include "core/extension.hpp"

namespace adze {

// Takes such sentences out of errors, and out of the notes in brackets that end a result. So a hint that names an
// argument is a sentence of its own, and has the name in camel case, in backticks, or after "with".
std::shared_ptr<Extension> offered_hints_only(const Toolbox& tools);

}  // namespace adze
