// File names in messages. A name may hold any bytes, and a model must be able to pass it back.
#pragma once

#include <string>
#include <string_view>

namespace adze {

// Controls and bytes that are not UTF-8 become \xHH; spaces and marks that cannot be told by sight become \uHHHH.
std::string escaped_name(std::string_view name);
// Undoes that. Workspace::resolve does so for a name that exists only in this form.
std::string unescaped_name(std::string_view name);

}  // namespace adze
