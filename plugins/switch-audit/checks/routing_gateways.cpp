// Checks each VLAN's gateway, and that the servers in the VLAN can reach it.
#include <algorithm>

#include "fabricgate/text.hpp"
#include "routing.hpp"

namespace switch_audit::routing {
namespace {

using namespace fabricgate;

constexpr const char* gateway_check = "VLAN gateways";
constexpr const char* gateway_id = "vlan.gateway";

struct Host {
  End nic;
  End port;
  const Port* interface = nullptr;  // the port, or its channel
  std::optional<std::uint32_t> ip;
};

struct Gateway {
  End place;
  Address address;
};

End place_of(const SwitchConfig& config, int vlan) {
  return {config.name, "Vlan" + std::to_string(vlan)};
}

bool in_any_subnet(const std::vector<Address>& subnets, std::uint32_t ip) {
  return std::ranges::any_of(subnets, [&](const Address& subnet) { return in_subnet(subnet, ip); });
}

// The servers' NICs, by switch. An address from doctor's result wins over the plan's.
std::map<std::string, std::vector<Host>> find_hosts(const Context& context, const std::vector<const Link*>& links) {
  const NicIndex nics(context.fabric);
  std::map<std::string, std::vector<Host>> hosts;
  for (const Link* link : links) {
    const Port* interface = interface_at(context, link->upper).second;
    if (interface == nullptr || !reaches_server(context, *link)) continue;
    const NicSettings* nic = nics.find(*link);
    auto address = parse_address(nic == nullptr ? std::string_view() : nic->address);
    if (!address && link->planned != nullptr) address = link->planned->host_address;
    hosts[link->upper.device].push_back(
        {link->lower, link->upper, interface, address ? std::optional(address->ip) : std::nullopt});
  }
  return hosts;
}

void check_host_duplicates(const std::map<std::string, std::vector<Host>>& hosts, Report& report) {
  std::map<std::uint32_t, std::vector<End>> by_ip;
  for (const auto& [name, attached] : hosts) {
    for (const Host& host : attached) {
      if (host.ip) by_ip[*host.ip].push_back(host.nic);
    }
  }
  for (const auto& [ip, nics] : by_ip) {
    // The members of a bond share its address.
    if (std::ranges::all_of(nics, [&](const End& nic) { return nic.device == nics.front().device; })) continue;
    report.add({"ip.duplicate", format_ip(ip) + " is used by more than one server"}, nics);
  }
}

struct SwitchCheck {
  const SwitchConfig& config;
  const std::vector<Host>& hosts;
  Report& report;
  std::vector<Gateway>& valid;

  void run() const {
    // A switch that only bridges has its gateways elsewhere, or needs none.
    const bool routes = !config.gateways.empty() || std::ranges::any_of(config.ports, [](const auto& port) {
      return !port.second.addresses.empty();
    });
    std::map<int, std::vector<End>> access;
    for (const auto& [name, port] : config.ports) {
      if (port.vlans.size() == 1 && port.admin_up != false) access[*port.vlans.begin()].push_back({config.name, name});
    }
    if (!routes || (access.empty() && config.gateways.empty() && !config.tables.contains(Table::vlans))) {
      if (!hosts.empty() || !access.empty()) report.not_checked(gateway_check, "no gateways", config.name);
      return;
    }
    for (const Host& host : hosts) check_port(host);
    for (const auto& [vlan, ports] : access) {
      if (gateways_of(vlan).empty()) report_no_gateway(vlan, ports);
    }
    for (const auto& [vlan, subnets] : config.gateways) {
      if (subnets.empty()) continue;
      report.checked(gateway_check);
      if (config.shut_vlans.contains(vlan) && (!access[vlan].empty() || servers_in(vlan) > 0)) {
        report.add({gateway_id, "the VLAN's interface is shut down, so its hosts have no gateway",
                    "Bring the VLAN's interface up."},
                   {place_of(config, vlan)});
      }
      if (!has_room(vlan, access[vlan].size()) || !contains_its_hosts(vlan)) continue;
      for (const Address& subnet : subnets) valid.push_back({place_of(config, vlan), subnet});
    }
  }

  std::vector<Address> gateways_of(int vlan) const {
    const auto found = config.gateways.find(vlan);
    return found == config.gateways.end() ? std::vector<Address>() : found->second;
  }

  std::size_t servers_in(int vlan) const {
    std::set<const Port*> interfaces;
    for (const Host& host : hosts) {
      if (host.interface->vlans.contains(vlan)) interfaces.insert(host.interface);
    }
    return interfaces.size();
  }

