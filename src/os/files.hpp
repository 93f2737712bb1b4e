// adze's own files: settings, sessions and stores. The workspace's files go through os::Folder instead.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "base/cancel.hpp"
#include "os/fd.hpp"

namespace adze {
using Path = std::filesystem::path;
}

namespace adze::os {

bool exists(const Path& path);
bool is_folder(const Path& path);
// Sorted; empty when the folder cannot be read.
std::vector<Path> list_folder(const Path& folder);

Result<Fd> open_to_read(const Path& path);
// For a file that the user named, which may be a pipe.
Result<std::string> read_file(const Path& path, std::size_t limit);
// For a file that adze looks for by itself: a pipe or a device in its place is refused, since it could block.
Result<std::string> read_regular_file(const Path& path, std::size_t limit);

// New folders have mode 0700, new files 0600.
Result<> make_private_folders(const Path& folder);
Result<Fd> open_to_append(const Path& path);
// A file without a name, gone when it is closed.
Result<Fd> open_scratch_file();

enum class Durable : std::uint8_t { no, yes };
// Readers see the old content or the new. Makes the folders, writes through a link, and keeps an existing mode.
Result<> replace_file(const Path& path, std::string_view content, Durable durable = Durable::yes);

// Takes the lock of an open file, held until it is closed or the process ends. False when another has it.
bool try_lock(int fd);
// Takes a lock that others can hold too, and that makes `try_lock` fail for them. False while one has it alone.
bool try_shared_lock(int fd);
// Waits for it; `timeout` when another still has it then.
Result<> wait_for_lock(int fd, Millis timeout, const Cancel& cancel);
// Makes the file if need be and waits for its lock; `timeout` when that takes too long.
Result<Fd> lock_file(const Path& path, const Cancel& cancel = {}, Millis timeout = Millis(10'000));

}  // namespace adze::os
