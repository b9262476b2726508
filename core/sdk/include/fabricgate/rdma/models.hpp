// What a NIC's PCI ids tell, for when its port cannot speak for it.
#pragma once

#include "fabricgate/pci.hpp"
#include "fabricgate/text.hpp"

namespace fabricgate::rdma {

struct Model {
  std::uint32_t vendor = 0;  // zero when unknown
  std::uint32_t device = 0;
  bool operator==(const Model&) const = default;
};

inline constexpr Model connectx7{pci::mellanox, 0x1021};
inline constexpr Model data_direct_function{pci::mellanox, 0x2100};

// A ConnectX's hca_type is "MT" and its device id in decimal.
inline Model model_of(const RdmaPort& port) {
  if (port.vendor_id != 0) return {port.vendor_id, port.device_id};
  if (!port.model.starts_with("MT")) return {};
  const auto device = to_number<std::uint32_t>(port.model.substr(2));
  return device ? Model{pci::mellanox, *device} : Model{};
}

inline Model model_of(const PciDevice& device) {
  return {device.vendor, device.device};
}

inline bool is_efa(Model model) {
  return model.vendor == pci::amazon && model.device >> 4 == 0xefa;
}

// ConnectX-8 and later, or the virtual function that every generation shares.
inline bool may_be_data_direct(Model model) {
  return model.vendor == pci::mellanox && has(std::array{0x101eU, 0x1023U, 0x1025U, 0x1027U}, model.device);
}

// The usual top rate of one port. It only weighs a NIC that has no link against others, and never sets a floor.
inline std::optional<double> nominal_gbps(Model model) {
  struct Family {
    std::uint32_t vendor;
    std::vector<std::uint32_t> devices;
    double gbps;
  };
  static const std::vector<Family> families{
      {pci::mellanox, {0x1015, 0x1016, 0x101f}, 25},                           // ConnectX-4 Lx, 6 Lx
      {pci::mellanox, {0x1003, 0x1004, 0x1007, 0x1011, 0x1012}, 56},           // ConnectX-3, Connect-IB
      {pci::mellanox, {0x1013, 0x1014, 0x1017, 0x1018, 0x1019, 0x101a}, 100},  // ConnectX-4, 5
      {pci::mellanox, {0x101b, 0x101c, 0x101d, 0xa2d6}, 200},                  // ConnectX-6, BlueField-2
      {pci::mellanox, {0x1021, 0xa2dc}, 400},                                  // ConnectX-7, BlueField-3
      {pci::mellanox, {0x1023, 0x1025, 0x1027, 0xa2df}, 800},                  // ConnectX-8 on, BlueField-4
      {pci::broadcom, {0x1750, 0x1751, 0x1752}, 200},
      {pci::broadcom, {0x1760}, 400},
      {pci::pensando, {0x1002, 0x1003}, 400},
      {pci::amazon, {0xefa0, 0xefa1}, 100},
  };
  for (const Family& family : families) {
    if (family.vendor == model.vendor && has(family.devices, model.device)) return family.gbps;
  }
  return std::nullopt;
}

// Whether an Ethernet function of this model has an RDMA device once its drivers are loaded.
inline bool does_roce(Model model) {
  return model.vendor == pci::mellanox || (!is_efa(model) && nominal_gbps(model));
}

}  // namespace fabricgate::rdma
