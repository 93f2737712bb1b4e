// Reads a text file of any size as blocks of whole lines, in UTF-8 and without byte-order mark, in bounded memory.
#pragma once

#include <optional>
#include <vector>

#include "base/cancel.hpp"
#include "os/fd.hpp"

namespace adze {

// A line that is too long to hold comes in pieces that overlap, each a block of its own.
struct TextBlock {
  std::string_view text;  // valid until the next block is read
  bool starts_line = true;
  bool ends_line = true;

  bool is_piece() const { return !starts_line || !ends_line; }
};

struct ByteRange {
  std::uint64_t offset = 0;
  std::uint64_t size = 0;
};

// One reader serves file after file, and keeps its buffer.
class BlockReader {
 public:
  struct Sizes {
    std::size_t read = 128 << 10;  // small enough to stay in the processor's cache
    std::size_t longest_line = 2 << 20;
    std::size_t overlap = 64 << 10;
  };
  // As in git, a file is binary when it has a NUL among this many first bytes.

  BlockReader() = default;
  explicit BlockReader(Sizes sizes) : sizes_(sizes) {}

  // `not_text` for a binary file. The descriptor must stay open while blocks are read.
  Result<> start(int fd);
  // For some whole lines of a file that is known to be text, and no UTF-16.
  Result<> start_part(int fd, ByteRange part);
  // Where in the file the next block starts. Nothing in UTF-16.
  std::optional<std::uint64_t> place() const {
    return encoding_ == Encoding::utf8 ? std::optional(offset_ - held().size()) : std::nullopt;
  }
  // Nothing at the end of the file.
  Result<std::optional<TextBlock>> next(const Cancel& cancel);

 private:
  enum class Encoding : std::uint8_t { utf8, utf16_little, utf16_big };

  std::string_view held() const { return {buffer_.data() + begin_, end_ - begin_}; }
  void make_room(std::size_t size);
  Result<> read_more();
  Result<> read_more_utf16(std::size_t size);

  Sizes sizes_;
  std::vector<char> buffer_;
  std::vector<char> undecoded_;
  std::size_t begin_ = 0;
  std::size_t end_ = 0;

  int fd_ = -1;
  std::uint64_t offset_ = 0;
  std::uint64_t stop_at_ = UINT64_MAX;
  Encoding encoding_ = Encoding::utf8;
  bool at_end_ = false;
  bool inside_line_ = false;
};

}  // namespace adze
