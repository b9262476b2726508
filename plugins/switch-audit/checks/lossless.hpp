// Questions about a switch's lossless set-up that the QoS, adaptive routing and path checks share.
#pragma once

#include "checks.hpp"

namespace switch_audit {

// Enabling adaptive routing also turns on PFC and ECN for this priority and queue.
inline constexpr int adaptive_priority = 3;

struct FabricPort {
  End end;
  const SwitchConfig& config;
  const Port& port;
};

// The ports that carry fabric traffic: not shut down, and with a cable, address, VLAN, port channel or QoS entry.
std::vector<FabricPort> fabric_ports(const SwitchConfig& config, const Wiring& wiring);
// Whether the port looks like one of SONiC's service ports: its QoS entry has no PFC key, and it has no cable, address
// or VLAN.
bool is_service_port(const End& end, const SwitchConfig& config, const Port& port, const Wiring& wiring);

// Whether the files would show PFC, or ECN, if it were on.
bool shows_pfc(const SwitchConfig& config);
bool shows_ecn(const SwitchConfig& config);

// Whether adaptive routing is in the saved configuration or is running. Null if the files do not show it.
std::optional<bool> has_adaptive_routing(const SwitchConfig& config);
// Whether adaptive routing should be on, by the profile or else by most switches. Null for a tie, or with no evidence.
std::optional<bool> wants_adaptive_routing(const Context& context);

const std::string& dscp_map_name(const FabricPort& place);
// Null if the switch has no map of that name.
const NumberMap* find_map(const std::map<std::string, NumberMap>& maps, const std::string& name);

enum class Headroom { present, lossy, unassigned };
// The buffer headroom of the priority group that the port uses for this traffic class.
Headroom headroom(const FabricPort& place, int traffic_class);

std::vector<int> members(const Priorities& priorities);
// Joins the numbers with commas, as in "3,4".
std::string listed(const std::vector<int>& numbers);

}  // namespace switch_audit
