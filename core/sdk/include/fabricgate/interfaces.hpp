// Looks up a node's network interfaces, and chooses the one for sockets.
#pragma once

#include "fabricgate/nccl_lists.hpp"
#include "fabricgate/site.hpp"

namespace fabricgate {

inline const NetInterface* find_interface(const NodeFacts& node, std::string_view name) {
  const auto found = std::ranges::find(node.interfaces, name, &NetInterface::name);
  return found == node.interfaces.end() ? nullptr : &*found;
}

// Whether `flag` is set on this interface or on any interface stacked on it, such as its bond or that bond's VLAN.
inline bool serves(const NodeFacts& node, const std::string& name, bool NetInterface::* flag, int levels = 4) {
  const NetInterface* interface = find_interface(node, name);
  if (interface != nullptr && interface->*flag) return true;
  return levels > 0 && std::ranges::any_of(node.interfaces, [&](const NetInterface& upper) {
           const bool above = has(upper.lower, name) || (interface != nullptr && interface->master == upper.name);
           return above && serves(node, upper.name, flag, levels - 1);
         });
}

// A capture has no addresses, so assume that a captured interface has one unless it belongs to a bond or bridge.
inline bool has_address(const NodeFacts& node, const NetInterface& interface) {
  return !interface.addresses.empty() || (node.captured && interface.master.empty());
}

// The interface for sockets: the one with the default route, else another that is up, else loopback. `ifname` limits
// the choice, with the syntax of NCCL_SOCKET_IFNAME. Null if none is up.
inline const NetInterface* socket_interface(const NodeFacts& node, std::string_view ifname = {}) {
  const auto preference = [](const NetInterface& interface) {
    if (interface.loopback) return 0;
    if (interface.default_route) return 3;
    const bool host_only = std::ranges::any_of(std::array{"docker*", "virbr*", "br-*", "cni*"},
                                               [&](const char* pattern) { return matches(pattern, interface.name); });
    return host_only ? 1 : 2;
  };
  const NetInterface* best = nullptr;
  for (const NetInterface& interface : node.interfaces) {
    if (!interface.up || !has_address(node, interface) || !nccl_list_selects(ifname, interface.name)) continue;
    if (best == nullptr || preference(interface) > preference(*best)) best = &interface;
  }
  return best;
}

// Sets the interface for NCCL's bootstrap. The `=` keeps eth1 from matching eth10.
inline Env bootstrap_env(const NodeFacts& node) {
  const NetInterface* interface = socket_interface(node);
  if (interface == nullptr) return {};
  return {{"NCCL_SOCKET_IFNAME", "=" + interface->name}};
}

// Sets the interface for NCCL's bootstrap, unless the site or the user has already chosen one.
inline Env bootstrap_env(const WorkloadRequest& request) {
  return value_of(request.env, "NCCL_SOCKET_IFNAME").empty() ? bootstrap_env(request.node) : Env();
}

}  // namespace fabricgate