  void check_port(const Host& host) const {
    const Port& port = *host.interface;
    if (!port.vlans.empty()) return;
    if (port.unread.contains(Subject::addresses)) {
      report.not_understood(gateway_check, Subject::addresses, config, host.port);
    } else if (port.addresses.empty()) {
      report.add({gateway_id, "the port is cabled to a server, but has no VLAN and no address",
                  "Add the port to the VLAN of the server's gateway."},
                 {host.port});
    } else if (host.ip && !in_any_subnet(port.addresses, *host.ip)) {
      report.add({"ip.link", "the server's address is outside the subnet of its routed switch port",
                  "Give the server and the port addresses in the same subnet."},
                 {host.port, host.nic});
    }
  }

  void report_no_gateway(int vlan, const std::vector<End>& ports) const {
    // With no known cables, servers may or may not use the VLAN, so this is then only a warning.
    const bool used = servers_in(vlan) > 0;
    if (!used && !hosts.empty()) return;
    if (config.unread.contains(Subject::addresses))
      return report.not_understood(gateway_check, Subject::addresses, config, place_of(config, vlan));
    report.add({gateway_id, "VLAN " + std::to_string(vlan) + " has access ports, but no IPv4 gateway on its switch",
                "Give the VLAN an address, or move the ports to a VLAN that has one.",
                used ? Severity::error : Severity::warning},
               {ports.size() == 1 ? ports.front() : place_of(config, vlan)});
  }

  bool has_room(int vlan, std::size_t ports) const {
    std::uint64_t room = 0;
    // The gateway takes one address and, except in a /31, the network and broadcast take two.
    for (const Address& subnet : config.gateways.at(vlan)) room += size_of(subnet) - (subnet.length > 30 ? 1 : 3);
    if (ports <= room) return true;
    const bool full = hosts.empty() || servers_in(vlan) > room;
    report.add({gateway_id,
                "the gateway's subnet has room for " + counted(room, "host") + ", but its VLAN has " +
                    counted(ports, "access port"),
                "Give the VLAN a larger subnet.", full ? Severity::error : Severity::warning},
               {place_of(config, vlan)});
    return !full;
  }

  bool contains_its_hosts(int vlan) const {
    const std::vector<Address>& subnets = config.gateways.at(vlan);
    std::size_t inside = 0;
    std::vector<End> outside;
    for (const Host& host : hosts) {
      if (!host.ip || !host.interface->vlans.contains(vlan)) continue;
      const auto held = [&](int other) { return in_any_subnet(gateways_of(other), *host.ip); };
      if (std::ranges::find(subnets, *host.ip, &Address::ip) != subnets.end()) {
        report.add({"ip.duplicate", "a server has the same address as its gateway"},
                   {place_of(config, vlan), host.nic});
      }
      if (held(vlan)) ++inside;
      if (std::ranges::none_of(host.interface->vlans, held)) outside.push_back(host.port);
    }
    if (outside.empty()) {
      if (inside == 0)
        report.not_checked("hosts' addresses", "neither a cable plan nor a `doctor` result gives them", config.name);
      return true;
    }
    if (outside.size() > 1 && outside.size() >= inside) {
      report.add({gateway_id,
                  "the subnet of gateway " + text_of(subnets.front()) + " does not contain " +
                      std::to_string(outside.size()) + " of the VLAN's hosts",
                  "Give the VLAN an address and a prefix length that cover its hosts."},
                 {place_of(config, vlan)});
      return false;
    }
    report.add({gateway_id, "the server on this port has an address outside the subnet of its VLAN's gateway"},
               outside);
    return true;
  }
};

void check_overlaps(std::vector<Gateway> gateways, Report& report) {
  std::ranges::stable_sort(gateways, {},
                           [](const Gateway& one) { return std::pair(start_of(one.address), one.address.length); });
  const Gateway* widest = nullptr;
  for (const Gateway& gateway : gateways) {
    if (widest == nullptr || !in_subnet(widest->address, gateway.address.ip)) {
      widest = &gateway;
    } else if (widest->place != gateway.place) {
      const Address subnet{static_cast<std::uint32_t>(start_of(widest->address)), widest->address.length};
      report.add({gateway_id,
                  "more than one gateway serves " + text_of(subnet) + ", so traffic for it can reach the wrong one",
                  "Give each leaf's VLAN a subnet of its own."},
                 {widest->place, gateway.place});
    }
  }
}

}  // namespace

void check_gateways(const Context& context, const std::vector<const Link*>& links, Report& report) {
  auto hosts = find_hosts(context, links);
  check_host_duplicates(hosts, report);
  std::vector<Gateway> valid;
  for (const auto& [name, config] : context.fabric.switches) SwitchCheck{config, hosts[name], report, valid}.run();
  check_overlaps(std::move(valid), report);
}

}  // namespace switch_audit::routing
