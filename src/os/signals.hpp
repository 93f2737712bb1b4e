// What signals do to adze.
#pragma once

#include <functional>
#include <thread>

#include "base/cancel.hpp"

namespace adze::os {

// For the start of main: a closed pipe or a file size limit becomes an error of the write instead of the end of adze,
// and descriptors 0 to 2 are made sure to be open, so that no file that adze opens takes their place.
void prepare_process();

// While it lives, SIGINT, SIGTERM and SIGHUP cancel its token, and a later one ends adze at once (see impatience.hpp).
// So does the first, after 1.8 s: a peer may hang anywhere, and a kill loses nothing. One at a time.
class Interrupts {
 public:
  Interrupts();
  Interrupts(const Interrupts&) = delete;
  Interrupts& operator=(const Interrupts&) = delete;
  ~Interrupts();

  Cancel token() const { return source_.get_token(); }

 private:
  std::stop_source source_;
  std::jthread listener_;
};

// While it lives, one signal does not end adze: for putting back what is public, which no later run would do by itself.
class Repair {
 public:
  Repair();
  Repair(const Repair&) = delete;
  Repair& operator=(const Repair&) = delete;
  ~Repair();
};

}  // namespace adze::os
