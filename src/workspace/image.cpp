#include "workspace/image.hpp"

#include <stb/stb_image.h>
#include <stb/stb_image_resize.h>
#include <stb/stb_image_write.h>
#include <webp/decode.h>

#include <algorithm>
#include <memory>

#include "base/allowance.hpp"
#include "base/bytes.hpp"
#include "base/text.hpp"

namespace adze {
namespace {

constexpr int max_image_side = 2000;
constexpr std::uint64_t max_decoding_bytes = std::uint64_t{400} << 20;
constexpr std::size_t max_sent_image_bytes = 3'750'000;  // 5 MB as base64

struct Bitmap {
  int width = 0;
  int height = 0;
  int channels = 0;
  std::unique_ptr<unsigned char, void (*)(void*)> pixels{nullptr, stbi_image_free};
};

// Follows the blocks to the trailer, after which a file may hold anything.
bool gif_has_trailer(std::string_view bytes) {
  const auto byte = [&](std::size_t at) -> std::size_t {
    return at < bytes.size() ? static_cast<unsigned char>(bytes[at]) : 0;
  };
  const auto palette_bytes = [&](std::size_t flags_at) {
    return (byte(flags_at) & 0x80) != 0 ? std::size_t{6} << (byte(flags_at) & 7) : 0;
  };
  for (std::size_t at = 13 + palette_bytes(10); at < bytes.size(); ++at) {
    if (bytes[at] == '\0') continue;  // some encoders end a block twice
    if (bytes[at] != ',' && bytes[at] != '!') return bytes[at] == ';';
    at += bytes[at] == ',' ? 11 + palette_bytes(at + 9) : 2;
    while (byte(at) != 0) at += byte(at) + 1;
  }
  return false;
}

// The decoder makes do with a file that lacks its end. Others do not.
bool has_its_end(std::string_view bytes, std::string_view type) {
  if (type == "image/png") return bytes.contains("IEND\xAE\x42\x60\x82");
  return type != "image/gif" || gif_has_trailer(bytes);
}

// Zero for a number that is too large.
int big_endian_at(std::string_view bytes, std::size_t offset) {
  std::uint32_t number = 0;
  for (const unsigned char byte : bytes.substr(offset, 4)) number = number << 8 | byte;
  return std::max(static_cast<int>(number), 0);
}

// The decoder would take all that the data inflates to, however few pixels the header names.
bool inflates_within(std::string_view png, std::size_t most) {
  constexpr std::size_t best_ratio = 1032;  // of deflate
  if (png.size() * best_ratio <= most + (std::size_t{32} << 20)) return true;
  std::string data;
  for (std::size_t at = 8; at + 12 <= png.size();) {
    const auto size = static_cast<std::size_t>(big_endian_at(png, at));
    if (png.substr(at + 4, 4) == "CgBI") return false;  // Apple's variant, which no provider takes
    if (png.substr(at + 4, 4) == "IEND") break;
    if (png.substr(at + 4, 4) == "IDAT") data += png.substr(at + 8, size);
    at += 12 + size;
  }
  const auto room = std::make_unique_for_overwrite<char[]>(most);
  return stbi_zlib_decode_buffer(room.get(), static_cast<int>(most), data.data(), static_cast<int>(data.size())) >= 0;
}

// Its size alone, from its header.
Result<Bitmap> measure_image(std::string_view bytes, std::string_view type) {
  const auto* data = reinterpret_cast<const unsigned char*>(bytes.data());
  Bitmap bitmap;
  WebPBitstreamFeatures webp{};
  if (type == "image/png") {
    // stb tells no size where it finds that too large.
    if (bytes.size() > 25 && bytes.substr(12, 4) == "IHDR")
      bitmap = {big_endian_at(bytes, 16), big_endian_at(bytes, 20)};
  } else if (type != "image/webp") {
    stbi_info_from_memory(data, static_cast<int>(bytes.size()), &bitmap.width, &bitmap.height, &bitmap.channels);
  } else if (WebPGetFeatures(data, bytes.size(), &webp) == VP8_STATUS_OK) {
    if (webp.has_animation != 0) return fail(Code::not_text, "It is an animated WebP. Convert one frame to PNG.");
    bitmap = {webp.width, webp.height, webp.has_alpha != 0 ? 4 : 3};
  }
  return bitmap;
}

// What the decoders hold at their peak.
std::uint64_t bytes_for_a_pixel(std::string_view bytes, std::string_view type) {
  if (type == "image/png") return bytes.size() > 28 ? (bytes[24] == 16 ? 2 : 1) * (bytes[28] == 0 ? 8 : 12) : 8;
  if (type != "image/jpeg") return 9;
  // In compressed data each byte FF is followed by a zero, so this is the mark of a progressive file.
  return bytes.contains("\xFF\xC2") ? 12 : 6;
}

Result<Bitmap> decode_image(std::string_view bytes, std::string_view type, Bitmap bitmap) {
  const auto* data = reinterpret_cast<const unsigned char*>(bytes.data());
  const int size = static_cast<int>(bytes.size());
  const auto fits_its_header = [&] {
    const std::size_t row = (bytes[24] == 16 ? 8 : 4) * static_cast<std::size_t>(bitmap.width) + 8;
    return inflates_within(bytes, row * bitmap.height + 65536);
  };
  if (type == "image/webp") {
    const auto decode = bitmap.channels == 4 ? WebPDecodeRGBA : WebPDecodeRGB;
    bitmap.pixels = {decode(data, bytes.size(), nullptr, nullptr), WebPFree};
  } else if (bitmap.width > 0 && has_its_end(bytes, type) && (type != "image/png" || fits_its_header())) {
    bitmap.channels = type == "image/jpeg" ? 3 : 4;
    bitmap.pixels.reset(stbi_load_from_memory(data, size, &bitmap.width, &bitmap.height, nullptr, bitmap.channels));
    const char* reason = bitmap.pixels ? nullptr : stbi_failure_reason();
    if (reason != nullptr && std::string_view(reason) == "outofmem") {
      return fail(Code::too_large, "There is not enough memory to decode the image.");
    }
  }
  if (!bitmap.pixels) return fail(Code::not_text, "It begins as an image ({}), but is damaged or cut off.", type);
  return bitmap;
}

Result<std::string> encode_scaled(const Bitmap& bitmap, int longest_side, bool as_png) {
  const auto scaled = [&](std::int64_t side) {
    return std::max(1, static_cast<int>(side * longest_side / std::max(bitmap.width, bitmap.height)));
  };
  const int width = scaled(bitmap.width);
  const int height = scaled(bitmap.height);
  const int channels = bitmap.channels;
  std::vector<unsigned char> pixels(static_cast<std::size_t>(width) * height * channels);
  std::string bytes;
  const auto append = [](void* out, void* data, int size) {
    static_cast<std::string*>(out)->append(static_cast<const char*>(data), size);
  };
  const bool done =
      stbir_resize_uint8_srgb(bitmap.pixels.get(), bitmap.width, bitmap.height, 0, pixels.data(), width, height, 0,
                              channels, channels == 4 ? 3 : STBIR_ALPHA_CHANNEL_NONE, 0) != 0 &&
      (as_png ? stbi_write_png_to_func(append, &bytes, width, height, channels, pixels.data(), 0)
              : stbi_write_jpg_to_func(append, &bytes, width, height, channels, pixels.data(), 85)) != 0;
  if (!done) return fail(Code::too_large, "There is not enough memory to scale the image.");
  return bytes;
}

}  // namespace

std::string_view image_type(std::string_view bytes) {
  if (bytes.starts_with("\x89PNG\r\n\x1A\n")) return "image/png";
  if (bytes.starts_with("\xFF\xD8\xFF")) return "image/jpeg";
  // These two marks are letters, which a text may begin with too.
  const bool binary = std::ranges::any_of(bytes.substr(0, 16), [](unsigned char c) { return c < '\t'; });
  if (binary && (bytes.starts_with("GIF87a") || bytes.starts_with("GIF89a"))) return "image/gif";
  if (binary && bytes.size() >= 12 && bytes.starts_with("RIFF") && bytes.substr(8, 4) == "WEBP") return "image/webp";
  return {};
}

Result<Image> image_from(std::string_view bytes, const Cancel& cancel) {
  const std::string_view type = image_type(bytes);
  if (type.empty()) return fail(Code::not_text, "It is no PNG, JPEG, GIF or WebP image.");
  if (bytes.size() > max_image_bytes) {
    return fail(Code::too_large, "The image has {}; the limit is {}.", byte_size(bytes.size()),
                byte_size(max_image_bytes));
  }
  Bitmap size = TRY(measure_image(bytes, type));
  const std::uint64_t pixels = std::int64_t{size.width} * size.height;
  const std::uint64_t each = bytes_for_a_pixel(bytes, type);
  if (pixels > max_decoding_bytes / each) {
    return fail(Code::too_large,
                "The image has {}x{} pixels; the limit for its kind is {} million. A command can scale it down.",
                size.width, size.height, max_decoding_bytes / each / 1'000'000);
  }
  const Allowance::Share share = TRY(Allowance::take(pixels * each, cancel));
  const Bitmap bitmap = TRY(decode_image(bytes, type, std::move(size)));
  const int side = std::max(bitmap.width, bitmap.height);
  if (side <= max_image_side && bytes.size() <= max_sent_image_bytes) return Image{std::string(type), to_base64(bytes)};
  const bool as_png = bitmap.channels == 4;
  for (int longest = std::min(side, max_image_side);; longest = longest * 2 / 3) {
    const std::string scaled = TRY(encode_scaled(bitmap, longest, as_png));
    if (scaled.size() <= max_sent_image_bytes) return Image{as_png ? "image/png" : "image/jpeg", to_base64(scaled)};
  }
}

}  // namespace adze
