// TCP sockets. All are non-blocking, and each wait can be cancelled.
#pragma once

#include "base/cancel.hpp"
#include "os/address.hpp"
#include "os/fd.hpp"

namespace adze::os {

struct Listener {
  Fd socket;
  int port = 0;
};

// On 127.0.0.1. The port 0 stands for any free one.
Result<Listener> listen_on_loopback(int port = 0);
// Nothing when no connection is waiting.
Fd accept_from(int listener);
Result<Fd> connect_to(const IpAddress& address, int port, Deadline deadline, const Cancel& cancel);

// Reads an HTTP request up to the blank line that ends its head. What came beyond that is returned too.
Result<std::string> read_request_head(int socket, Deadline deadline, const Cancel& cancel);
// Copies bytes both ways until both sides have ended, or one fails.
void relay(int one, int other, const Cancel& cancel);

}  // namespace adze::os
