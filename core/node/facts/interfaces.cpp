#include "node/facts/interfaces.hpp"

#include <arpa/inet.h>
#include <ifaddrs.h>
#include <net/if.h>
#include <net/if_arp.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <array>

#include "fabricgate/interfaces.hpp"
#include "fabricgate/pci.hpp"

namespace fabricgate::node {
namespace {

// The columns of a routing table in proc/.
struct RouteTable {
  const char* path;
  std::size_t interface;
  std::size_t mask;
  std::size_t metric;
  int metric_base;
};
constexpr RouteTable ipv4_routes{.path = "proc/net/route", .interface = 0, .mask = 7, .metric = 6, .metric_base = 10};
constexpr RouteTable ipv6_routes{
    .path = "proc/net/ipv6_route", .interface = 9, .mask = 1, .metric = 5, .metric_base = 16};

// Returns the interfaces of the default routes with the lowest metric. DHCP may give every rail a default route, but
// only the routes with the lowest metric can carry management traffic.
std::vector<std::string> default_routes(const TreePath& top) {
  for (const RouteTable& table : {ipv4_routes, ipv6_routes}) {
    std::map<unsigned long, std::vector<std::string>> names_by_metric;
    for (const std::string& line : split((top / table.path).text(), "\n")) {
      const auto columns = split(line, " \t");
      if (columns.size() <= std::max(table.interface, table.mask)) continue;
      const std::string& name = columns[table.interface];
      const bool unreachable = name == "lo" || name == "*";
      if (unreachable || columns[table.mask].find_first_not_of('0') != std::string::npos) continue;
      auto& names = names_by_metric[std::strtoul(columns[table.metric].c_str(), nullptr, table.metric_base)];
      if (!has(names, name)) names.push_back(name);
    }
    if (!names_by_metric.empty()) return names_by_metric.begin()->second;
  }
  return {};
}

// Picks the management interfaces among the default routes. Router advertisements give every rail and plane a default
// route with the same metric, so the metric is not enough. Prefer an interface that has no RDMA port and is not made by
// the vendor of an RDMA NIC on this node. Otherwise take the interfaces of the rarest NIC model, if there are few
// enough to be the ports of one card.
std::vector<std::string> management_routes(const TreePath& top, const NodeFacts& facts) {
  constexpr std::size_t most_ports = 2;
  std::map<std::pair<std::uint32_t, std::uint32_t>, std::vector<std::string>> names_by_model;
  for (const std::string& name : default_routes(top)) {
    const NetInterface* interface = find_interface(facts, name);
    const PciDevice* function = interface != nullptr ? pci::find(facts, interface->pci) : nullptr;
    if (function == nullptr || std::ranges::count(facts.ports, function->vendor, &RdmaPort::vendor_id) == 0) {
      if (std::ranges::count(facts.ports, name, &RdmaPort::interface) == 0) return {name};
    }
    names_by_model[function != nullptr ? std::pair(function->vendor, function->device) : std::pair(0U, 0U)].push_back(
        name);
  }
  const auto rarest =
      std::ranges::min_element(names_by_model, {}, [](const auto& entry) { return entry.second.size(); });
  return rarest == names_by_model.end() || rarest->second.size() > most_ports ? std::vector<std::string>()
                                                                              : rarest->second;
}

NetInterface& entry_for(std::vector<NetInterface>& interfaces, const std::string& name) {
  const auto known = std::ranges::find(interfaces, name, &NetInterface::name);
  return known != interfaces.end() ? *known : interfaces.emplace_back(NetInterface{.name = name, .up = true});
}

void read_details(const TreePath& folder, NetInterface& interface) {
  if (interface.pci.empty()) interface.pci = pci_address_of(folder / "device");
  if (interface.pci.empty()) interface.pci = pci_address_of(folder);
  interface.bond = folder / "bonding" || folder.uevent("DEVTYPE") == "bond";
  interface.master = folder.link_name("master");
  if (interface.master.empty()) interface.master = (folder / "master").uevent("INTERFACE");
  interface.lower = split((folder / "bonding/slaves").text(), " ");
  const std::string_view prefix = "lower_";
  for (const std::string& child : folder.children()) {
    if (!child.starts_with(prefix)) continue;
    if (std::string name = child.substr(prefix.size()); !has(interface.lower, name)) {
      interface.lower.push_back(std::move(name));
    }
  }
  // Loopback's address is all zeros, and that of IPoIB or a tunnel is not a MAC address.
  const std::string mac = (folder / "address").text();
  if (std::ranges::count(mac, ':') == 5 && mac != "00:00:00:00:00:00") interface.mac = mac;
  interface.mtu = (folder / "mtu").integer();
  if (const auto megabits = (folder / "speed").integer(); megabits > 0) interface.rate_gbps = *megabits / 1000.0;
}

void read_captured(const TreePath& folder, NetInterface& interface) {
  read_details(folder, interface);
  const std::string state = (folder / "operstate").text();
  const bool enabled = !(folder / "flags") || ((folder / "flags").hex() & IFF_UP) != 0;
  interface.up = enabled && (state.empty() || state == "up" || state == "unknown");
  interface.loopback = interface.name == "lo" || (folder / "type").integer() == ARPHRD_LOOPBACK;
}

// Returns the address as text. Empty if it is link-local or is not an IP address.
std::string routable_address(const sockaddr* address) {
  std::array<char, INET6_ADDRSTRLEN> text{};
  if (address != nullptr && address->sa_family == AF_INET) {
    inet_ntop(AF_INET, &reinterpret_cast<const sockaddr_in*>(address)->sin_addr, text.data(), text.size());
  } else if (address != nullptr && address->sa_family == AF_INET6) {
    inet_ntop(AF_INET6, &reinterpret_cast<const sockaddr_in6*>(address)->sin6_addr, text.data(), text.size());
  }
  const std::string written = text.data();
  return written.starts_with("169.254.") || written.starts_with("fe80:") ? std::string() : written;
}

// Unlike /sys, a socket always answers for this process's own network namespace.
std::optional<int> ask_mtu(const std::string& name) {
  const int probe = socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0);
  if (probe < 0) return std::nullopt;
  ifreq request{};
  name.copy(request.ifr_name, IFNAMSIZ - 1);
  const bool answered = ioctl(probe, SIOCGIFMTU, &request) == 0;
  close(probe);
  return answered ? std::optional(request.ifr_mtu) : std::nullopt;
}

}  // namespace

