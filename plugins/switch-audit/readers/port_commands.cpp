// The switch CLI's commands for interfaces and VLANs.
#include <array>

#include "../model/port_names.hpp"
#include "commands.hpp"
#include "values.hpp"

namespace switch_audit {
namespace {

using namespace fabricgate;

constexpr std::size_t most_ports = 2048;

// Appends each port number of "1", "1-4", "1/2", "1/1-4" or "1/1-1/4". Either end may have a prefix such as "Ethernet".
// Returns false for any other form.
bool expand_range(std::string_view range, std::vector<std::string>& numbers) {
  const auto bare = [](std::string_view end) { return end.substr(std::min(end.find_first_of(digits), end.size())); };
  range = bare(range);
  const std::size_t dash = range.find('-');
  const std::string_view from = range.substr(0, dash);
  std::string_view to = dash == std::string_view::npos ? from : bare(range.substr(dash + 1));
  const std::string_view stem = from.substr(0, from.rfind('/') + 1);
  const auto numeric = [](std::string_view end) {
    return !end.empty() && !end.ends_with('/') && end.find_first_not_of("0123456789/") == std::string_view::npos;
  };
  if (!numeric(from) || !numeric(to)) return false;
  check_name(stem);
  if (to.starts_with(stem)) to.remove_prefix(stem.size());
  if (contains(to, "/")) throw DamagedInput("has a port range whose ends differ in more than the last number");
  const auto first = to_number<std::uint16_t>(from.substr(stem.size()));
  const auto last = to_number<std::uint16_t>(to);
  if (first && last && *first > *last) throw DamagedInput("has a reversed port range");
  if (!first || !last || numbers.size() + *last - *first >= most_ports)
    throw DamagedInput("has a range that is too large");
  for (int number = *first; number <= *last; ++number) numbers.push_back(std::string(stem) + std::to_string(number));
  return true;
}

void select_interface(std::string_view kind, const std::string& number, CliSession& session) {
  SwitchConfig& config = session.config;
  if (kind == "vlan") {
    const auto vlan = number_up_to(number, last_vlan);
    if (!vlan) throw DamagedInput("has a VLAN id above 4094");
    session.budget->spend(Item::assignment);
    session.vlans.push_back(*vlan);
    config.tables.insert(Table::vlans);
  } else {
    session.ports.push_back(kind == "ethernet"
                                ? &session.budget->entry(Item::port, config.ports, "Ethernet" + number)
                                : &session.budget->entry(Item::port, config.channels, "PortChannel" + number));
  }
}

Effect open_interface(const Call& call, CliSession& session) {
  session.block = Block::none;
  session.ports.clear();
  session.vlans.clear();
  // Enterprise SONiC puts a port channel's options after its name.
  const auto options = std::ranges::find_if(call.values, [](const std::string& word) {
    return has(std::array{"mode", "min-links", "fallback", "fast_rate"}, lower(word));
  });
  std::string list = lower(join(Words(call.values.begin(), options), ""));
  if (list.starts_with("range")) list.erase(0, 5);
  if (list.ends_with("vrfdefault")) list.resize(list.size() - 10);
  const std::size_t digit = list.find_first_of(digits);
  std::string kind = list.substr(0, digit);
  std::erase(kind, '-');
  if (digit == std::string::npos) {
    const auto begins = [&](std::string_view word) { return word.starts_with(kind); };
    return begins("ethernet") || begins("vlan") || begins("portchannel") ? Effect::incomplete : Effect::unknown;
  }
  if (kind == "et" || kind == "eth") kind = "ethernet";
  // "eth0" is the management port, and a dot marks a subinterface.
  if ((kind != "ethernet" && kind != "vlan" && kind != "portchannel") || call.negated || call.values[0] == "eth0" ||
      list.find_first_not_of("0123456789/,-ethrn", digit) != std::string::npos)
    return Effect::unknown;
  session.recognised = true;
  std::vector<std::string> numbers;
  for (const std::string& range : split(list, ",")) {
    if (!expand_range(range, numbers)) return Effect::incomplete;
  }
  if (list.ends_with(',') && call.unterminated) return Effect::incomplete;
  session.budget->spend(Item::port_command, numbers.size());
  for (const std::string& number : numbers) select_interface(kind, number, session);
  // FRR writes "interface Ethernet1". Only the switch CLI writes "interface ethernet 1".
  if (call.values.size() > 1 && !session.is_frr && kind == "ethernet") session.config.command_line = true;
  session.block = kind == "vlan" ? Block::vlans : Block::ports;
  return Effect::opened;
}

Effect set_mtu(const Call& call, CliSession& session) {
  const auto mtu = call.negated ? std::nullopt : number_up_to(call.values[0], 65535);
  if (!call.negated && (!mtu || (call.unterminated && *mtu < 1000))) return Effect::incomplete;
  return on_ports(session, [&](Port& port) { port.mtu = mtu; });
}

Effect set_speed(const Call& call, CliSession& session) {
  std::optional<double> gbps;
  if (!call.negated) {
    const std::string word = lower(call.values[0]);
    const std::size_t unit = word.find('g');
    const auto number = to_number<std::uint32_t>(word.substr(0, unit));
    if (!number || *number == 0) return Effect::unknown;
    gbps = unit == std::string::npos ? *number / 1000.0 : *number;
    if (call.unterminated && *gbps < 10 && *gbps != 1) return Effect::incomplete;
  }
  return on_ports(session, [&](Port& port) { port.gbps = gbps; });
}

Effect set_shutdown(const Call& call, CliSession& session) {
  session.budget->spend(Item::port_command, session.ports.size() + session.vlans.size());
  for (Port* port : session.ports) port->admin_up = call.negated;
  for (const int vlan : session.vlans) {
    if (call.negated) {
      session.config.shut_vlans.erase(vlan);
    } else {
      session.config.shut_vlans.insert(vlan);
    }
  }
  return Effect::applied;
}

// Parses an address written as "10.0.0.1/31", "10.0.0.1 31" or "10.0.0.1 255.255.255.254".
std::optional<Address> address_of(const std::vector<std::string>& values) {
  if (contains(values[0], "/")) return parse_address(values[0]);
  if (values.size() < 2) return std::nullopt;
  const auto mask = parse_ip(values[1]);
  return parse_address(values[0] + "/" + (mask ? std::to_string(std::bitset<32>(*mask).count()) : values[1]));
}

Effect set_address(const Call& call, CliSession& session) {
  const auto address = call.values.empty() ? std::nullopt : address_of(call.values);
  if (!call.values.empty() && call.values[0].find_first_of(digits) != 0) return Effect::unknown;
  if (!call.values.empty() && !address && !call.unterminated && !call.negated && !contains(call.values[0], ":"))
    throw DamagedInput("has a mistyped address or prefix length");
  if (!call.values.empty() && (!address || (call.unterminated && address->length < 8))) return Effect::incomplete;
  const auto change = [&](std::vector<Address>& addresses) {
    if (!address) {
      addresses.clear();
    } else if (call.negated) {
      std::erase(addresses, *address);
    } else {
      add_once(addresses, *address);
    }
  };
  session.budget->spend(Item::address, session.ports.size() + session.vlans.size());
  for (Port* port : session.ports) change(port->addresses);
  for (const int vlan : session.vlans) change(session.config.gateways[vlan]);
  if (!session.ports.empty()) session.config.tables.insert(Table::addresses);
  return Effect::applied;
}

Effect set_access(const Call& call, CliSession& session) {
  const auto vlan = call.negated ? std::nullopt : number_up_to(call.values[0], last_vlan);
  if (!call.negated && !vlan) return Effect::incomplete;
  session.config.tables.insert(Table::vlans);
  return on_ports(session, [&](Port& port) { port.vlans = vlan ? std::set{*vlan} : std::set<int>(); });
}

Effect set_trunk(const Call& call, CliSession& session) {
  const std::string verb = call.values.empty() ? "all" : lower(call.values[0]);
  const auto vlans = verb == "all" ? ~VlanSet() : parse_set<4096>(call.values.back());
  if (!vlans || verb == "except") return Effect::unknown;
  session.config.tables.insert(Table::vlans);
  return on_ports(session, [&](Port& port) {
    VlanSet& trunk = session.trunks[&port];
    trunk = call.negated || verb == "remove" ? trunk & ~*vlans : trunk | *vlans;
  });
}

Effect set_switchport(const Call& call, CliSession& session) {
  if (!call.values.empty()) return Effect::unknown;
  return on_ports(session, [&](Port& port) {
    if (!call.negated) return;
    port.vlans.clear();
    session.trunks.erase(&port);
  });
}

Effect set_channel(const Call& call, CliSession& session) {
  const auto number = call.negated ? std::nullopt : number_up_to(call.values[0], 65535);
  if (!call.negated && !number) return Effect::incomplete;
  const std::string name = number ? "PortChannel" + std::to_string(*number) : "";
  if (number) session.budget->entry(Item::port, session.config.channels, name);
  return on_ports(session, [&](Port& port) { port.channel = name; });
}

template <bool Enables>
Effect set_adaptive_routing(const Call& call, CliSession& session) {
  if (!call.values.empty()) return Effect::unknown;
  session.recognised = true;
  session.config.ar_saved = Enables != call.negated;
  return Effect::applied;
}

constexpr auto port_command_table = std::to_array<Command>({
    {Block::none, "interface *", open_interface},
    {Block::none, "ar enable", set_adaptive_routing<true>},
    {Block::none, "ar disable", set_adaptive_routing<false>},
    {Block::ports, "mtu *", set_mtu},
    {Block::ports, "speed *", set_speed},
    {Block::ports, "shutdown", set_shutdown},
    {Block::ports, "ip address *", set_address},
    {Block::vlans, "shutdown", set_shutdown},
    {Block::vlans, "ip address *", set_address},
    {Block::ports, "switchport access vlan *", set_access},
    {Block::ports, "switchport trunk allowed vlan *", set_trunk},
    {Block::ports, "switchport trunk vlan *", set_trunk},
    {Block::ports, "switchport", set_switchport},
    {Block::ports, "channel-group *", set_channel},
});

}  // namespace

std::span<const Command> port_commands() {
  return port_command_table;
}

void finish_ports(CliSession& session) {
  SwitchConfig& config = session.config;
  for (const auto& [port, vlans] : session.trunks) {
    const std::size_t before = port->vlans.size();
    if (vlans.count() <= 64) {
      for (int vlan = 1; vlan <= last_vlan; ++vlan) {
        if (vlans[static_cast<std::size_t>(vlan)]) port->vlans.insert(vlan);
      }
    } else {
      // A trunk may allow every VLAN. For such a long list, keep only the VLANs that have a gateway.
      for (const auto& [vlan, addresses] : config.gateways) {
        if (vlans[static_cast<std::size_t>(vlan)]) port->vlans.insert(vlan);
      }
    }
    session.budget->spend(Item::assignment, port->vlans.size() - before);
  }
  finish_unknown_commands(session);
  std::erase_if(config.gateways, [](const auto& entry) { return entry.second.empty(); });
  if (!config.command_line) {
    std::erase_if(config.ports, [](const auto& entry) { return entry.second.addresses.empty(); });
    return;
  }
  config.tables.insert(Table::ports);
  config.absent_is_off = session.syntax != Syntax::unclear;
  if (config.absent_is_off && !config.unread.contains(Subject::adaptive_routing))
    config.ar_saved = config.ar_saved.value_or(false);
}

}  // namespace switch_audit
