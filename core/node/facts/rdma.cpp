#include "node/facts/rdma.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <span>

#include "base/error.hpp"
#include "fabricgate/text.hpp"

namespace fabricgate::node {
namespace {

struct RdmaDevice {
  std::string name;
  TreePath folder;
  std::string pci;
  TreePath function;  // the sysfs folder of the device's PCI function
};

std::vector<RdmaDevice> find_devices(const TreePath& top, bool captured, PciFolders& pci) {
  std::vector<RdmaDevice> devices;
  const TreePath listed = top / "sys/class/infiniband";
  for (const std::string& name : listed.children()) {
    const TreePath folder = listed / name;
    std::string address = pci_address_of(folder / "device");
    if (address.empty()) address = pci_address_of(folder);
    devices.push_back({.name = name, .folder = folder, .pci = address, .function = folder / "device"});
  }
  if (captured) {
    for (const auto& [address, function] : pci) {
      for (const std::string& name : (function / "infiniband").children()) {
        const auto known = std::ranges::find(devices, name, &RdmaDevice::name);
        if (known == devices.end()) {
          devices.push_back(
              {.name = name, .folder = function / "infiniband" / name, .pci = address, .function = function});
        } else if (known->pci.empty()) {
          known->pci = address;
        }
      }
    }
  }
  for (RdmaDevice& device : devices) {
    if (device.pci.empty()) continue;
    if (device.function) pci.emplace(device.pci, device.function);
    if (const auto known = pci.find(device.pci); known != pci.end()) device.function = known->second;
  }
  return devices;
}

// Drops the numeric code from a sysfs value: "4: ACTIVE" becomes "ACTIVE".
std::string without_code(const std::string& text) {
  const std::size_t colon = text.find(':');
  return colon == std::string::npos ? text : std::string(trim(text.substr(colon + 1)));
}

bool is_software(const RdmaDevice& device) {
  if (!device.pci.empty() || device.function / "vendor" || device.folder / "hca_type") return false;
  return has(device.folder.components(), "virtual") || device.folder / "parent" ||
         (device.folder / "node_desc").text() == "rxe" || device.name.starts_with("rxe") ||
         device.name.starts_with("siw");
}

std::string uverbs_name(const TreePath& top, const RdmaDevice& device) {
  const TreePath listed = top / "sys/class/infiniband_verbs";
  for (const std::string& name : listed.children()) {
    if ((listed / name / "ibdev").text() == device.name) return name;
  }
  // Fall back to the PCI function's only uverbs node, unless that node names another RDMA device. This happens when the
  // function also has a management device.
  const TreePath of_function = device.folder / "device/infiniband_verbs";
  const auto own = of_function.children();
  if (own.size() != 1) return {};
  const std::string owner = (of_function / own.front() / "ibdev").text();
  return owner.empty() || owner == device.name ? own.front() : std::string();
}

DeviceNode check_device_node(const TreePath& top, bool captured, const RdmaDevice& device) {
  if (captured && !(top / "dev")) return DeviceNode::not_checked;
  const TreePath nodes = top / "dev/infiniband";
  const std::string name = uverbs_name(top, device);
  if (name.empty()) {
    // A capture may have the device nodes but not sys/class/infiniband_verbs, which says what device each belongs to.
    const bool unattributed =
        captured && !(top / "sys/class/infiniband_verbs") &&
        std::ranges::any_of(nodes.children(), [](auto& node) { return matches("uverbs*", node); });
    return unattributed ? DeviceNode::not_checked : DeviceNode::missing;
  }
  const TreePath node = nodes / name;
  if (!node) return DeviceNode::missing;
  if (captured) return DeviceNode::usable;
  // Only opening the node shows whether a container's device rules allow access.
  const int file = open(node.system_path().c_str(), O_RDWR | O_CLOEXEC);
  if (file < 0) return errno == EACCES || errno == EPERM ? DeviceNode::denied : DeviceNode::missing;
  close(file);
  return DeviceNode::usable;
}

// An unused slot of the GID table holds all zeros or, on InfiniBand, only the subnet prefix.
bool in_use(const std::string& gid) {
  const bool empty_id = gid.ends_with(":0000:0000:0000:0000");
  return gid.size() == 39 && !(empty_id && (gid.starts_with("0000:0000:") || gid.starts_with("fe80:")));
}

// Removing an address leaves a hole in the GID table, so read every slot. Read the type and interface only for slots in
// use.
std::optional<std::vector<Gid>> read_gids(const TreePath& port, bool needs_types) {
  const TreePath table = port / "gids";
  if (!table) return std::nullopt;
  const TreePath types = port / "gid_attrs/types";
  const TreePath interfaces = port / "gid_attrs/ndevs";
  std::vector<Gid> gids;
  for (const std::string& slot : table.children()) {
    const auto index = to_number<int>(slot);
    const std::string address = (table / slot).text();
    if (!index || !in_use(address)) continue;
    gids.push_back(
        {.index = *index, .address = address, .type = (types / slot).text(), .interface = (interfaces / slot).text()});
  }
  if (needs_types && !types && !gids.empty()) return std::nullopt;
  return gids;
}

// On InfiniBand, the port's GUID, which is the second half of its first GID. Otherwise the device's GUID. It is written
// as ibstat and switches show it.
std::string read_guid(const RdmaDevice& device, const RdmaPort& port) {
  constexpr std::size_t digits = 16;
  const bool has_gid =
      port.link_layer == "InfiniBand" && port.gids && !port.gids->empty() && port.gids->front().index == 0;
  std::string text = has_gid ? port.gids->front().address : (device.folder / "node_guid").text();
  std::erase(text, ':');
  if (text.size() < digits) return {};
  text.erase(0, text.size() - digits);
  return text.find_first_not_of('0') == std::string::npos ? "" : "0x" + text;
}

std::string interface_in_gids(const RdmaPort& port) {
  for (const Gid& gid : port.gids.value_or(std::vector<Gid>())) {
    if (!gid.interface.empty()) return gid.interface;
  }
  return {};
}

// Guesses a port's network interface when the port's GIDs do not name one. On a multi-plane card, every plane's
// interface has the dev_port of the first port, so skip the interfaces that other ports already have.
std::string guess_interface(const RdmaDevice& device, const RdmaPort& port, std::span<const RdmaPort> siblings) {
  for (const TreePath& interfaces : {device.folder / "device/net", device.function / "net"}) {
    for (const std::string& name : interfaces.children()) {
      const bool taken = std::ranges::count(siblings, name, &RdmaPort::interface) != 0;
      if (!taken && (interfaces / name / "dev_port").integer().value_or(0) == port.port - 1) return name;
    }
  }
  return port.software ? (device.folder / "parent").text() : std::string();
}

}  // namespace

std::vector<RdmaPort> read_rdma_ports(const TreePath& top, bool captured, PciFolders& pci) {
  std::vector<RdmaPort> ports;
  for (const RdmaDevice& device : find_devices(top, captured, pci)) {
    const PciDevice function = read_pci_device(device.pci, device.function);
    const RdmaPort common{.device = device.name,
                          .pci = device.pci,
                          .vendor_id = function.vendor,
                          .device_id = function.device,
                          .driver = function.driver,
                          .node_type = without_code((device.folder / "node_type").text()),
                          .model = (device.folder / "hca_type").text(),
                          .firmware = (device.folder / "fw_ver").text(),
                          .software = is_software(device),
                          .device_node = check_device_node(top, captured, device)};
    if (captured && !device.folder) {
      throw Error("input.root"_id,
                  "sys/class/infiniband/" + device.name + " is a link to something that was not captured",
                  "Capture sys/devices too, or follow links when copying.");
    }
    const std::size_t first = ports.size();
    for (const std::string& name : (device.folder / "ports").children()) {
      const auto number = to_number<int>(name);
      if (!number) continue;
      const TreePath folder = device.folder / "ports" / name;
      RdmaPort& port = ports.emplace_back(common);
      port.port = *number;
      port.link_layer = (folder / "link_layer").text();
      port.state = without_code((folder / "state").text());
      port.physical_state = without_code((folder / "phys_state").text());
      port.rate_gbps = (folder / "rate").quantity();
      port.gids = read_gids(folder, port.link_layer == "Ethernet");
      port.interface = interface_in_gids(port);
      port.guid = read_guid(device, port);
    }
    const std::span own = std::span(ports).subspan(first);
    for (RdmaPort& port : own) {
      if (port.interface.empty()) port.interface = guess_interface(device, port, own);
    }
  }
  return ports;
}

}  // namespace fabricgate::node
