// The plan, LLDP and the configurations may each spell a device or a port differently. This file gives each device and
// port a single name.
#include <unordered_map>

#include "fabricgate/text.hpp"
#include "port_names.hpp"
#include "wiring.hpp"

namespace switch_audit {
namespace {

using namespace fabricgate;
using PortsByDevice = std::map<std::string, std::set<std::string>>;

template <class Visit>
void each_end(Fabric& fabric, const Visit& visit) {
  for (Cable& cable : fabric.cables) {
    visit(cable.one);
    visit(cable.other);
  }
}

std::string without_domain(const std::string& name) {
  return parse_address(name) ? name : name.substr(0, name.find('.'));
}

// Gives each device one name, preferring the configuration's spelling and then the plan's. A DNS domain is ignored
// unless two devices differ only in their domain.
void unify_devices(Fabric& fabric) {
  std::vector<std::string> names;
  std::set<std::string> seen;
  const auto note = [&](const std::string& name) {
    if (seen.insert(name).second) names.push_back(name);
  };
  for (const auto& [name, config] : fabric.switches) note(name);
  for (const Cable& cable : fabric.cables) {
    if (cable.source != Source::plan) continue;
    note(cable.one.device);
    note(cable.other.device);
  }
  for (const auto& [name, is_switch] : fabric.lldp_devices) note(name);
  each_end(fabric, [&](const End& end) { note(end.device); });

  std::map<std::string, std::set<std::string>> full_names;
  for (const std::string& name : names) {
    if (without_domain(name) != name) full_names[lower(without_domain(name))].insert(lower(name));
  }
  std::unordered_map<std::string, std::string> by_key;
  std::unordered_map<std::string, std::string> chosen;
  for (const std::string& name : names) {
    const std::string bare = lower(without_domain(name));
    const std::string& first = by_key.try_emplace(full_names[bare].size() > 1 ? lower(name) : bare, name).first->second;
    chosen[name] = fabric.switches.contains(name) ? name : first;
  }
  each_end(fabric, [&](End& end) { end.device = chosen.at(end.device); });
  std::map<std::string, bool> devices;
  for (const auto& [name, is_switch] : fabric.lldp_devices) devices[chosen.at(name)] |= is_switch;
  fabric.lldp_devices = std::move(devices);
  std::set<End> nameless;
  for (const End& end : fabric.nameless_neighbours) nameless.insert({chosen.at(end.device), end.port});
  fabric.nameless_neighbours = std::move(nameless);
}

// Removes the management network's cables. Returns the devices that their files or port names show to be switches.
std::set<std::string> drop_management(Fabric& fabric) {
  std::set<std::string> switches;
  std::set<std::string> counts_in_eth;
  for (const auto& [name, config] : fabric.switches) switches.insert(name);
  for (const auto& [name, is_switch] : fabric.lldp_devices) {
    if (is_switch) switches.insert(name);
  }
  each_end(fabric, [&](const End& end) {
    if (is_switch_port(end.port)) switches.insert(end.device);
    if (port_style(end.port) == "eth" && end.port != "eth0") counts_in_eth.insert(end.device);
  });
  const auto manages = [&](const End& end) {
    return is_management_port(end.port) ||
           (end.port == "eth0" && switches.contains(end.device) && !counts_in_eth.contains(end.device));
  };
  std::erase_if(fabric.cables, [&](const Cable& cable) { return manages(cable.one) || manages(cable.other); });
  return switches;
}

void unify_ports(Fabric& fabric, const std::set<std::string>& switches) {
  std::unordered_map<std::string, std::unordered_map<std::string, std::string>> spellings;
  for (const auto& [name, config] : fabric.switches) {
    auto& known = spellings[name];
    for (const auto& [key, port] : config.ports) known[lower(key)] = key;
    for (const auto& [key, port] : config.ports) {
      if (!port.alias.empty()) known.try_emplace(lower(canonical_port(port.alias)), key);
    }
  }
  const auto resolve = [&](End& end, const std::string& own_name) {
    auto& known = spellings[end.device];
    std::string port = end.port;
    if (switches.contains(end.device)) {
      const bool bare_number = !port.empty() && is_decimal(port.front()) && !is_mac_address(port);
      port = canonical_port(bare_number ? "Ethernet" + port : port);
      const bool is_alias = port_style(port) != "Ethernet" || contains(port, "/");
      if (!own_name.empty() && is_alias && !known.contains(lower(port))) port = own_name;
    }
    end.port = known.try_emplace(lower(port), port).first->second;
  };
  for (Cable& cable : fabric.cables) {
    resolve(cable.one, {});
    resolve(cable.other, cable.other_name);
  }
  std::set<End> nameless;
  for (End end : fabric.nameless_neighbours) {
    resolve(end, {});
    nameless.insert(end);
  }
  fabric.nameless_neighbours = std::move(nameless);
}

// LLDP may identify the far port by an alias or a MAC address. The far device's own LLDP output has the real name.
void match_lldp_from_both_ends(Fabric& fabric) {
  std::map<std::pair<std::string, std::string>, std::vector<Cable*>> views;
  std::set<End> local_ends;
  for (Cable& cable : fabric.cables) {
    if (cable.source == Source::lldp && local_ends.insert(cable.one).second)
      views[{cable.one.device, cable.other.device}].push_back(&cable);
  }
  for (auto& [devices, cables] : views) {
    const auto back = views.find({devices.second, devices.first});
    if (back == views.end()) continue;
    std::map<std::string, std::string> named_back;
    std::vector<std::string> far_ports;
    for (const Cable* cable : back->second) {
      named_back[cable->other.port] = cable->one.port;
      far_ports.push_back(cable->one.port);
    }
    std::ranges::sort(far_ports, in_natural_order);
    std::ranges::sort(cables, in_natural_order, [](const Cable* cable) { return std::string_view(cable->other.port); });
    for (std::size_t index = 0; index < cables.size(); ++index) {
      Cable& cable = *cables[index];
      if (local_ends.contains(cable.other)) continue;
      if (const auto named = named_back.find(cable.one.port); named != named_back.end()) {
        cable.other.port = named->second;
      } else if (far_ports.size() == cables.size()) {
        cable.other.port = far_ports[index];
      }
    }
  }
}

// A plan may say "NIC0" where the server says "enp26s0np0". Match such ports by their order. If LLDP shows only some of
// them, or only MAC addresses, match them by the switch port at the other end.
void match_plan_names(Fabric& fabric) {
  PortsByDevice planned;
  PortsByDevice seen;
  std::map<End, End> planned_peers;
  for (const Cable& cable : fabric.cables) {
    if (cable.source == Source::configuration) continue;
    for (const End* end : {&cable.one, &cable.other})
      (cable.source == Source::plan ? planned : seen)[end->device].insert(end->port);
    if (cable.source == Source::plan) planned_peers.insert({{cable.one, cable.other}, {cable.other, cable.one}});
  }
  std::map<End, std::string> renamed;
  std::set<std::string> named_differently;
  for (const auto& [device, ports] : seen) {
    const std::set<std::string>& wanted = planned[device];
    if (wanted.empty() || fabric.switches.contains(device)) continue;
    const auto in_its_style = [&](const std::string& port) {
      return wanted.contains(port) || (!is_mac_address(port) && port_style(port) == port_style(*wanted.begin()));
    };
    if (std::ranges::any_of(ports, in_its_style)) continue;
    named_differently.insert(device);
    if (ports.size() != wanted.size() || is_mac_address(*ports.begin())) continue;
    std::vector<std::string> from(ports.begin(), ports.end());
    std::vector<std::string> to(wanted.begin(), wanted.end());
    std::ranges::sort(from, in_natural_order);
    std::ranges::sort(to, in_natural_order);
    for (std::size_t index = 0; index < from.size(); ++index) renamed[{device, from[index]}] = to[index];
  }
  const auto rename = [&](End& end, const End& peer) {
    if (!named_differently.contains(end.device) && !is_mac_address(end.port)) return;
    if (const auto name = renamed.find(end); name != renamed.end()) {
      end.port = name->second;
    } else if (const auto plan = planned_peers.find(peer); plan != planned_peers.end()) {
      if (plan->second.device == end.device) end.port = plan->second.port;
    }
  };
  for (Cable& cable : fabric.cables) {
    if (cable.source != Source::lldp) continue;
    rename(cable.one, cable.other);
    rename(cable.other, cable.one);
  }
}

}  // namespace

void unify_names(Fabric& fabric) {
  unify_devices(fabric);
  unify_ports(fabric, drop_management(fabric));
  match_lldp_from_both_ends(fabric);
  match_plan_names(fabric);
}

}  // namespace switch_audit
