// The diff that a review looks at.
#pragma once

#include "workspace/workspace.hpp"

namespace adze::review {

// With neither, the changes that are not committed.
struct Subject {
  std::string base;
  std::string commit;
};

struct Changes {
  std::string diff;
  std::string commit;                  // in full, where one is reviewed
  std::vector<std::string> left_out;   // files that the model may not read
  std::vector<std::string> not_shown;  // new files that are too large, or no regular files
};

Result<Changes> changes_of(const Workspace& workspace, const Subject& subject, const Cancel& cancel);

// Parts of about `most_bytes`, cut between files where that is possible. Each part names its files.
std::vector<std::string> in_parts(std::string_view diff, std::size_t most_bytes);

}  // namespace adze::review
