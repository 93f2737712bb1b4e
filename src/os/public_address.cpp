#include "os/public_address.hpp"

#include <algorithm>
#include <span>

namespace adze::os {
namespace {

struct AddressRange {
  std::array<std::uint8_t, 12> start;
  int bits = 0;

  bool holds(std::span<const std::uint8_t> address) const {
    for (int bit = 0; bit < bits; ++bit) {
      if (((start[bit / 8] ^ address[bit / 8]) & (0x80 >> bit % 8)) != 0) return false;
    }
    return true;
  }
};

constexpr auto reserved_v4 = std::to_array<AddressRange>({
    {{0}, 8},              // this network
    {{10}, 8},             // private
    {{100, 64}, 10},       // carriers' NAT
    {{127}, 8},            // loopback
    {{169, 254}, 16},      // link-local, with the clouds' metadata services
    {{172, 16}, 12},       // private
    {{192, 0, 0}, 24},     // protocol assignments
    {{192, 0, 2}, 24},     // documentation
    {{192, 88, 99}, 24},   // 6to4 relays
    {{192, 168}, 16},      // private
    {{198, 18}, 15},       // benchmarks
    {{198, 51, 100}, 24},  // documentation
    {{203, 0, 113}, 24},   // documentation
    {{224}, 3},            // multicast, future use and broadcast
});

constexpr AddressRange global_v6 = {{0x20}, 3};
constexpr AddressRange nat64 = {{0x00, 0x64, 0xFF, 0x9B}, 96};
constexpr auto reserved_v6 = std::to_array<AddressRange>({
    {{0x20, 0x01}, 23},              // protocol assignments, with Teredo
    {{0x20, 0x01, 0x0D, 0xB8}, 32},  // documentation
    {{0x20, 0x02}, 16},              // 6to4
    {{0x3F, 0xFF}, 20},              // documentation
});

constexpr auto private_v4 =
    std::to_array<AddressRange>({{{10}, 8}, {{100, 64}, 10}, {{172, 16}, 12}, {{192, 168}, 16}});
constexpr AddressRange private_v6 = {{0xFC}, 7};

}  // namespace

bool is_public(const IpAddress& address) {
  const std::span<const std::uint8_t> bytes = address.bytes;
  if (address.is_v4() || nat64.holds(bytes)) {
    return std::ranges::none_of(reserved_v4, [&](const AddressRange& range) { return range.holds(bytes.last(4)); });
  }
  return global_v6.holds(bytes) &&
         std::ranges::none_of(reserved_v6, [&](const AddressRange& range) { return range.holds(bytes); });
}

bool is_private(const IpAddress& address) {
  const std::span<const std::uint8_t> bytes = address.bytes;
  if (!address.is_v4()) return private_v6.holds(bytes);
  return std::ranges::any_of(private_v4, [&](const AddressRange& range) { return range.holds(bytes.last(4)); });
}

}  // namespace adze::os
