#include "tools/search/block_reader.hpp"

#include <utf8proc.h>

#include <bit>
#include <cstring>

#include "base/text.hpp"

namespace adze {

Result<> BlockReader::start_part(int fd, ByteRange part) {
  fd_ = fd;
  offset_ = part.offset;
  stop_at_ = part.offset + part.size;
  begin_ = end_ = 0;
  encoding_ = Encoding::utf8;
  inside_line_ = false;
  return read_more();
}

Result<> BlockReader::start(int fd) {
  TRY(start_part(fd, {0, UINT64_MAX}));
  if (held().starts_with(utf8_mark)) {
    begin_ += utf8_mark.size();
  } else if (held().starts_with("\xFF\xFE") || held().starts_with("\xFE\xFF")) {
    encoding_ = held().starts_with('\xFF') ? Encoding::utf16_little : Encoding::utf16_big;
    offset_ = 2;
    end_ = begin_;
    TRY(read_more());
  }
  if (looks_binary(held())) return fail(Code::not_text, "It is a binary file.");
  return {};
}

// What is held moves so that it ends on a cache line, and the new bytes start on one. Some processors copy from the
// kernel at little more than half speed to the address that malloc would give.
void BlockReader::make_room(std::size_t size) {
  constexpr std::size_t cache_line = 64;
  const std::size_t kept = end_ - begin_;
  if (buffer_.size() < kept + cache_line + size) buffer_.resize(kept + cache_line + size);
  const std::size_t start = -(reinterpret_cast<std::uintptr_t>(buffer_.data()) + kept) % cache_line;
  std::memmove(&buffer_[start], held().data(), kept);
  begin_ = start;
  end_ = start + kept;
}

Result<> BlockReader::read_more() {
  // Reads grow with a long line, so that looking for its end again and again stays linear.
  const std::size_t size = std::max(sizes_.read, std::bit_floor(end_ - begin_));
  if (encoding_ != Encoding::utf8) return read_more_utf16(size);
  make_room(size);
  const std::size_t count = TRY(os::read_at(fd_, {&buffer_[end_], std::min(size, stop_at_ - offset_)}, offset_));
  offset_ += count;
  end_ += count;
  at_end_ = count < size || offset_ == stop_at_;
  return {};
}

Result<> BlockReader::read_more_utf16(std::size_t size) {
  undecoded_.resize(size);
  const std::size_t count = TRY(os::read_at(fd_, undecoded_, offset_));
  at_end_ = count < size;
  make_room(2 * size);
  const std::size_t high = encoding_ == Encoding::utf16_little ? 1 : 0;
  const auto unit_at = [&](std::size_t at) {
    return static_cast<unsigned char>(undecoded_[at + high]) << 8 |
           static_cast<unsigned char>(undecoded_[at + 1 - high]);
  };
  std::size_t at = 0;
  // The last unit waits for the next read, since it may be half of a pair.
  for (; at + (at_end_ ? 2 : 4) <= count; at += 2) {
    std::int32_t character = unit_at(at);
    if ((character & 0xFC00) == 0xD800 && at + 4 <= count && (unit_at(at + 2) & 0xFC00) == 0xDC00) {
      at += 2;
      character = 0x10000 + ((character & 0x3FF) << 10 | (unit_at(at) & 0x3FF));
    }
    if (!utf8proc_codepoint_valid(character)) character = 0xFFFD;
    end_ += utf8proc_encode_char(character, reinterpret_cast<std::uint8_t*>(&buffer_[end_]));
  }
  offset_ += at;
  return {};
}

Result<std::optional<TextBlock>> BlockReader::next(const Cancel& cancel) {
  while (!cancel.stop_requested()) {
    const std::string_view text = held();
    if (at_end_ && text.empty()) return std::nullopt;
    const void* newline = nullptr;
    if (inside_line_) {
      newline = std::memchr(text.data(), '\n', text.size());
    } else if (!at_end_) {
      newline = ::memrchr(text.data(), '\n', text.size());
    }
    if (newline != nullptr || at_end_) {
      const std::size_t size = newline != nullptr ? static_cast<const char*>(newline) + 1 - text.data() : text.size();
      begin_ += size;
      return TextBlock{.text = text.substr(0, size), .starts_line = !std::exchange(inside_line_, false)};
    }
    if (text.size() > sizes_.longest_line) {
      begin_ = end_ - sizes_.overlap;
      return TextBlock{.text = text, .starts_line = !std::exchange(inside_line_, true), .ends_line = false};
    }
    TRY(read_more());
  }
  return cancelled();
}

}  // namespace adze
