// `@path` in a prompt attaches that file.
#pragma once

#include "core/message.hpp"
#include "workspace/folder_set.hpp"

namespace adze {

// A screenshot is seldom inside the project, so a person at the terminal may name one anywhere.
enum class Images : std::uint8_t { from_the_folders, from_anywhere };

// Text files follow the prompt, and images go with it. A word that names no file is only a word; `warn` hears of a file
// that cannot be attached.
Message with_attachments(const std::string& typed, const FolderSet& folders, Images images,
                         const std::function<void(std::string)>& warn);

}  // namespace adze
