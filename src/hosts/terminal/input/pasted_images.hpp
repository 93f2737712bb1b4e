// Images that come by a paste: a file that was dragged onto the terminal, or the clipboard's.
#pragma once

#include "base/cancel.hpp"
#include "os/files.hpp"

namespace adze::terminal {

// The images that a pasted text names, quoted, escaped or as URLs. Empty unless it names nothing else.
std::vector<Path> images_named_by(std::string_view pasted);

// Saves it in the cache folder, for a week. It may wait.
Result<Path> image_from_clipboard(const Cancel& cancel);

}  // namespace adze::terminal
