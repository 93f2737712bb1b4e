// What a provider's refusal means, by the table in refusals.txt.
#pragma once

#include "core/model.hpp"
#include "os/http.hpp"

namespace adze {

// For a status other than 2xx.
ModelError error_of_response(const os::HttpHead& head, std::string_view body);
// For an error inside a stream; `error` is an object or a string.
ModelError error_of_event(const Json& error);

}  // namespace adze
