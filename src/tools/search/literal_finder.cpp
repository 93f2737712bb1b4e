#include "tools/search/literal_finder.hpp"

#include <bit>

#include "base/text.hpp"
#include "os/machine.hpp"

#ifdef __x86_64__
#include <immintrin.h>
#include <algorithm>
#endif

namespace adze {
namespace {

// A rough order for source code, the commonest first. A wrong guess costs time, never a match.
std::size_t commonness(char byte) {
  constexpr std::string_view common = " e_t0srinacdol\tfpmu,x1();hg*b-v2=/.#k";
  return common.size() - std::min(common.find(byte), common.size());
}

std::size_t rarest_window(std::string_view literal, std::size_t width) {
  std::size_t best = 0;
  std::size_t lowest = SIZE_MAX;
  for (std::size_t start = 0; start + width <= literal.size(); ++start) {
    std::size_t sum = 0;
    for (const char byte : literal.substr(start, width)) sum += commonness(byte);
    if (sum < lowest) best = start;
    lowest = std::min(lowest, sum);
  }
  return best;
}

}  // namespace

void LiteralFinder::Table::allow(unsigned char byte, std::uint8_t groups) {
  by_low_half[byte & 15] |= groups;
  by_high_half[byte >> 4] |= groups;
  by_byte[byte] |= groups;
}

LiteralFinder::LiteralFinder(std::span<const std::string> literals, Method method) : method_(method) {
  for (std::size_t index = 0; index < literals.size(); ++index) {
    // Neighbours share a group: in a sorted list they are the most alike.
    const std::size_t group = index * groups_.size() / literals.size();
    const std::string text = ascii_lower(literals[index]);
    const std::size_t window = rarest_window(text, width);
    for (std::size_t place = 0; place < width; ++place) {
      for (unsigned byte = 0; byte < 256; ++byte) {
        if (place < text.size() && fold_case(byte) != static_cast<unsigned char>(text[window + place])) continue;
        tables_[place].allow(byte, 1U << group);
      }
    }
    groups_[group].push_back({text, window});
  }
}

unsigned LiteralFinder::groups_at(std::string_view text, std::size_t at) const {
  const auto look_up = [&](std::size_t place) {
    return tables_[place].by_byte[at + place < text.size() ? static_cast<unsigned char>(text[at + place]) : 0];
  };
  return look_up(0) & look_up(1) & look_up(2);
}

bool LiteralFinder::occurs_around(std::string_view text, std::size_t at) const {
  const auto same = [](unsigned char found, unsigned char wanted) { return fold_case(found) == wanted; };
  for (unsigned groups = groups_at(text, at); groups != 0; groups &= groups - 1) {
    for (const auto& [literal, window] : groups_[std::countr_zero(groups)]) {
      if (window <= at && std::ranges::equal(text.substr(at - window, literal.size()), literal, same)) return true;
    }
  }
  return false;
}

std::size_t LiteralFinder::find_portably(std::string_view text, std::size_t from) const {
  for (std::size_t at = from; at < text.size(); ++at) {
    if (groups_at(text, at) != 0 && occurs_around(text, at)) return at;
  }
  return std::string_view::npos;
}

#ifdef __x86_64__

namespace {

struct ShuffleTable {
  __m256i low;
  __m256i high;
};

[[gnu::target("avx2"), gnu::always_inline]] inline __m256i in_both_lanes(const std::array<std::uint8_t, 16>& table) {
  return _mm256_broadcastsi128_si256(_mm_loadu_si128(reinterpret_cast<const __m128i*>(table.data())));
}

// The groups of each of 32 bytes.
[[gnu::target("avx2"), gnu::always_inline]] inline __m256i groups_of(const char* bytes, const ShuffleTable& table) {
  const __m256i half = _mm256_set1_epi8(15);
  const __m256i loaded = _mm256_loadu_si256(reinterpret_cast<const __m256i*>(bytes));
  return _mm256_shuffle_epi8(table.low, loaded & half) &
         _mm256_shuffle_epi8(table.high, _mm256_srli_epi16(loaded, 4) & half);
}

}  // namespace

[[gnu::target("avx2")]] std::size_t LiteralFinder::find_with_avx2(std::string_view text) const {
  constexpr std::size_t step = sizeof(__m256i);
  const ShuffleTable first{in_both_lanes(tables_[0].by_low_half), in_both_lanes(tables_[0].by_high_half)};
  const ShuffleTable second{in_both_lanes(tables_[1].by_low_half), in_both_lanes(tables_[1].by_high_half)};
  const ShuffleTable third{in_both_lanes(tables_[2].by_low_half), in_both_lanes(tables_[2].by_high_half)};
  std::size_t at = 0;
  for (; at + step + width - 1 <= text.size(); at += step) {
    const char* bytes = text.data() + at;
    const __m256i groups = groups_of(bytes, first) & groups_of(bytes + 1, second) & groups_of(bytes + 2, third);
    if (_mm256_testz_si256(groups, groups) != 0) [[likely]]
      continue;
    auto places = ~static_cast<std::uint32_t>(_mm256_movemask_epi8(_mm256_cmpeq_epi8(groups, _mm256_setzero_si256())));
    for (; places != 0; places &= places - 1) {
      const std::size_t place = at + std::countr_zero(places);
      if (occurs_around(text, place)) return place;
    }
  }
  return find_portably(text, at);
}

#else

std::size_t LiteralFinder::find_with_avx2(std::string_view text) const { return find_portably(text, 0); }

#endif

LiteralFinder::Method LiteralFinder::fastest_method() { return os::has_avx2() ? Method::avx2 : Method::portable; }

std::size_t LiteralFinder::find(std::string_view text) const {
  return method_ == Method::avx2 ? find_with_avx2(text) : find_portably(text, 0);
}

}  // namespace adze
