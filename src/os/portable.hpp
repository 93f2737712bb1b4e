// What glibc has and musl lacks. For src/os/ alone.
#pragma once

#include <sys/syscall.h>
#include <unistd.h>
#include <cerrno>

namespace adze::os {

// Makes a system call again for as long as a signal interrupts it.
template <class Call>
auto uninterrupted(const Call& call) {
  for (;;) {
    if (const auto result = call(); result != -1 || errno != EINTR) return result;
  }
}

// The kernel's RENAME_NOREPLACE and RENAME_EXCHANGE, whose header conflicts with <sys/mount.h>.
enum class Rename : unsigned char { no_replace = 1, exchange = 2 };

inline int rename_with(int from, const char* name, int to, const char* new_name, Rename how) {
  return static_cast<int>(::syscall(SYS_renameat2, from, name, to, new_name, static_cast<unsigned>(how)));
}

}  // namespace adze::os
