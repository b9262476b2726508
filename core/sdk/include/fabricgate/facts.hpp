// What an agent reports about its node. Anything that could not be read is empty or null.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "fabricgate/fields.hpp"

namespace fabricgate {

// A device's entry in the core's table of NIC models. The core adds it before it sends the facts to a plugin.
struct NicModel {
  std::string name;
  std::optional<double> gbps;  // the usual top rate of one port
  bool data_direct = false;    // the NIC may reach a GPU by a second PCIe path
  bool planes = false;         // a VF of this model may span several ports, called planes
  FABRICGATE_FIELDS(name, gbps, data_direct, planes)
};

struct PciDevice {
  std::string address;  // as in 0000:1b:00.0
  std::uint32_t vendor = 0;
  std::uint32_t device = 0;
  std::uint32_t class_code = 0;
  std::string driver;
  std::vector<std::string> upstream;  // its sysfs parents, from the root complex ("pci0000:00") down
  std::string physical_function;      // the address of the PF, if this is a VF and its PF is visible
  std::optional<int> numa_node;
  std::optional<double> max_link_gts;
  std::optional<int> max_link_width;
  std::optional<double> link_gts;  // the speed that the link trained to
  std::optional<int> link_width;
  // Whether a bridge's ACS redirects traffic; null if its config space is unreadable.
  std::optional<bool> acs_redirects;
  std::string iommu;              // the IOMMU group's type, as in "identity" or "DMA"; "none" if there is no group
  bool manages_switches = false;  // its PCI vital product data marks it as the bridge to HGX NVSwitches
  std::optional<NicModel> nic_model;
  std::string serial;  // from its PCI vital product data
  FABRICGATE_FIELDS(address, vendor, device, class_code, driver, upstream, physical_function, numa_node, max_link_gts,
                    max_link_width, link_gts, link_width, acs_redirects, iommu, manages_switches, nic_model, serial)
};

struct Gid {
  int index = 0;
  std::string address;  // eight groups of four hex digits
  std::string type;     // "RoCE v2" or "IB/RoCE v1"
  std::string interface;
  FABRICGATE_FIELDS(index, address, type, interface)
};

enum class DeviceNode { not_checked, usable, missing, denied };
constexpr std::array<std::string_view, 4> spellings(DeviceNode) {
  return {"not_checked", "usable", "missing", "denied"};
}
constexpr DeviceNode if_unknown(DeviceNode) {
  return DeviceNode::not_checked;
}

struct RdmaPort {
  std::string device;
  int port = 1;
  std::string pci;
  std::uint32_t vendor_id = 0;  // a partial capture may have the PCI ids but not the address
  std::uint32_t device_id = 0;
  std::string driver;
  std::string node_type;  // "CA", or "RNIC" for iWARP
  std::string model;      // hca_type, where the driver gives one
  std::string firmware;
  bool software = false;   // a software device, such as Soft-RoCE
  std::string link_layer;  // "InfiniBand", "Ethernet" or "Unknown"
  std::string state;       // "ACTIVE", "DOWN", ...
  std::string physical_state;
  std::optional<double> rate_gbps;
  std::string interface;
  std::optional<std::vector<Gid>> gids;  // the entries in use
  DeviceNode device_node = DeviceNode::not_checked;
  bool rate_covers_planes = false;  // the rate is the driver's total for all planes; sysfs shows only one
  std::optional<NicModel> nic_model;
  std::string guid;
  std::string switch_port;  // InfiniBand: the other end of the cable, as in "leaf1 port 12"
  FABRICGATE_FIELDS(device, port, pci, vendor_id, device_id, driver, node_type, model, firmware, software, link_layer,
                    state, physical_state, rate_gbps, interface, gids, device_node, rate_covers_planes, nic_model, guid,
                    switch_port)
};

struct NetInterface {
  std::string name;
  std::string pci;
  bool up = false;
  bool loopback = false;
  bool default_route = false;
  bool bond = false;
  std::optional<int> mtu;
  std::string master;
  std::vector<std::string> lower;  // for a bond or a VLAN, the interfaces that it is built on
  std::optional<double> rate_gbps;
  std::vector<std::string> addresses;  // IPv4 addresses first; link-local addresses are omitted
  std::string mac;
  std::string switch_port;  // the other end of the cable, by LLDP, as in "leaf1 Ethernet12"
  FABRICGATE_FIELDS(name, pci, up, loopback, default_route, bond, mtu, master, lower, rate_gbps, addresses, mac,
                    switch_port)
};

// A GPU that the GPU runtime offers to this process.
struct CudaDevice {
  std::string name;
  std::string pci;
  std::uint64_t memory_bytes = 0;
  std::optional<bool> dma_buf;
  FABRICGATE_FIELDS(name, pci, memory_bytes, dma_buf)
};

// What the GPU runtime reports, whichever runtime that is.
struct CudaFacts {
  std::string error;                  // why the driver lists no device
  std::optional<int> driver_version;  // CUDA's; null for another runtime
  std::vector<CudaDevice> devices;
  std::string runtime = "CUDA";
  FABRICGATE_FIELDS(error, driver_version, devices, runtime)
};

// What a library that the agent loads at run time reports about the node.
struct LibraryFacts {
  std::string error;  // why the library could not be loaded or queried
  std::string version;
  // What the library offers. libibverbs lists device names, libfabric lists "provider/domain" pairs, and NCCL lists the
  // network plugin that it loads by default.
  std::vector<std::string> offers;
  std::map<std::string, double> port_gbps;  // libibverbs: by DEVICE:PORT, if the driver reports the total rate
  FABRICGATE_FIELDS(error, version, offers, port_gbps)
};

struct ProbedFile {
  std::string content;  // empty for a device node
  bool writable = false;
  FABRICGATE_FIELDS(content, writable)
};

// The limits of the agent's process, which its ranks inherit.
struct ProcessFacts {
  std::optional<std::uint64_t> memlock_bytes;  // UINT64_MAX if there is no limit
  bool may_exceed_memlock = false;             // true if the process has CAP_IPC_LOCK
  std::optional<std::uint64_t> shm_free_bytes;
  std::optional<int> cores_allowed;
  std::optional<int> cores_on_node;
  std::map<std::string, std::string> env;  // only the variables that affect NCCL, libfabric or a plugin
  FABRICGATE_FIELDS(memlock_bytes, may_exceed_memlock, shm_free_bytes, cores_allowed, cores_on_node, env)
};

// A variable that every NCCL job on the node gets.
struct SiteSetting {
  std::string value;
  std::string file;  // the nccl.conf that sets the variable; empty if it comes from the environment
  FABRICGATE_FIELDS(value, file)
};

// What a plugin's EnvScript changed in the environment.
struct ScriptEnv {
  std::string path;   // empty if the node has none of the plugin's scripts
  std::string error;  // why the script did not run to its end
  std::map<std::string, std::string> env;
  std::vector<std::string> unset;
  std::vector<std::string> library_folders;  // those that it added to LD_LIBRARY_PATH
  FABRICGATE_FIELDS(path, error, env, unset, library_folders)
};

struct NodeFacts {
  std::string host;
  std::string architecture;
  bool captured = false;  // read from a captured tree, not a live system
  std::vector<PciDevice> pci;
  std::vector<std::string> gpus;  // PCI addresses, whether or not a driver works; "nvidiaN" if only dev/ shows one
  std::vector<RdmaPort> ports;
  std::vector<NetInterface> interfaces;
  std::optional<CudaFacts> cuda;  // null if the library was not queried
  std::optional<LibraryFacts> verbs;
  std::optional<LibraryFacts> libfabric;
  std::optional<LibraryFacts> nccl;
  std::optional<ProcessFacts> process;
  std::optional<bool> peer_memory;  // whether NVIDIA's peer-memory module is loaded
  std::optional<bool> virtual_machine;
  std::map<std::string, std::string> versions;  // kernel and driver versions, by the name that reports show
  std::map<std::string, ProbedFile> files;      // by path, for the plugins' Probes
  std::map<std::string, std::string> commands;  // the output of each probe command that succeeded, by name
  std::string product;                          // the firmware's (DMI) product name
  std::string instance_type;                    // from the cluster's label on the node
  std::optional<int> gpus_given;                // how many GPUs a container or a scheduler lets this process use
  std::map<std::string, SiteSetting> site_settings;
  std::string serial;                        // the firmware's (DMI) serial number
  std::map<std::string, ScriptEnv> scripts;  // by plugin; no entry if the script was not looked for
  FABRICGATE_FIELDS(host, architecture, captured, pci, gpus, ports, interfaces, cuda, verbs, libfabric, nccl, process,
                    peer_memory, virtual_machine, versions, files, commands, product, instance_type, gpus_given,
                    site_settings, serial, scripts)
};

}  // namespace fabricgate
