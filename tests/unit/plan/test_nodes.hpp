// Made-up nodes, and the built plugins, for the tests of planning and selection.
#pragma once

#include "fabricgate/pci.hpp"
#include "plan/selection.hpp"

namespace fabricgate::test {

inline const config::Registry& built_plugins() {
  static const config::Registry registry = config::load_plugins({PLUGIN_DIR});
  return registry;
}

// Adds 400 Gb/s ports named mlx5_N, each on a ConnectX-7 card of its own.
inline void add_ports(NodeFacts& node, int count, const std::string& link_layer) {
  constexpr std::uint32_t connectx7 = 0x1021;
  const bool ethernet = link_layer == "Ethernet";
  for (int added = 0; added < count; ++added) {
    const std::string number = std::to_string(node.ports.size());
    const std::string address = "0000:1" + number + ":00.0";
    node.pci.push_back({.address = address,
                        .vendor = pci::mellanox,
                        .device = connectx7,
                        .class_code = (ethernet ? pci::ethernet : pci::infiniband) << 8U});
    node.ports.push_back({.device = "mlx5_" + number,
                          .pci = address,
                          .vendor_id = pci::mellanox,
                          .device_id = connectx7,
                          .link_layer = link_layer,
                          .state = "ACTIVE",
                          .rate_gbps = 400});
    if (ethernet)
      node.ports.back().gids =
          std::vector<Gid>{{.index = 3, .address = "0000:0000:0000:0000:0000:ffff:0a00:c801", .type = "RoCE v2"}};
  }
}

// Nodes named gpu01, gpu02, ..., each with two H100s, a management interface, and that many RoCE and InfiniBand ports.
inline std::vector<NodeFacts> gpu_nodes(int count, int roce_ports, int infiniband_ports = 0) {
  std::vector<NodeFacts> nodes;
  for (int number = 1; number <= count; ++number) {
    NodeFacts node{.host = "gpu0" + std::to_string(number), .gpus = {"0000:a0:00.0", "0000:a1:00.0"}};
    node.interfaces = {{.name = "ens5", .up = true, .default_route = true, .addresses = {"192.0.2.1"}}};
    node.cuda = CudaFacts{};
    for (const std::string& gpu : node.gpus)
      node.cuda->devices.push_back({.name = "NVIDIA H100 80GB HBM3", .pci = gpu});
    add_ports(node, roce_ports, "Ethernet");
    add_ports(node, infiniband_ports, "InfiniBand");
    nodes.push_back(std::move(node));
  }
  return nodes;
}

// Selects the network. Without `fabric`, detection chooses.
inline Selection select_network(const std::vector<NodeFacts>& nodes, const std::string& fabric = "",
                                const std::vector<std::string>& nics = {}) {
  const Choice choice =
      fabric.empty() ? Choice() : Choice{.plugin = &built_plugins().find(fabric, "--fabric"), .origin = "--fabric"};
  return plan::select_fabric(built_plugins(), "net", choice, nodes, nics);
}

using Names = std::vector<std::string>;

inline Names ids_of(const std::vector<Finding>& findings) {
  Names ids(findings.size());
  std::ranges::transform(findings, ids.begin(), &Finding::id);
  return ids;
}

inline Names nic_names(const std::vector<Nic>& nics) {
  Names names(nics.size());
  std::ranges::transform(nics, names.begin(), &Nic::name);
  return names;
}

}  // namespace fabricgate::test
