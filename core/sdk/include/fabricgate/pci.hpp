// PCI ids, and queries on a node's PCI tree.
#pragma once

#include <algorithm>
#include <string_view>

#include "fabricgate/facts.hpp"

namespace fabricgate::pci {

// Vendors.
inline constexpr std::uint32_t amazon = 0x1d0f;
inline constexpr std::uint32_t amd = 0x1002;
inline constexpr std::uint32_t broadcom = 0x14e4;
inline constexpr std::uint32_t mellanox = 0x15b3;
inline constexpr std::uint32_t nvidia = 0x10de;
inline constexpr std::uint32_t pensando = 0x1dd8;

// PCI device classes, as `kind_of` returns them.
inline constexpr std::uint32_t ethernet = 0x0200;
inline constexpr std::uint32_t infiniband = 0x0207;
inline constexpr std::uint32_t vga = 0x0300;
inline constexpr std::uint32_t controller_3d = 0x0302;
inline constexpr std::uint32_t other_display = 0x0380;
inline constexpr std::uint32_t other_bridge = 0x0680;
inline constexpr std::uint32_t accelerator = 0x1200;

inline std::uint32_t kind_of(const PciDevice& device) {
  return device.class_code >> 8;
}

inline const PciDevice* find(const NodeFacts& node, std::string_view address) {
  const auto found = std::ranges::find(node.pci, address, &PciDevice::address);
  return found == node.pci.end() ? nullptr : &*found;
}

// The address without its function number, which is the same for all functions of a card.
inline std::string card_of(const std::string& address) {
  return address.substr(0, address.rfind('.'));
}

// Whether two devices are under the same PCIe switch. An upstream path starts with the root complex and a root port, so
// a third element in common must be a switch.
inline bool share_a_switch(const PciDevice& one, const PciDevice& other) {
  return std::ranges::mismatch(one.upstream, other.upstream).in1 - one.upstream.begin() >= 3;
}

// The top one-way rate of the device's PCIe link, regardless of the speed that it trained to.
inline std::optional<double> max_gbps(const PciDevice& device) {
  if (!device.max_link_gts || !device.max_link_width) return std::nullopt;
  const double transfers = *device.max_link_gts;
  const double coding = transfers < 8 ? 8.0 / 10 : transfers < 64 ? 128.0 / 130 : 242.0 / 256;
  return transfers * *device.max_link_width * coding;
}

// The device's max_gbps, capped by its slot. The slot is ignored in a VM, where it is emulated, and when the link
// trained faster than the slot claims to allow.
inline std::optional<double> slot_gbps(const NodeFacts& node, const PciDevice& device) {
  const PciDevice* slot = device.upstream.empty() ? nullptr : find(node, device.upstream.back());
  if (slot == nullptr || node.virtual_machine == true) return max_gbps(device);
  const auto limit = [](auto device_max, auto slot_max, auto trained) {
    return slot_max && trained <= slot_max ? std::min(device_max, slot_max) : device_max;
  };
  return max_gbps({.max_link_gts = limit(device.max_link_gts, slot->max_link_gts, device.link_gts),
                   .max_link_width = limit(device.max_link_width, slot->max_link_width, device.link_width)});
}

// The share of a link's rate that is left for data, after the packets' headers.
inline constexpr double payload_share = 0.85;

}  // namespace fabricgate::pci
