// Linux namespaces that last for a session, so that its sandboxed commands share one loopback and one view of the
// caches. No process holds them: they live as long as these descriptors. Thread-safe.
#pragma once

#include "os/files.hpp"

namespace adze::os {

class Namespaces {
 public:
  // Inside, `place` shows its own files, and all that is written to it goes to `upper`.
  struct Overlay {
    Path place;
    Path upper;
    Path work;  // an empty folder beside `upper`, for the kernel
  };

  // An overlay that the kernel refuses is left out. `unavailable` where this process may make no user namespace.
  static Result<Namespaces> make(const std::vector<Overlay>& overlays);

  // The places that did get their overlay.
  const std::vector<Path>& overlaid() const { return overlaid_; }
  // Words that run the command after them inside: with the private network, or with the machine's.
  std::vector<std::string> entrance(const Path& nsenter, bool private_network) const;
  // A new non-blocking TCP socket of the private network.
  Result<Fd> socket() const;

 private:
  Fd user_;
  Fd mounts_;
  Fd network_;
  std::vector<Path> overlaid_;
};

}  // namespace adze::os