std::vector<NetInterface> live_interfaces(const TreePath& top) {
  std::vector<NetInterface> interfaces;
  ifaddrs* entries = nullptr;
  if (getifaddrs(&entries) != 0) return interfaces;
  for (const ifaddrs* entry = entries; entry != nullptr; entry = entry->ifa_next) {
    const std::string label = entry->ifa_name;  // an alias reads "eth0:1"
    NetInterface& interface = entry_for(interfaces, label.substr(0, label.find(':')));
    interface.up = (entry->ifa_flags & IFF_UP) != 0 && (entry->ifa_flags & IFF_RUNNING) != 0;
    interface.loopback = (entry->ifa_flags & IFF_LOOPBACK) != 0;
    if (auto address = routable_address(entry->ifa_addr); !address.empty()) {
      interface.addresses.push_back(std::move(address));
    }
  }
  freeifaddrs(entries);

  for (NetInterface& interface : interfaces) {
    std::ranges::stable_partition(interface.addresses, [](const auto& address) { return !contains(address, ":"); });
    // If /sys belongs to another network namespace, this name may be a different interface there, so compare the index.
    const TreePath folder = top / "sys/class/net" / interface.name;
    if ((folder / "ifindex").text() == std::to_string(if_nametoindex(interface.name.c_str()))) {
      read_details(folder, interface);
    }
    if (const auto mtu = ask_mtu(interface.name)) interface.mtu = mtu;
  }
  return interfaces;
}

std::vector<NetInterface> captured_interfaces(const TreePath& top, const PciFolders& pci) {
  std::vector<NetInterface> interfaces;
  for (const auto& [address, function] : pci) {
    for (const std::string& name : (function / "net").children()) {
      NetInterface& interface = entry_for(interfaces, name);
      interface.pci = address;
      read_captured(function / "net" / name, interface);
    }
  }
  const TreePath listed = top / "sys/class/net";
  for (const std::string& name : listed.children()) {
    if (const TreePath folder = listed / name; folder.is_folder()) read_captured(folder, entry_for(interfaces, name));
  }
  return interfaces;
}

void mark_default_routes(const TreePath& top, NodeFacts& facts) {
  for (const std::string& name : management_routes(top, facts)) {
    // A capture may include the route but not its interface. In that case, add the interface.
    if (facts.captured || find_interface(facts, name) != nullptr)
      entry_for(facts.interfaces, name).default_route = true;
  }
}

}  // namespace fabricgate::node
