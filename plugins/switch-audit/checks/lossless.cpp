#include "lossless.hpp"

#include "../model/majority.hpp"
#include "fabricgate/text.hpp"

namespace switch_audit {
namespace {

using namespace fabricgate;

bool is_management(const std::string& name) {
  const auto patterns = {"eth0", "mgmt*", "management*", "loopback*", "cpu", "Ethernet-IB*", "Ethernet-Rec*"};
  return std::ranges::any_of(patterns, [&](const char* pattern) { return matches(pattern, name); });
}

bool is_in_use(const End& end, const Port& port, const Wiring& wiring) {
  return !port.addresses.empty() || !port.vlans.empty() || !port.channel.empty() || wiring.link_at.contains(end);
}

}  // namespace

bool is_service_port(const End& end, const SwitchConfig& config, const Port& port, const Wiring& wiring) {
  return !config.absent_is_off && port.has_qos && !port.has_pfc_key && port.pfc.none() && !port.watchdog &&
         !is_in_use(end, port, wiring);
}

std::vector<FabricPort> fabric_ports(const SwitchConfig& config, const Wiring& wiring) {
  std::vector<FabricPort> ports;
  for (const auto& [name, port] : config.ports) {
    End end{config.name, name};
    if (port.admin_up == false || is_management(name) || is_service_port(end, config, port, wiring)) continue;
    if (port.has_qos || !port.wred.empty() || is_in_use(end, port, wiring))
      ports.push_back({std::move(end), config, port});
  }
  return ports;
}

bool shows_pfc(const SwitchConfig& config) {
  return config.tables.contains(Table::pfc) || config.absent_is_off;
}

bool shows_ecn(const SwitchConfig& config) {
  return (config.tables.contains(Table::wred) && config.tables.contains(Table::queues)) || config.absent_is_off;
}

std::optional<bool> has_adaptive_routing(const SwitchConfig& config) {
  if (config.ar_running == true) return true;
  return config.ar_saved ? config.ar_saved : config.ar_running;
}

std::optional<bool> wants_adaptive_routing(const Context& context) {
  if (context.profile.adaptive_routing) return context.profile.adaptive_routing;
  Majority<bool> states;
  for (const auto& [name, config] : context.fabric.switches) {
    if (const auto state = has_adaptive_routing(config)) states.add(*state);
  }
  const bool* usual = states.winner();
  return usual == nullptr ? std::nullopt : std::optional(*usual);
}

const std::string& dscp_map_name(const FabricPort& place) {
  return dscp_map_of(place.config, place.port);
}

const NumberMap* find_map(const std::map<std::string, NumberMap>& maps, const std::string& name) {
  const auto found = maps.find(name);
  return found == maps.end() ? nullptr : &found->second;
}

Headroom headroom(const FabricPort& place, int traffic_class) {
  const NumberMap* groups = find_map(place.config.group_maps, place.port.group_map);
  const auto buffer = place.port.buffers.find(groups == nullptr ? traffic_class : mapped(*groups, traffic_class));
  if (buffer == place.port.buffers.end()) return Headroom::unassigned;
  const auto profile = place.config.buffer_profiles.find(buffer->second);
  const bool computed = profile == place.config.buffer_profiles.end();
  return computed || profile->second.lossless ? Headroom::present : Headroom::lossy;
}

std::vector<int> members(const Priorities& priorities) {
  std::vector<int> numbers;
  for (std::size_t number = 0; number < priorities.size(); ++number) {
    if (priorities[number]) numbers.push_back(static_cast<int>(number));
  }
  return numbers;
}

std::string listed(const std::vector<int>& numbers) {
  std::string text;
  for (const int number : numbers) text += (text.empty() ? "" : ",") + std::to_string(number);
  return text;
}

}  // namespace switch_audit
