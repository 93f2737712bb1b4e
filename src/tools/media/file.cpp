#include "tools/media/file.hpp"

#include <array>

#include "base/text.hpp"
#include "workspace/image.hpp"
#include "workspace/names.hpp"
#include "workspace/snapshot.hpp"

namespace adze::media {
namespace {

// Eleven set bits, and layer III.
bool starts_with_mp3_frame(std::string_view start) {
  return start.size() > 1 && start[0] == '\xFF' && (static_cast<unsigned char>(start[1]) & 0xE6U) == 0xE2U;
}

Format format_by_start(std::string_view start) {
  const auto has = [&](std::size_t at, std::string_view mark) {
    return start.size() >= at && start.substr(at).starts_with(mark);
  };
  if (const std::string_view type = image_type(start); !type.empty()) {
    return {type == "image/jpeg" ? "jpg" : type.substr(type.find('/') + 1), type};
  }
  if (has(0, "RIFF") && has(8, "WAVE")) return {"wav", "audio/wav"};
  if (has(0, "ID3") || starts_with_mp3_frame(start)) return {"mp3", "audio/mpeg"};
  if (has(0, "fLaC")) return {"flac", "audio/flac"};
  if (has(0, "OggS")) return {"ogg", "audio/ogg"};
  if (has(4, "ftypM4A")) return {"m4a", "audio/mp4"};
  if (has(4, "ftyp")) return {"mp4", "video/mp4"};
  return {};
}

}  // namespace

Result<File> File::from(os::Fd fd) {
  std::array<char, 16> start{};
  const std::size_t count = TRY(os::read_at(fd.get(), start, 0));
  const std::uint64_t size = TRY(os::size_of(fd.get()));
  return File{std::move(fd), size, format_by_start({start.data(), count})};
}

Result<File> File::holding(std::string_view bytes) {
  os::Fd fd = TRY(os::open_scratch_file());
  TRY(os::write_all(fd.get(), bytes));
  return from(std::move(fd));
}

Result<File> File::open(const Workspace& workspace, const std::string& path, std::uint64_t max_bytes) {
  OpenFile opened = TRY(open_file(workspace.at(path)));
  File file = TRY(from(std::move(opened.fd)));
  if (file.size == 0) return fail(Code::invalid_arguments, "{} is empty.", escaped_name(path));
  if (file.size > max_bytes) {
    return fail(Code::too_large, "{} has {} bytes, and the limit is {}. Shorten or compress it first.",
                escaped_name(path), file.size, byte_size(max_bytes));
  }
  return file;
}

Result<std::string> File::bytes() const {
  std::string content(size, '\0');
  content.resize(TRY(os::read_at(fd.get(), content, 0)));
  return content;
}

}  // namespace adze::media
