#include <array>

#include "qos_settings.hpp"

namespace switch_audit {
namespace {

struct Member {
  const SwitchConfig& config;
  std::vector<FabricPort> ports;
  Priorities lossless;
};
using SwitchGroup = std::vector<Member>;

struct Step {
  const char* check;
  const char* absence;
  bool (*shown)(const SwitchConfig&);
  std::optional<Trait> (*trait)(const FabricPort&, const Intent&);
  const char* id;
  const char* remedy;
};

template <Table Which>
bool shows(const SwitchConfig& config) {
  return config.tables.contains(Which);
}

bool shows_watchdog(const SwitchConfig& config) {
  return shows<Table::watchdog>(config) || shows<Table::watched_queues>(config);
}

constexpr std::array<Step, 5> qos_steps{{
    {"DSCP to class", "no DSCP map", shows<Table::dscp_maps>, dscp_trait, "qos.dscp-map",
     "Map the same DSCP values to the lossless class on every fabric port."},
    {"class to queue", "no queue map", shows<Table::queue_maps>, queue_trait, "qos.queue-map",
     "Map each lossless class to the queue of the same number, which is the one that PFC pauses."},
    {"ECN", "no WRED profiles or no queues", shows_ecn, ecn_trait, "qos.ecn",
     "Put a WRED profile that marks ECN on the lossless queues of every fabric port."},
    {"lossless buffers", "no buffer tables", shows<Table::buffers>, buffer_trait, "qos.buffer",
     "Give the priority group of each lossless class a buffer profile with headroom."},
    {"the PFC watchdog", "no watchdog settings", shows_watchdog, watchdog_trait, "qos.watchdog",
     "Turn the watchdog on for every port with PFC, so that one stuck NIC cannot pause the fabric."},
}};

// Numbers the sets of devices that cables join.
std::map<std::string, int> find_islands(const Wiring& wiring) {
  std::map<std::string, int> islands;
  int count = 0;
  for (const Link& link : wiring.links) {
    if (!islands.try_emplace(link.lower.device, count).second) continue;
    for (std::vector<std::string> waiting{link.lower.device}; !waiting.empty();) {
      const std::string device = std::move(waiting.back());
      waiting.pop_back();
      for (auto at = wiring.link_at.lower_bound({device, ""}); at != wiring.link_at.end(); ++at) {
        if (at->first.device != device) break;
        const Link& next = wiring.links[at->second];
        const std::string& peer = next.lower.device == device ? next.upper.device : next.lower.device;
        if (islands.try_emplace(peer, count).second) waiting.push_back(peer);
      }
    }
    ++count;
  }
  return islands;
}

// Switches that are wired together are peers. So are all those that are wired to no other.
std::map<int, SwitchGroup> group_switches(const std::vector<const SwitchConfig*>& switches, const Wiring& wiring) {
  constexpr int unwired = -1;
  const auto islands = find_islands(wiring);
  const auto island_of = [&](const SwitchConfig* config) {
    const auto found = islands.find(config->name);
    return found == islands.end() ? unwired : found->second;
  };
  std::map<int, int> sizes;
  for (const SwitchConfig* config : switches) ++sizes[island_of(config)];
  std::map<int, SwitchGroup> groups;
  for (const SwitchConfig* config : switches) {
    const int island = island_of(config);
    groups[sizes[island] > 1 ? island : unwired].push_back({*config, fabric_ports(*config, wiring)});
  }
  return groups;
}

// Adaptive routing sets QoS by itself, and where it is wanted, its absence is the fault.
std::vector<const SwitchConfig*> set_by_hand(const Subject& subject) {
  const auto& switches = subject.fabric.switches;
  const bool adaptive = wants_adaptive_routing(subject).value_or(
      std::ranges::any_of(switches, [](const auto& entry) { return has_adaptive_routing(entry.second) == true; }));
  std::vector<const SwitchConfig*> chosen;
  for (const auto& [name, config] : switches) {
    const auto state = has_adaptive_routing(config);
    const bool has_pfc = std::ranges::any_of(config.ports, [](const auto& entry) { return entry.second.pfc.any(); });
    if (state != true && !(adaptive && state == false && !has_pfc)) chosen.push_back(&config);
  }
  return chosen;
}

void note_service_ports(const Member& member, const Wiring& wiring, Ledger& ledger) {
  if (std::ranges::none_of(member.ports, [](const FabricPort& place) { return place.port.pfc.any(); })) return;
  for (const auto& [name, port] : member.config.ports) {
    const End end{member.config.name, name};
    if (port.admin_up == false || !is_service_port(end, member.config, port, wiring)) continue;
    ledger.add({"qos.service-port",
                "has no PFC settings, unlike its switch's other ports, and no cable, address or VLAN in these files, "
                "so it is taken for a service port",
                "If it carries RoCE, give it the QoS of the other ports.", fabricgate::Severity::warning},
               {end});
  }
}

void check_names(const FabricPort& place, Ledger& ledger) {
  const SwitchConfig& config = place.config;
  const auto look_up = [&](const auto& known, bool shown, const std::string& name, const char* kind) {
    if (!shown || name.empty() || known.contains(name)) return;
    ledger.add({"qos.dangling", std::string("names ") + kind + " " + name + ", which its switch does not define",
                "Define it, or name one that is defined."},
               {place.end});
  };
  look_up(config.dscp_maps, shows<Table::dscp_maps>(config), dscp_map_name(place), "DSCP map");
  look_up(config.queue_maps, shows<Table::queue_maps>(config), place.port.queue_map, "queue map");
  look_up(config.group_maps, shows<Table::group_maps>(config), place.port.group_map, "priority group map");
  for (const auto& [queue, name] : place.port.wred)
    look_up(config.wred_profiles, shows_ecn(config), name, "WRED profile");
}

// Also settles each switch's lossless priorities.
void check_pfc(SwitchGroup& group, const Profile& profile, Ledger& ledger) {
  Traits traits;
  std::map<std::string, Priorities> meanings;
  for (const Member& member : group) {
    if (!shows_pfc(member.config) || member.ports.empty()) {
      ledger.missed("PFC", shows_pfc(member.config) ? "no fabric ports" : "no PFC settings", member.config.name);
      continue;
    }
    for (const FabricPort& place : member.ports) {
      traits.emplace_back(place.end, pfc_trait(place.port, profile));
      meanings[traits.back().second.text] = place.port.pfc;
    }
  }
  if (std::ranges::all_of(traits, [](const auto& entry) { return entry.second.standing == Standing::off; })) {
    for (const auto& [end, trait] : traits) ledger.missed("PFC", "no profile, and no port with PFC", end.device);
    traits.clear();
  }
  const Peers peers(traits);
  if (!traits.empty()) ledger.made("PFC");
  peers.judge({"qos.pfc", "Turn PFC on for the same priorities on every fabric port."}, ledger);
  for (Member& member : group) {
    if (const std::string* intent = peers.intent_of(member.config.name)) {
      member.lossless = meanings[*intent];
    } else if (profile.priority) {
      member.lossless = Priorities(1) << static_cast<std::size_t>(*profile.priority);
    }
  }
}

// A port that has lost all its QoS is named once, for its PFC.
bool is_bare(const FabricPort& place) {
  return !place.port.has_qos && shows_pfc(place.config);
}

void check_step(const Step& step, const SwitchGroup& group, const Profile& profile, Ledger& ledger) {
  Traits traits;
  for (const Member& member : group) {
    if (!step.shown(member.config)) {
      ledger.missed(step.check, step.absence, member.config.name);
      continue;
    }
    if (member.lossless.none() && step.trait != ecn_trait) {
      ledger.missed(step.check, "no lossless priority is known", member.config.name);
      continue;
    }
    for (const FabricPort& place : member.ports) {
      if (is_bare(place)) continue;
      if (auto trait = step.trait(place, {profile, member.lossless})) traits.emplace_back(place.end, std::move(*trait));
    }
  }
  if (!traits.empty()) ledger.made(step.check);
  Peers(traits).judge({step.id, step.remedy}, ledger);
}

}  // namespace

void check_qos(const Subject& subject, Ledger& ledger) {
  for (auto& [island, group] : group_switches(set_by_hand(subject), subject.wiring)) {
    check_pfc(group, subject.profile, ledger);
    for (const Step& step : qos_steps) check_step(step, group, subject.profile, ledger);
    for (const Member& member : group) {
      for (const FabricPort& place : member.ports) check_names(place, ledger);
      check_thresholds(member.config, member.ports, ledger);
      if (shows_watchdog(member.config) && !shows<Table::watchdog>(member.config))
        ledger.missed("the PFC watchdog", "no PFC_WD table shows that it is started", member.config.name);
      note_service_ports(member, subject.wiring, ledger);
    }
  }
}

}  // namespace switch_audit
