// Making and removing the entries of an open folder. `name` is one entry, not a path, and no link is followed.
#pragma once

#include <cstdint>
#include <string>

#include "os/fd.hpp"

namespace adze::os::entry {

Result<std::string> link_target(int folder, const std::string& name);

// Each fails with `exists` when the name is taken. The umask applies.
Result<Fd> make_file(int folder, const std::string& name, std::uint32_t permissions = 0600);
Result<> make_folder(int folder, const std::string& name, std::uint32_t permissions = 0700);
Result<> make_link(int folder, const std::string& name, const std::string& target);

// Takes the place of any file or link called `to`.
Result<> rename(int folder, const std::string& from, const std::string& to);
// `exists` when the new name is taken.
Result<> move(int from, const std::string& name, int to, const std::string& new_name);
Result<> remove(int folder, const std::string& name);
// `exists` when it is not empty.
Result<> remove_folder(int folder, const std::string& name);

enum class Writing : std::uint8_t { anywhere, at_the_end };
Result<Fd> open_to_write(int folder, const std::string& name, Writing writing = Writing::anywhere);
Result<> truncate(int fd, std::uint64_t size);
// A rename would replace a file whatever its mode says, so this is asked first.
Result<> check_writable(int folder, const std::string& name);

// Gives the file `to` all the bytes of `from` and no others, and leaves its position at the end.
Result<> copy_content(int from, int to);
// Gives `to` the owner, mode and extended attributes (ACLs among them) of `from`. False when `to` still cannot stand in
// for it: `from` has further names, or an owner that this process cannot give.
Result<bool> copy_identity(int from, int to);

// The empty name stands for the descriptor itself.
Result<> set_mode(int folder, const std::string& name, std::uint32_t permissions);
Result<> set_modified(int fd, std::int64_t nanoseconds);

// Waits until the disk has all that was written to the file system that holds `fd`.
Result<> sync_all(int fd);
// Differs after each start of the machine. Empty when it is not known.
std::string boot_id();

}  // namespace adze::os::entry
