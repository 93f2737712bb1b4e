// The changes to a request's form that refusals.txt names.
#pragma once

#include "providers/endpoint.hpp"

namespace adze {

// `remedy` is `quirk NAME`, `leave_out FIELD`, `effort`, `less_output`, `older_version` or `add_v1`. `words` are the
// provider's, which may say what it would take.
Endpoint with_remedy(Endpoint endpoint, std::string_view remedy, const std::string& words);

}  // namespace adze
