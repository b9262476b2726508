// The positions of a node's GPUs and NICs in its PCIe tree, and NCCL's path type between a GPU and a NIC.
#pragma once

#include <map>

#include "fabricgate/finding.hpp"

namespace fabricgate::inline model::topo {

// The path types, nearest first. Each is also a value of NCCL_NET_GDR_LEVEL.
enum class Path { loc, c2c, pix, pxb, p2c, phb, sys };
constexpr std::array<std::string_view, 7> spellings(Path) {
  return {"LOC", "C2C", "PIX", "PXB", "P2C", "PHB", "SYS"};
}

struct Switch {
  std::string address;  // the PCI address of the switch's upstream port
  std::uint32_t vendor = 0;
  std::uint32_t device = 0;
};

struct Device {
  std::string address;             // the PCI address; empty if the source does not give it
  std::vector<std::string> names;  // as in mlx5_0, eth0 or GPU0
  std::optional<int> numa_node;
  std::vector<std::string> switches;  // the PCIe switches above the device, from the CPU down
  std::string physical_function;      // for a VF, its PF; the VF has the PF's position in the tree
  bool placed = true;                 // false if the source does not show the device's position
  bool c2c = false;                   // a GPU with a chip-to-chip (NVLink-C2C) link to its CPU
  bool data_direct = false;           // a NIC's second PCIe function
  bool gdr_capable = true;            // can use GPUDirect RDMA; assumed unless the source says otherwise
  FABRICGATE_FIELDS(address, names, numa_node, switches, physical_function, placed, c2c, data_direct, gdr_capable)

  const std::string& id() const { return address.empty() ? names.front() : address; }
  const std::string& label() const { return names.empty() ? address : names.front(); }
};

struct Topology {
  std::string source;
  std::vector<Device> gpus;
  std::vector<Device> nics;
  std::vector<Device> others;  // other devices, which --gpus or --nics may name
  // Paths by GPU id and NIC id, from a source that lists paths and shows no PCIe tree.
  std::map<std::pair<std::string, std::string>, Path> stated;
  bool virtual_machine = false;
  std::vector<Finding> findings;
};

// The switches' addresses as NCCL sees them. A Broadcom PEX chip appears as two levels, which NCCL merges into one.
std::vector<std::string> flatten(const std::vector<Switch>& chain);

// Null if either device has an unknown position.
std::optional<Path> path_between(const Topology& topology, const Device& gpu, const Device& nic);
// Whether this GPU and NIC would use GPUDirect RDMA with NCCL_NET_GDR_LEVEL set to `level`.
bool gets_gdr(const Topology& topology, const Device& gpu, const Device& nic, Path level);

struct Nearest {
  std::optional<Path> path;
  std::vector<const Device*> nics;  // every NIC at that distance
};
Nearest nearest_nics(const Topology& topology, const Device& gpu);

// The values of NCCL_NET_GDR_LEVEL that can give different results on this node.
std::vector<Path> levels_of(const Topology& topology);

// Whether this is a VM with no PCIe switch above any GPU. Its hypervisor may be hiding the real switches.
bool is_flat_guest(const Topology& topology);

// Replaces the GPUs or the NICs with the devices that have these addresses or names. Throws Error "input.option".
void choose(Topology& topology, const std::vector<std::string>& gpus, const std::vector<std::string>& nics);

}  // namespace fabricgate::inline model::topo
