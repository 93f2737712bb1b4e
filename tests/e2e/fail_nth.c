// Preloaded into adze, it fails the call number FAIL_NTH to a file under FAIL_UNDER with the error FAIL_WITH, and then
// makes the file FAIL_MARK.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

static atomic_int left;
static int error, owner;
static const char *under, *mark;

__attribute__((constructor)) static void start(void) {
  unsetenv("LD_PRELOAD");
  left = atoi(getenv("FAIL_NTH"));
  error = atoi(getenv("FAIL_WITH"));
  under = getenv("FAIL_UNDER");
  mark = getenv("FAIL_MARK");
  owner = getpid();
}

static int fails(int fd, const char *path) {
  char link[32], target[4096] = "";
  if (getpid() != owner) return 0;
  if (path[0] != '/') {
    snprintf(link, sizeof link, "/proc/self/fd/%d", fd);
    if (readlink(link, target, sizeof target - 1) < 0) return 0;
    path = target;
  }
  if (strncmp(path, under, strlen(under)) != 0 || --left != 0) return 0;
  symlink(path, mark);
  errno = error;
  return 1;
}

// Each takes at most six arguments of a register each. A full disk fails only what writes.
#define WRAP(type, name, writes, fd, path)                                                   \
  type name##_wrapped(long a, long b, long c, long d, long e, long f) __asm__(#name);        \
  type name##_wrapped(long a, long b, long c, long d, long e, long f) {                      \
    if (((writes) || error == EIO) && fails((int)(fd), (const char *)(path))) return -1;     \
    return ((type(*)(long, long, long, long, long, long))dlsym(RTLD_NEXT, #name))(a, b, c, d, e, f); \
  }

WRAP(long, read, 0, a, "")
WRAP(long, pread, 0, a, "")
WRAP(long, write, 1, a, "")
WRAP(long, pwrite, 1, a, "")
WRAP(long, copy_file_range, 1, c, "")
WRAP(int, fsync, 1, a, "")
WRAP(int, fdatasync, 1, a, "")
WRAP(int, ftruncate, 1, a, "")
WRAP(int, open, b &O_CREAT, -1, a)
WRAP(int, openat, c &O_CREAT, a, b)
WRAP(int, mkdir, 1, -1, a)
WRAP(int, mkdirat, 1, a, b)
WRAP(int, rename, 1, -1, b)
WRAP(int, renameat, 1, c, d)
WRAP(int, linkat, 1, c, d)
WRAP(int, unlinkat, 0, a, b)

long syscall_wrapped(long number, long a, long b, long c, long d, long e, long f) __asm__("syscall");
long syscall_wrapped(long number, long a, long b, long c, long d, long e, long f) {
  if (number == SYS_renameat2 && fails((int)c, (const char *)d)) return -1;
  if (number == SYS_openat2 && error == EIO && fails((int)a, (const char *)b)) return -1;
  return ((long (*)(long, ...))dlsym(RTLD_NEXT, "syscall"))(number, a, b, c, d, e, f);
}
