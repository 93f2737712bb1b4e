// Waits for the browser to come back from a sign-in, or for the user to paste where it ended up.
#pragma once

#include <map>

#include "os/socket.hpp"

namespace adze::mcp::oauth {

using Query = std::map<std::string, std::string>;
Query query_of(std::string_view url);

// It gives nothing at the end of input, and must return when the token fires.
using ReadLine = std::function<std::optional<std::string>(const Cancel&)>;

// Gives the query of the first answer that has this `state`.
Result<Query> await_callback(const os::Listener& listener, const std::string& state, const ReadLine& pasted,
                             const Cancel& cancel);

}  // namespace adze::mcp::oauth
