#include "tools/search/gram_filter.hpp"

#include <algorithm>
#include <bit>
#include <cstring>
#include <type_traits>
#include <utility>

namespace adze {
namespace {

constexpr unsigned gram_hash_bits = 19;

GramLength gram_length_for(std::uint64_t text_size) {
  if (text_size < 4 << 10) return GramLength::three;
  return text_size < 100 << 10 ? GramLength::four : GramLength::four_and_six;
}

// Setting bit 5 lowers the case of letters. That it also merges some other bytes only lets more through.
template <std::size_t Size, class OnHash>
void for_each_gram(std::string_view text, OnHash on_hash) {
  if (text.size() < Size) return;
  const char* const last = text.end() - Size;
#pragma GCC unroll 4
  for (const char* at = text.begin(); at <= last; ++at) {
    // Two loads of a size that the processor has, which may overlap.
    using Half = std::conditional_t<Size <= 4, std::uint16_t, std::uint32_t>;
    Half low = 0;
    Half high = 0;
    std::memcpy(&low, at, sizeof low);
    std::memcpy(&high, at + Size - sizeof high, sizeof high);
    const std::uint64_t gram = low | std::uint64_t{high} << 8 * sizeof low | 0x2020202020202020;
    // A small filter uses the hash's low bits alone, so these too must depend on each byte.
    on_hash(static_cast<std::uint32_t>((Size <= 4 ? gram : gram ^ gram >> 40) * 0x9E3779B97F4A7C15 >>
                                       (64 - gram_hash_bits)));
  }
}

// The most telling first.
template <class OnHash>
void for_each_gram(std::string_view text, GramLength length, OnHash on_hash) {
  if (length == GramLength::four_and_six) for_each_gram<6>(text, on_hash);
  length == GramLength::three ? for_each_gram<3>(text, on_hash) : for_each_gram<4>(text, on_hash);
}

}  // namespace

Grams::Grams(std::string_view literal) {
  for (const GramLength length : {GramLength::three, GramLength::four, GramLength::four_and_six}) {
    for_each_gram(literal, length, [&](std::uint32_t hash) { by_length[std::to_underlying(length)].push_back(hash); });
  }
}

GramFilter::GramFilter(std::span<const std::uint64_t> words, GramLength length) : size_(words.size()), length_(length) {
  auto copy = std::make_shared<std::uint64_t[]>(size_);
  std::ranges::copy(words, copy.get());
  words_ = std::move(copy);
}

std::span<const std::uint32_t> GramFilter::hashes_of(const Grams& literal) const {
  if (size_ == 0) return {};
  return literal.by_length[std::to_underlying(length_)];
}

bool GramFilter::may_hold(const Grams& literal) const {
  return std::ranges::all_of(hashes_of(literal),
                             [this](std::uint32_t hash) { return (word_of(hash) >> hash % 64 & 1) != 0; });
}

GramFilter::Builder::Builder(std::uint64_t text_size)
    : length_(gram_length_for(text_size)),
      seen_(std::bit_ceil(std::clamp<std::uint64_t>(2 * text_size, 64, 1 << gram_hash_bits))) {}

void GramFilter::Builder::add(std::string_view text) {
  const auto mark = [seen = seen_.data(), mask = seen_.size() - 1](std::uint32_t hash) { seen[hash & mask] = 1; };
  for_each_gram(text, length_, mark);
}

GramFilter GramFilter::Builder::finish() const {
  std::vector<std::uint64_t> words(seen_.size() / 64);
  for (std::size_t at = 0; at < seen_.size(); at += 8) {
    static_assert(std::endian::native == std::endian::little);
    std::uint64_t eight = 0;
    std::memcpy(&eight, &seen_[at], sizeof eight);
    // The product gathers the low bit of each byte in the top byte.
    words[at / 64] |= eight * 0x0102040810204080 >> 56 << at % 64;
  }
  // Halves are laid over each other for as long as at most three in seven of the bits are then set.
  for (std::size_t half = words.size() / 2; half > 0; half /= 2) {
    std::vector<std::uint64_t> folded(half);
    std::size_t set = 0;
    for (std::size_t at = 0; at < half; ++at) {
      folded[at] = words[at] | words[half + at];
      set += std::popcount(folded[at]);
    }
    if (7 * set > 3 * (64 * half)) break;
    words = std::move(folded);
  }
  return {words, length_};
}

}  // namespace adze
