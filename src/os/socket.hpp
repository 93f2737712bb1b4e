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

// On 127.0.0.1. The port 0 stands for any free one. A `socket` that is given, here and below, may be of another
// network.
Result<Listener> listen_on_loopback(int port = 0, Fd socket = {});
// Nothing when no connection is waiting.
Fd accept_from(int listener);
Result<Fd> connect_to(const IpAddress& address, int port, Deadline deadline, const Cancel& cancel, Fd socket = {});
// True once the other end has closed it, and false on a cancellation. It reads nothing.
bool wait_for_hang_up(int socket, const Cancel& cancel);

// Reads an HTTP request up to the blank line that ends its head. What came beyond that is returned too.
Result<std::string> read_request_head(int socket, Deadline deadline, const Cancel& cancel);
// Sends `first` to the server, and then copies bytes both ways until the server has ended or a side fails. At most
// `upload_limit` more bytes of the client's are passed on.
void relay(int client, int server, std::string first, std::uint64_t upload_limit, const Cancel& cancel);

}  // namespace adze::os
