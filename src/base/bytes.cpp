#include "base/bytes.hpp"

#include <xxhash.h>

#include <array>
#include <random>

namespace adze {
namespace {

constexpr std::string_view base64_digits = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

}  // namespace

std::string content_hash(std::string_view bytes) {
  const XXH128_hash_t hash = XXH3_128bits(bytes.data(), bytes.size());
  return fmt::format("{:016x}{:016x}", hash.high64, hash.low64);
}

std::string to_base64(std::string_view bytes) {
  std::string text;
  text.reserve((bytes.size() + 2) / 3 * 4);
  unsigned held = 0;
  int bits = 0;
  for (const char c : bytes) {
    held = held << 8 | static_cast<unsigned char>(c);
    for (bits += 8; bits >= 6; bits -= 6) text += base64_digits[held >> (bits - 6) & 63];
  }
  if (bits > 0) text += base64_digits[held << (6 - bits) & 63];
  text.append((4 - text.size() % 4) % 4, '=');
  return text;
}

Result<std::string> from_base64(std::string_view text) {
  static constexpr auto values = [] {
    std::array<std::int8_t, 256> table{};
    table.fill(-1);
    for (std::int8_t value = 0; const unsigned char digit : base64_digits) table[digit] = value++;
    return table;
  }();
  text = text.substr(0, text.find_last_not_of('=') + 1);
  std::string bytes(text.size() * 3 / 4, '\0');
  char* next = bytes.data();
  unsigned held = 0;
  int bits = 0;
  for (const char c : text) {
    const std::int8_t digit = values[static_cast<unsigned char>(c)];
    if (digit < 0) return fail(Code::invalid_arguments, "The data is not base64.");
    held = held << 6 | static_cast<unsigned>(digit);
    bits += 6;
    if (bits >= 8) *next++ = static_cast<char>(held >> (bits -= 8));
  }
  return bytes;
}

std::string random_hex(std::size_t digits) {
  thread_local std::mt19937_64 random = [] {
    std::random_device device("/dev/urandom");  // the default source probes the CPU, which is slow in a VM
    return std::mt19937_64(std::uint64_t{device()} << 32 | device());
  }();
  std::string text;
  while (text.size() < digits) text += fmt::format("{:016x}", random());
  text.resize(digits);
  return text;
}

}  // namespace adze
