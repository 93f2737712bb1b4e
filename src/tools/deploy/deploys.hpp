// Publishing and unpublishing, with the record of what this user has made public. Safe beside other adze.
#pragma once

#include "core/message.hpp"
#include "tools/deploy/backend.hpp"

namespace adze::deploy {

struct Record {
  std::string id;  // the same for each deploy of one name to one place
  std::string name;
  std::string mode;
  std::string path;
  std::string workspace;
  std::string url;
  std::int64_t time = 0;
  std::int64_t files = 0;
  std::int64_t bytes = 0;
  Destination destination;
};

using Warn = std::function<void(const std::string&)>;

Result<> check_name(std::string_view name);

// What a record and a pending action both store.
Json stored_form(const Publication& publication);
// `not_found` when it is not there.
Result<Json> read_stored(const Path& file);

// The latest first. `warn` is told of each record that cannot be read.
std::vector<Record> list_deploys(const Warn& warn);

// A file with another ending than its earlier version is published under the earlier name too, so links keep working.
Result<> keep_earlier_url(Publication& publication);
// Why the destination cannot take it, as far as that shows without a request.
Result<> check_destination(const Publication& publication);
// For whoever approves it: the URL, what it replaces, and each file.
std::string describe(const Publication& publication);

Result<ToolResult> publish(const Publication& publication, const KeyFinder& find_key, const Progress& progress,
                           const Cancel& cancel);
Result<> unpublish(const Record& record, const KeyFinder& find_key, const Cancel& cancel);
// Drops the record, and leaves what is public.
Result<> forget(const Record& record);

}  // namespace adze::deploy
