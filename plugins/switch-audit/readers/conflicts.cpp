// Finds the settings on which two files of one switch disagree. If one file simply won, adding it could hide a fault
// that the other shows.
#include "merge.hpp"
#include "values.hpp"

namespace switch_audit {
namespace {

template <class Value>
bool both_differ(const std::optional<Value>& one, const std::optional<Value>& other) {
  return one && other && *one != *other;
}

bool both_differ(const std::string& one, const std::string& other) {
  return !one.empty() && !other.empty() && one != other;
}

template <class Items>
bool share_nothing(const Items& one, const Items& other) {
  return !one.empty() && !other.empty() && std::ranges::find_first_of(one, other) == one.end();
}

// Calls `visit` with each key that both maps have, and with its two values.
template <class Map, class Visit>
void each_shared(const Map& one, const Map& other, const Visit& visit) {
  for (const auto& [key, value] : one) {
    if (const auto found = other.find(key); found != other.end()) visit(key, value, found->second);
  }
}

// Enterprise SONiC's commands give thresholds in whole kilobytes.
bool thresholds_differ(const Threshold& one, const Threshold& other) {
  const auto kilobytes = [](std::optional<std::uint64_t> bytes) { return bytes ? *bytes / 1000 : bytes; };
  return both_differ(kilobytes(one.min_bytes), kilobytes(other.min_bytes)) ||
         both_differ(kilobytes(one.max_bytes), kilobytes(other.max_bytes)) ||
         both_differ(one.probability, other.probability);
}

bool maps_differ(const NumberMap& one, const NumberMap& other) {
  const auto contradicts = [](const NumberMap& mine, const NumberMap& theirs) {
    return std::ranges::any_of(mine, [&](const auto& entry) { return mapped(theirs, entry.first) != entry.second; });
  };
  return contradicts(one, other) || contradicts(other, one);
}

class ConflictFinder {
 public:
  ConflictFinder(const SwitchConfig& one, const SwitchConfig& other) : one_(one), other_(other) {}

  std::set<Conflict> find() {
    const auto ports = [&](const std::string& name, const Port& one, const Port& other) { compare(name, one, other); };
    each_shared(one_.ports, other_.ports, ports);
    each_shared(one_.channels, other_.channels, ports);
    each_shared(one_.gateways, other_.gateways, [&](int vlan, const auto& one, const auto& other) {
      note(share_nothing(one, other), "the address", "Vlan" + std::to_string(vlan));
    });
    compare_definitions();
    if (one_.tables.contains(Table::bgp) && other_.tables.contains(Table::bgp)) compare_bgp();
    return std::move(found_);
  }

 private:
  void note(bool differs, const char* setting, const std::string& port = {}) {
    if (differs) found_.insert({.setting = setting, .port = port});
  }

  void compare(const std::string& name, const Port& one, const Port& other) {
    note(both_differ(one.admin_up, other.admin_up), "whether the port is shut down", name);
    note(both_differ(one.mtu, other.mtu), "the MTU", name);
    note(both_differ(one.gbps, other.gbps), "the speed", name);
    note(both_differ(one.channel, other.channel), "the port channel", name);
    note(share_nothing(one.addresses, other.addresses), "the address", name);
    note(share_nothing(one.vlans, other.vlans), "the VLAN", name);
    const auto both_state = [&](Subject subject, bool one_has, bool other_has) {
      return (one_has || stated_in_full(one_, one).contains(subject)) &&
             (other_has || stated_in_full(other_, other).contains(subject));
    };
    note(both_state(Subject::maps, !one.dscp_map.empty(), !other.dscp_map.empty()) &&
             dscp_map_of(one_, one) != dscp_map_of(other_, other),
         "the DSCP map", name);
    note(both_differ(one.queue_map, other.queue_map), "the queue map", name);
    note(both_state(Subject::pfc, one.has_pfc_key, other.has_pfc_key) && one.pfc != other.pfc, "PFC", name);
    note(both_state(Subject::ecn, !one.wred.empty(), !other.wred.empty()) && one.wred != other.wred, "ECN", name);
    note(both_state(Subject::watchdog, one.watchdog, other.watchdog) && one.watchdog != other.watchdog,
         "the PFC watchdog", name);
    note(!one.buffers.empty() && !other.buffers.empty() && one.buffers != other.buffers, "the buffers", name);
  }

  void compare_definitions() {
    const auto maps = [&](const std::string& /*name*/, const NumberMap& one, const NumberMap& other) {
      note(maps_differ(one, other), "a QoS map");
    };
    each_shared(one_.dscp_maps, other_.dscp_maps, maps);
    each_shared(one_.queue_maps, other_.queue_maps, maps);
    each_shared(
        one_.wred_profiles, other_.wred_profiles, [&](const auto& /*name*/, const auto& one, const auto& other) {
          note(one.ecn != other.ecn, "a WRED profile");
          each_shared(one.colours, other.colours, [&](const auto& /*colour*/, const auto& mine, const auto& theirs) {
            note(thresholds_differ(mine, theirs), "a WRED profile");
          });
        });
  }

  void compare_bgp() {
    note(both_differ(one_.asn, other_.asn), "the AS number");
    note(both_differ(one_.router_id, other_.router_id), "the router id");
    const auto by_address = [](const SwitchConfig& config) {
      std::map<NeighborKey, const BgpNeighbor*> neighbors;
      for (const BgpNeighbor& neighbor : config.neighbors) {
        if (neighbor.ip || !neighbor.interface.empty()) neighbors[key_of(neighbor)] = &neighbor;
      }
      return neighbors;
    };
    each_shared(by_address(one_), by_address(other_), [&](const auto& /*key*/, const auto* one, const auto* other) {
      note(both_differ(one->remote_as, other->remote_as) || one->shut_down != other->shut_down, "a BGP neighbour");
    });
  }

  const SwitchConfig& one_;
  const SwitchConfig& other_;
  std::set<Conflict> found_;
};

}  // namespace

Subjects stated_in_full(const SwitchConfig& config, const Port& port) {
  Subjects stated;
  for (const auto& [section, subject] : {std::pair{Table::pfc, Subject::pfc},
                                         {Table::queues, Subject::ecn},
                                         {Table::dscp_maps, Subject::maps},
                                         {Table::watchdog, Subject::watchdog}}) {
    if (config.in_full_config.contains(section)) stated.add({subject});
  }
  return stated.without(port.unread);
}

std::set<Conflict> find_conflicts(const SwitchConfig& one, const SwitchConfig& other) {
  return ConflictFinder(one, other).find();
}

}  // namespace switch_audit
