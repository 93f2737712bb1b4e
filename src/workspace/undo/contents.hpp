// The saved bytes of files and links, each once, under the name of their hash. Thread-safe.
//
// Saving does not wait for the disk, since a killed process loses nothing that it wrote. After a power failure a copy
// may be short or missing: `holds` sees that, and reading checks the hash.
#pragma once

#include <functional>
#include <span>

#include "os/folder.hpp"
#include "workspace/undo/manifest.hpp"

namespace adze::undo {

// Saving fails with `limit` before it would take the last of the disk's room. An urgent copy, of a file that adze is
// about to replace, may come closer to that.
enum class Need : std::uint8_t { routine, urgent };

class Contents {
 public:
  explicit Contents(os::Folder folder) : folder_(std::move(folder)) {}

  // Saves the first `size` bytes of the file, in bounded memory. `stale` when it is shorter.
  Result<Digest> save(int fd, std::uint64_t size, Need need) const;
  Result<Digest> save(std::string_view bytes, Need need) const;
  bool holds(const State& state) const;

  // A damaged copy gives an error only after its bytes were written.
  Result<> copy_to(int fd, const State& state) const;
  Result<std::string> read(const State& state) const;
  Result<> verify(const State& state) const;

  // Waits until the disk has these.
  Result<> sync(std::span<const State> states) const;
  // Removes all others. Nobody may be saving meanwhile.
  Result<> keep_only(std::vector<Digest> digests) const;

 private:
  using Sink = std::function<Result<>(std::string_view)>;

  Result<Digest> add(std::uint64_t size, Need need, const std::function<Result<Digest>(const Sink&)>& produce) const;
  Result<> pour(const State& state, const Sink& sink) const;

  os::Folder folder_;
};

}  // namespace adze::undo
