// What is known from a NIC's model, for ports that are down or have no driver. The core lists the models in
// reference/nics.yaml.
#pragma once

#include "fabricgate/pci.hpp"
#include "fabricgate/text.hpp"

namespace fabricgate::rdma {

struct Model {
  std::uint32_t vendor = 0;  // zero when unknown
  std::uint32_t device = 0;
  const NicModel* listed = nullptr;  // its entry in the core's table; it points into the node's facts
  constexpr bool operator==(const Model& other) const { return vendor == other.vendor && device == other.device; }
};

inline constexpr Model connectx7{pci::mellanox, 0x1021};
inline constexpr Model data_direct_function{pci::mellanox, 0x2100};

// A ConnectX's hca_type is "MT" and its device id in decimal.
inline Model model_of(const RdmaPort& port) {
  const NicModel* listed = port.nic_model ? &*port.nic_model : nullptr;
  if (port.vendor_id != 0) return {port.vendor_id, port.device_id, listed};
  if (!port.model.starts_with("MT")) return {};
  const auto device = to_number<std::uint32_t>(port.model.substr(2));
  return device ? Model{pci::mellanox, *device, listed} : Model{};
}

inline Model model_of(const PciDevice& device) {
  return {device.vendor, device.device, device.nic_model ? &*device.nic_model : nullptr};
}

inline bool is_efa(Model model) {
  return model.vendor == pci::amazon && model.device >> 4 == 0xefa;
}

inline bool may_be_data_direct(Model model) {
  return model.listed != nullptr && model.listed->data_direct;
}

// The usual top rate of one port. It is used to compare a NIC whose link is down with other NICs, never to set a floor.
inline std::optional<double> nominal_gbps(Model model) {
  return model.listed != nullptr ? model.listed->gbps : std::nullopt;
}

// Whether an Ethernet function of this model has an RDMA device once its drivers are loaded.
inline bool does_roce(Model model) {
  return model.vendor == pci::mellanox || (!is_efa(model) && model.listed != nullptr);
}

}  // namespace fabricgate::rdma
