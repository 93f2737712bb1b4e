// A folder that is removed when this ends. One that a killed process left goes when the next is made beside it.
#pragma once

#include "os/files.hpp"

namespace adze::batch {

class Scratch {
 public:
  static Result<Scratch> in(const Path& parent);
  Scratch(Scratch&&) = default;
  Scratch& operator=(Scratch&&) = delete;
  ~Scratch();

  const Path& path() const { return path_; }

 private:
  Scratch(Path path, os::Fd lock) : path_(std::move(path)), lock_(std::move(lock)) {}

  Path path_;
  os::Fd lock_;  // of the file PATH.lock, which shows that its owner lives
};

}  // namespace adze::batch
