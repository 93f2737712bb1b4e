// `@path` in a prompt attaches that file.
#pragma once

#include "core/event.hpp"
#include "core/message.hpp"
#include "workspace/folder_set.hpp"
#include "workspace/seen.hpp"

namespace adze {

// A person at the terminal may name an image anywhere, since a screenshot is seldom inside the project, and hears what
// became of each mention. A script hears only of files that cannot be attached.
enum class Mentioner : std::uint8_t { script, person };

bool is_image_name(std::string_view name);

// Texts follow the prompt, and images go with it.
Message with_attachments(const std::string& typed, const FolderSet& folders, const Seen& seen, Mentioner who,
                         const std::function<void(event::Notice)>& tell);

}  // namespace adze
