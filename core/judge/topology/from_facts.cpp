#include "fabricgate/rdma/ports.hpp"
#include "judge/topology/readers.hpp"

namespace fabricgate::judge {
namespace {

constexpr std::uint32_t network_class = 0x02;
constexpr std::uint32_t bridge_class = 0x06;

// Whether this is the GPU of a GH200, GB200 or GB300. These GPUs always have a chip-to-chip (C2C) link to a Grace CPU.
bool has_chip_link(const PciDevice& function) {
  return function.vendor == pci::nvidia && has(std::array{0x2342U, 0x2348U, 0x2941U, 0x31c2U}, function.device);
}

// Each switch appears as a downstream port with an upstream port above it. A root port alone is not a switch.
std::vector<topo::Switch> switches_above(const NodeFacts& node, const PciDevice& function) {
  std::vector<topo::Switch> chain;
  const std::vector<std::string>& ports = function.upstream;
  for (std::size_t left = ports.size(); left >= 2; left -= 2) {
    const std::string& upper = ports[left - 2];
    if (upper.starts_with("pci") || ports[left - 1].starts_with("pci")) break;
    const PciDevice* bridge = pci::find(node, upper);
    chain.insert(chain.begin(),
                 bridge == nullptr ? topo::Switch{upper} : topo::Switch{upper, bridge->vendor, bridge->device});
  }
  return chain;
}

topo::Device device_at(const NodeFacts& node, const PciDevice& function) {
  const PciDevice* parent = pci::find(node, function.physical_function);
  const PciDevice& physical = parent != nullptr ? *parent : function;
  return {.address = function.address,
          .numa_node = physical.numa_node,
          .switches = topo::flatten(switches_above(node, physical)),
          .physical_function = function.physical_function,
          .placed = !physical.upstream.empty(),
          .c2c = has_chip_link(function),
          .data_direct = rdma::model_of(function) == rdma::data_direct_function};
}

// A software RDMA device, such as Soft-RoCE, takes the PCI address of its network interface.
std::string address_of(const rdma::Port& port) {
  if (port.function != nullptr) return port.function->address;
  return port.software() && port.interface != nullptr ? port.interface->pci : "";
}

void add_name(topo::Device& device, const std::string& name) {
  if (name != device.address && !has(device.names, name)) device.names.push_back(name);
}

}  // namespace

topo::Topology topology_from_facts(const NodeFacts& node) {
  topo::Topology topology{.source = node.host};
  const std::vector<rdma::Port> ports = rdma::all_ports(node);
  bool gpu_lacks_root_port = false;
  for (const PciDevice& function : node.pci) {
    if (function.class_code >> 16 == bridge_class) continue;
    topo::Device device = device_at(node, function);
    bool is_nic = device.data_direct || (ports.empty() && function.class_code >> 16 == network_class);
    for (const rdma::Port& port : ports) {
      if (address_of(port) != function.address) continue;
      is_nic = !function.manages_switches;
      add_name(device, port.name());
    }
    for (const NetInterface& interface : node.interfaces) {
      if (interface.pci == function.address) add_name(device, interface.name);
    }
    const bool is_gpu = has(node.gpus, function.address);
    if (is_gpu && function.upstream.size() == 1) gpu_lacks_root_port = true;
    (is_gpu ? topology.gpus : is_nic ? topology.nics : topology.others).push_back(std::move(device));
  }
  for (const std::string& gpu : node.gpus) {
    if (pci::find(node, gpu) == nullptr) topology.gpus.push_back({.names = {gpu}, .placed = false});
  }
  for (const rdma::Port& port : ports) {
    if (pci::find(node, address_of(port)) != nullptr || port.number() != 1) continue;
    topology.nics.push_back({.names = {port.name()}, .placed = false});
  }
  // Only a hypervisor puts a discrete GPU on a root bus.
  topology.virtual_machine = node.virtual_machine.value_or(false) || gpu_lacks_root_port;
  return topology;
}

}  // namespace fabricgate::judge
