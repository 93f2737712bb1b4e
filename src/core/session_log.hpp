// The Session log interface: append-only entries, and larger things kept beside them. See docs/sessions.md.
#pragma once

#include <functional>

#include "base/json.hpp"

namespace adze {

// Not thread-safe: its Transcript guards it.
class SessionLog {
 public:
  using OnEntry = std::function<void(const Json&)>;

  virtual ~SessionLog() = default;

  virtual const std::string& id() const = 0;

  // `entry` is a JSON object as text; the log adds `id` and `parent`. What cannot be written now is kept and written
  // by a later append or flush, so an error means "not on disk yet".
  virtual Result<> append(std::string_view entry) = 0;
  virtual std::string latest_id() const = 0;
  virtual Result<> flush() = 0;
  // Flushes, and waits for the disk.
  virtual Result<> sync() = 0;

  // The entries that lead to the latest one, oldest first. With `holding`, only those whose text holds it.
  virtual Result<> replay(const OnEntry& on_entry, std::string_view holding) = 0;
  // The next entry takes the place of this one: it gets the same parent.
  virtual Result<> rewind_to_before(std::string_view entry_id) = 0;

  // `name` is made of letters, digits, `-` and `_`. The oldest blobs give way to new ones.
  virtual Result<> put_blob(const std::string& name, std::string_view bytes) = 0;
  virtual Result<std::string> get_blob(const std::string& name) = 0;
};

}  // namespace adze
