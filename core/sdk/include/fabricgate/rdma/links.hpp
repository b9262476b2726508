// The cables behind a node's ports. A port is one link, unless it is a VF that spans several planes. A plane is one of
// the parallel networks of a multi-plane fabric, with its own cable.
#pragma once

#include <set>

#include "fabricgate/rdma/ports.hpp"

namespace fabricgate::rdma {

// One cable of a port. A Link points into a list of ports, and must not outlive that list.
struct Link {
  const Port* port = nullptr;
  const Plane* plane = nullptr;  // null if the port is the link

  std::string label() const { return plane != nullptr ? plane->interface->name : port->label(); }

  bool is_up() const {
    if (plane != nullptr) return plane->interface->up;
    return port->rdma != nullptr && !port->is_down();
  }

  // A key that is the same for this link on every card of the model, on any node.
  std::string position() const {
    const PciDevice* function = plane != nullptr ? plane->function : port->physical;
    const std::string address = function != nullptr ? function->address : "";
    return std::to_string(port->model.vendor) + ":" + std::to_string(port->model.device) + "/" +
           address.substr(address.rfind('.') + 1) + "/" + std::to_string(port->number());
  }
};

// Returns one link for each cable, even if several PCI functions share that cable.
inline std::vector<Link> links_of(const std::vector<Port>& ports) {
  std::vector<Link> links;
  std::set<std::string> cables;
  for (const Port& port : ports) {
    if (!cables.insert(port.cable()).second) continue;
    if (port.planes.empty()) links.push_back({&port});
    for (const Plane& plane : port.planes) links.push_back({&port, &plane});
  }
  return links;
}

namespace detail {

// An XDR card has a second device on its function, for the subnet manager. The kernel gives it no device node.
inline bool is_management_device(const std::vector<Port>& ports, const Port& port) {
  if (port.rdma == nullptr || port.rdma->pci.empty() || port.fabric != Fabric::infiniband) return false;
  return std::ranges::any_of(ports, [&](const Port& main) {
    if (main.rdma == nullptr || main.rdma->pci != port.rdma->pci || main.name() == port.name()) return false;
    return port.name().starts_with("smi") ||
           (port.rdma->device_node == DeviceNode::missing && main.rdma->device_node == DeviceNode::usable);
  });
}

// A multi-plane card also lists the internal ports of its embedded switch, which are always disabled.
inline bool can_never_come_up(const Port& port) {
  return port.is_down() && port.fabric == Fabric::roce && port.rdma->physical_state == "Disabled" &&
         port.interface == nullptr;
}

// The PFs on the VF's card that have no RDMA device (nor a VF with one), are in no bond and have no default route.
inline std::vector<Port*> spare_siblings(std::vector<Port>& ports, const Port& vf) {
  std::vector<Port*> siblings;
  for (Port& other : ports) {
    const bool has_rdma = std::ranges::any_of(
        ports, [&](const Port& user) { return user.rdma != nullptr && user.physical == other.physical; });
    if (other.card() == vf.card() && !other.is_virtual() && !has_rdma && !other.bonded && !other.default_route)
      siblings.push_back(&other);
  }
  return siblings;
}

// If the spare siblings' interfaces are visible, they are the VF's planes. In a pod they are not visible, so the
// siblings could also be separate ports that other pods use.
inline void find_planes(const NodeFacts& node, std::vector<Port>& ports) {
  for (Port& vf : ports) {
    if (vf.rdma == nullptr || !vf.is_virtual() || vf.fabric != Fabric::roce) continue;
    const auto parent = std::ranges::find(node.interfaces, vf.physical->address, &NetInterface::pci);
    for (Port* sibling : spare_siblings(ports, vf)) {
      if (sibling->interface != nullptr && parent != node.interfaces.end()) {
        vf.planes.push_back({sibling->function, sibling->interface});
        sibling->left_out = "it has no RDMA device, and is a plane of " + vf.name();
      } else {
        ++vf.unseen_planes;
        sibling->left_out = "it has no RDMA device, and may be a plane of " + vf.name();
      }
    }
    if (!vf.planes.empty()) vf.planes.insert(vf.planes.begin(), {vf.physical, &*parent});
  }
}

}  // namespace detail

}  // namespace fabricgate::rdma
