// The bytes that a deploy makes public. They are copied before anyone is asked, so what was approved is what is
// published, whatever happens to the workspace in between. Reading is thread-safe.
#pragma once

#include <algorithm>
#include <functional>

#include "os/files.hpp"
#include "os/http.hpp"

namespace adze::deploy {

inline constexpr std::size_t max_files = 500;
inline constexpr std::uint64_t max_file_bytes = std::uint64_t{50} << 20;
inline constexpr std::uint64_t max_site_bytes = std::uint64_t{200} << 20;

inline constexpr std::string_view index_page = "index.html";

struct BundledFile {
  std::string name;    // its public path, below the deploy's own
  std::string source;  // its real path in the workspace
  std::uint64_t offset = 0;
  std::uint64_t size = 0;
};

enum class Hash : std::uint8_t { md5, sha1, sha256 };

struct Bundle {
  os::Fd content;  // the files, end to end
  std::vector<BundledFile> files;
  std::vector<std::string> inlined;   // the paths of what an exported page holds
  std::vector<std::string> warnings;  // for whoever approves it, and for the model

  std::uint64_t size() const { return files.empty() ? 0 : files.back().offset + files.back().size; }
  // What the URL leads to: the site's index, or else the first file.
  std::string entry() const {
    return files.empty() || std::ranges::count(files, index_page, &BundledFile::name) > 0 ? std::string(index_page)
                                                                                          : files.front().name;
  }
  os::FileSpan span_of(const BundledFile& file) const { return {content.get(), file.size, file.offset}; }
  // With the charset, where it is text in UTF-8.
  std::string content_type_of(const BundledFile& file) const;
};

// `stale` when the file ends before the span does.
Result<> copy_span(const os::FileSpan& from, int to, const Cancel& cancel);
// In lower-case hex.
Result<std::string> digest_of(const os::FileSpan& span, Hash hash, const Cancel& cancel);

// By the name's extension, as web servers do it.
std::string_view media_type_of(std::string_view name);

}  // namespace adze::deploy
