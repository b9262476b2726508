#include "node/facts/switch_ports.hpp"

#include <set>

#include "fabricgate/site.hpp"
#include "fabricgate/text.hpp"

namespace fabricgate::node {
namespace {

constexpr const char* lldp_query = "lldpctl";

using NeighbourFields = std::map<std::string, std::string>;

// Another device chose this text, and it goes into tickets.
std::string as_label(std::string_view text) {
  constexpr std::size_t longest = 64;
  std::string label(trim(text).substr(0, longest));
  std::ranges::replace_if(label, [](char letter) { return letter < ' ' || letter > '~'; }, '?');
  return label;
}

std::string first_field(const NeighbourFields& fields, std::initializer_list<const char*> keys) {
  for (const char* key : keys) {
    if (std::string value = value_of(fields, key); !value.empty()) return value;
  }
  return {};
}

// Reads lines such as "lldp.eth0.chassis.name=leaf1". Each neighbour starts with the key "via". The keys that are
// returned start at the dot after the interface's name, which may have dots of its own.
std::vector<NeighbourFields> lldp_neighbours(const std::vector<std::string>& lines, const std::string& interface) {
  const std::string prefix = "lldp." + interface;
  std::vector<NeighbourFields> neighbours;
  for (const std::string& line : lines) {
    const std::size_t equals = line.find('=', prefix.size());
    if (!line.starts_with(prefix) || equals == std::string::npos) continue;
    const std::string key = line.substr(prefix.size(), equals - prefix.size());
    if (key == ".via") neighbours.emplace_back();
    if (!neighbours.empty()) neighbours.back().try_emplace(key, as_label(line.substr(equals + 1)));
  }
  return neighbours;
}

std::string lldp_port_name(const NeighbourFields& neighbour) {
  const std::string name = first_field(neighbour, {".chassis.name", ".chassis.mac", ".chassis.local"});
  // A port id that is a bare number or a MAC address is on no label. The description then usually has the port's name.
  const bool is_index = to_number<unsigned>(value_of(neighbour, ".port.local")).has_value();
  const std::string port = is_index
                               ? first_field(neighbour, {".port.descr", ".port.local"})
                               : first_field(neighbour, {".port.ifname", ".port.local", ".port.descr", ".port.mac"});
  return name.empty() || port.empty() ? "" : name + " " + port;
}

// An interface may also hear other hosts, or one switch by two protocols. If that leaves a doubt, no port is named,
// because a wrong one gets a good cable pulled.
std::string lldp_switch_port(std::vector<NeighbourFields> neighbours) {
  const auto prefer = [&](auto test) {
    if (std::ranges::any_of(neighbours, test)) std::erase_if(neighbours, std::not_fn(test));
  };
  prefer([](const NeighbourFields& one) { return value_of(one, ".via") == "LLDP"; });
  prefer([](const NeighbourFields& one) {
    return value_of(one, ".chassis.Bridge.enabled") == "on" || value_of(one, ".chassis.Router.enabled") == "on";
  });
  std::set<std::string> ports;
  for (const NeighbourFields& neighbour : neighbours) ports.insert(lldp_port_name(neighbour));
  return ports.size() == 1 ? *ports.begin() : "";
}

std::string smp_query_name(const std::string& attribute, const RdmaPort& port) {
  return "smpquery-" + attribute + "-" + port.device + "-" + std::to_string(port.port);
}

// Reads a line such as "LocalPort:.......12".
std::string smp_field(const std::string& output, const std::string& name) {
  for (const std::string& line : split(output, "\n")) {
    if (line.starts_with(name + ":"))
      return as_label(line.substr(std::min(line.find_first_not_of('.', name.size() + 1), line.size())));
  }
  return {};
}

std::string infiniband_switch_port(const std::string& info, const std::string& description) {
  const std::string number = smp_field(info, "LocalPort");
  const std::string guid = smp_field(info, "Guid");
  if (number.empty() || guid.empty()) return {};
  std::string name = smp_field(description, "Node Description");
  // A managed switch describes itself as "MF0;leaf1:MQM9700/U1". Unmanaged ones all give their model's name, so only
  // the GUID tells them apart.
  if (matches("MF*;*:*", name)) name = name.substr(name.find(';') + 1, name.rfind(':') - name.find(';') - 1);
  return (name.empty() ? guid : name + " (" + guid + ")") + " port " + number;
}

}  // namespace

std::vector<NodeCommand> switch_port_queries(const NodeFacts& facts) {
  std::vector<NodeCommand> queries{{.name = lldp_query, .arguments = {"lldpctl", "-f", "keyvalue"}}};
  for (const RdmaPort& port : facts.ports) {
    if (port.link_layer != "InfiniBand" || port.physical_state != "LinkUp") continue;
    const std::string number = std::to_string(port.port);
    // A directed route of one hop reaches the neighbour, and needs no subnet manager.
    for (const char* attribute : {"nodeinfo", "nodedesc"}) {
      queries.push_back({.name = smp_query_name(attribute, port),
                         .arguments = {"smpquery", "-C", port.device, "-P", number, "-D", attribute, "0," + number}});
    }
  }
  return queries;
}

void set_switch_ports(const std::map<std::string, std::string>& answers, NodeFacts& facts) {
  const std::vector<std::string> lldp = split(value_of(answers, lldp_query), "\n");
  for (NetInterface& interface : facts.interfaces)
    interface.switch_port = lldp_switch_port(lldp_neighbours(lldp, interface.name));
  for (RdmaPort& port : facts.ports) {
    port.switch_port = infiniband_switch_port(value_of(answers, smp_query_name("nodeinfo", port)),
                                              value_of(answers, smp_query_name("nodedesc", port)));
  }
}

}  // namespace fabricgate::node
