#include "os/fd.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <system_error>

#include "base/text.hpp"
#include "os/portable.hpp"

namespace adze::os {
namespace {

// For a descriptor that another program has made non-blocking.
void await(int fd, short event) {
  pollfd watched{fd, event, 0};
  ::poll(&watched, 1, -1);
}

}  // namespace

void Fd::close() {
  const int saved = errno;  // a descriptor often goes out of scope between a failure and its report
  if (fd_ >= 0) ::close(std::exchange(fd_, -1));
  errno = saved;
}

std::unexpected<Error> system_error(std::string_view what, int number) {
  Code code = Code::failed;
  if (number == ENOENT || number == ENOTDIR) code = Code::not_found;
  if (number == EEXIST) code = Code::exists;
  return fail(code, "{}: {}", what, std::generic_category().message(number));
}

Result<Pipe> make_pipe() {
  std::array<int, 2> ends{};
  if (::pipe2(ends.data(), O_CLOEXEC) != 0) return system_error("Cannot make a pipe");
  return Pipe{Fd(ends[0]), Fd(ends[1])};
}

void set_nonblocking(int fd) { ::fcntl(fd, F_SETFL, ::fcntl(fd, F_GETFL) | O_NONBLOCK); }

bool is_terminal(int fd) { return ::isatty(fd) == 1; }

Result<std::size_t> read_some(int fd, std::span<char> buffer) {
  for (;;) {
    const ssize_t count = ::read(fd, buffer.data(), buffer.size());
    if (count >= 0) return static_cast<std::size_t>(count);
    if (errno == EAGAIN) {
      await(fd, POLLIN);
    } else if (errno != EINTR) {
      return system_error("Cannot read");
    }
  }
}

Result<std::size_t> read_at(int fd, std::span<char> buffer, std::uint64_t offset) {
  std::size_t filled = 0;
  while (filled < buffer.size()) {
    const ssize_t count = uninterrupted([&] {
      return ::pread(fd, buffer.data() + filled, buffer.size() - filled, static_cast<off_t>(offset + filled));
    });
    if (count < 0) return system_error("Cannot read");
    if (count == 0) break;
    filled += static_cast<std::size_t>(count);
  }
  return filled;
}

Result<std::string> read_all(int fd, std::size_t limit) {
  const std::uint64_t expected = size_of(fd).value_or(0);
  std::string bytes;
  std::size_t filled = 0;
  while (std::max(expected, filled) <= limit) {
    if (filled == bytes.size()) bytes.resize(std::max({expected + 1, filled * 2, std::size_t{512}}));
    const std::size_t count = TRY(read_some(fd, std::span(bytes).subspan(filled)));
    if (count == 0) {
      bytes.resize(filled);
      return bytes;
    }
    filled += count;
  }
  return fail(Code::too_large, "It is larger than the limit of {}", byte_size(limit));
}

Result<std::size_t> write_some(int fd, std::string_view bytes) {
  const ssize_t count = uninterrupted([&] { return ::write(fd, bytes.data(), bytes.size()); });
  if (count < 0 && errno != EAGAIN) return system_error("Cannot write");
  return static_cast<std::size_t>(std::max<ssize_t>(count, 0));
}

Result<> write_all(int fd, std::string_view bytes) {
  while (!bytes.empty()) {
    const std::size_t count = TRY(write_some(fd, bytes));
    bytes.remove_prefix(count);
    if (count == 0) await(fd, POLLOUT);
  }
  return {};
}

Result<> sync(int fd) {
  if (::fsync(fd) != 0 && errno != EINVAL) return system_error("Cannot write to the disk");
  return {};
}

Result<std::uint64_t> size_of(int fd) {
  struct stat status{};
  if (::fstat(fd, &status) != 0) return system_error("Cannot examine a file");
  return static_cast<std::uint64_t>(status.st_size);
}

}  // namespace adze::os
