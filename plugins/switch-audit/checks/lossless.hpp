// What the checks of QoS, adaptive routing and paths all need to know of a switch.
#pragma once

#include "checks.hpp"

namespace switch_audit {

// Adaptive routing loads PFC and ECN on this priority and queue by itself.
inline constexpr int adaptive_priority = 3;

struct FabricPort {
  End end;
  const SwitchConfig& config;
  const Port& port;
};

// Those that are not shut down, and are cabled, addressed, in a VLAN or a channel, or have QoS of their own.
std::vector<FabricPort> fabric_ports(const SwitchConfig& config, const Wiring& wiring);
// Its QoS entry leaves out PFC altogether, and nothing else shows it on the fabric, as SONiC has its service ports.
bool is_service_port(const End& end, const SwitchConfig& config, const Port& port, const Wiring& wiring);

// Whether the files would show PFC, or ECN, if it were on.
bool shows_pfc(const SwitchConfig& config);
bool shows_ecn(const SwitchConfig& config);

// Whether it is saved or running. Null if the files cannot say.
std::optional<bool> has_adaptive_routing(const SwitchConfig& config);
// The profile's word, or else most switches'. Null for a tie, or if no file says.
std::optional<bool> wants_adaptive_routing(const Context& context);

const std::string& dscp_map_name(const FabricPort& place);
// Null if the switch has no map of that name.
const NumberMap* find_map(const std::map<std::string, NumberMap>& maps, const std::string& name);
// What a map leaves out goes to 0.
int mapped(const NumberMap& map, int key);

enum class Headroom { present, lossy, unassigned };
// Of the priority group that the port puts this traffic class in.
Headroom headroom(const FabricPort& place, int traffic_class);

std::vector<int> members(const Priorities& priorities);
// As in "3,4".
std::string listed(const std::vector<int>& numbers);

}  // namespace switch_audit
