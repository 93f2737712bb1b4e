// A number in a file, which the processes of one machine share.
#pragma once

#include <functional>

#include "base/text.hpp"
#include "os/files.hpp"

namespace adze::batch {

// A missing file holds 0.
inline double shared_number(const Path& file) {
  return parse_number(os::read_regular_file(file, 64).value_or("")).value_or(0);
}

inline Result<> change_shared_number(const Path& file, const std::function<double(double)>& change) {
  const os::Fd lock = TRY(os::lock_file(file.native() + ".guard"));
  return os::replace_file(file, fmt::format("{}", change(shared_number(file))), os::Durable::no);
}

}  // namespace adze::batch
