#include "hosts/batch/scratch.hpp"

#include "base/bytes.hpp"
#include "os/disk.hpp"

namespace adze::batch {

Result<Scratch> Scratch::in(const Path& parent) {
  for (Path lock : os::list_folder(parent)) {
    auto file = lock.extension() == ".lock" ? os::open_to_append(lock) : cancelled();
    if (file && os::try_lock(file->get())) (void)Scratch(lock.replace_extension(), std::move(*file));
  }
  TRY(os::make_private_folders(parent));
  for (;;) {
    const Path path = parent / random_hex(12);
    os::Fd lock = TRY(os::lock_file(path.native() + ".lock"));
    if (os::is_deleted(lock.get())) continue;  // another process took it for a leftover
    TRY(os::make_private_folders(path));
    return Scratch(path, std::move(lock));
  }
}

Scratch::~Scratch() {
  if (!lock_) return;
  os::remove_tree(path_);
  os::remove_file(path_.native() + ".lock");
}

}  // namespace adze::batch
