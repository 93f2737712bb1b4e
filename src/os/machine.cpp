#include "os/machine.hpp"

#include <sys/random.h>
#include <unistd.h>

#include <algorithm>
#include <array>

#include "base/text.hpp"
#include "os/files.hpp"
#include "os/socket.hpp"

#ifdef __x86_64__
#include <cpuid.h>
#endif

namespace adze::os {

std::uint64_t memory_bytes() {
  std::int64_t bytes = std::int64_t{::sysconf(_SC_PHYS_PAGES)} * ::sysconf(_SC_PAGESIZE);
  // A container sees its own group at the root: in version 2, then version 1.
  for (const char* path : {"/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes"}) {
    const std::string limit = read_file(path, 1 << 16).value_or("");
    bytes = std::min(bytes, parse_integer(trim(limit)).value_or(bytes));
  }
  return static_cast<std::uint64_t>(bytes);
}

bool has_avx2() {
#if defined(__x86_64__)
  // The static program's runtime library lacks __builtin_cpu_supports.
  static const bool found = [] {
    unsigned a = 0, b = 0, c = 0, d = 0;
    if (__get_cpuid(1, &a, &b, &c, &d) == 0 || (c & bit_OSXSAVE) == 0) return false;
    __asm__("xgetbv" : "=a"(a), "=d"(d) : "c"(0));
    const bool kernel_saves_registers = (a & 6) == 6;
    return kernel_saves_registers && __get_cpuid_count(7, 0, &a, &b, &c, &d) != 0 && (b & bit_AVX2) != 0;
  }();
  return found;
#else
  return false;
#endif
}

Result<int> free_loopback_port() { return TRY(listen_on_loopback()).port; }

Result<std::string> random_secret() {
  std::array<std::uint64_t, 2> bits{};
  if (::getentropy(bits.data(), sizeof bits) != 0) return system_error("Cannot get random bytes");
  return fmt::format("{:016x}{:016x}", bits[0], bits[1]);
}

}  // namespace adze::os
