#include "hosts/terminal/input/pasted_images.hpp"

#include "app/mentions.hpp"
#include "base/bytes.hpp"
#include "base/text.hpp"
#include "os/disk.hpp"
#include "os/http.hpp"
#include "os/run.hpp"
#include "tools/skills/expand.hpp"
#include "workspace/image.hpp"

namespace adze::terminal {

std::vector<Path> images_named_by(std::string_view pasted) {
  if (pasted.size() > 16384) return {};
  const auto image_at = [](const std::string& word) {
    const Path path = word.starts_with("file:///") ? Path(os::percent_decode(word.substr(7))) : os::expand_home(word);
    return path.is_absolute() && is_image_name(path.native()) && !path.native().contains('"') && os::file_size(path) > 0
               ? path
               : Path();
  };
  if (Path whole = image_at(std::string(trim(pasted))); !whole.empty()) return {std::move(whole)};
  std::vector<Path> images;
  for (const std::string& word : skills::split_arguments(pasted)) {
    if (images.emplace_back(image_at(word)).empty()) return {};
  }
  return images;
}

Result<Path> image_from_clipboard(const Cancel& cancel) {
  std::vector<std::vector<std::string>> readers = {{"wl-paste", "--type", "image/png"},
                                                   {"xclip", "-selection", "clipboard", "-t", "image/png", "-o"}};
  std::erase_if(readers, [](const auto& words) { return !os::find_program(words.front()); });
  if (readers.empty())
    return fail(
        Code::unavailable,
        "Reading the clipboard needs wl-paste (the package wl-clipboard) or xclip. You can also drag the file here.");
  for (const auto& words : readers) {
    const auto read =
        os::run({.arguments = words}, {.timeout = Millis(5000), .keep_bytes = max_image_bytes / 2}, cancel);
    if (!read || read->exit_code != 0 || image_type(read->out).empty()) continue;
    if (read->dropped_bytes > 0)
      return fail(Code::too_large, "The image is larger than {}.", byte_size(max_image_bytes));
    const Path folder = os::cache_folder() / "pasted";
    for (const Path& old : os::list_folder(folder)) {
      std::error_code gone;
      if (std::filesystem::last_write_time(old, gone) < std::chrono::file_clock::now() - std::chrono::days(7))
        os::remove_file(old);
    }
    Path file = folder / fmt::format("clipboard-{}.png", random_hex(6));
    TRY(os::replace_file(file, read->out, os::Durable::no));
    return file;
  }
  return fail(Code::not_found, "The clipboard holds no image. Your terminal's own key pastes text.");
}

}  // namespace adze::terminal
