// Showing the user a page.
#pragma once

#include <string>

namespace adze::os {

// Starts `$BROWSER`, or else xdg-open, and does not wait for it. Unlike the keeper's children it may outlive adze,
// since it may become the user's browser for the day. A failure is silent, so the caller prints the address too.
void open_in_browser(const std::string& url);

}  // namespace adze::os
