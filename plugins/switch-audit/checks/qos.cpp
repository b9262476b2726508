// Checks that all fabric ports have the same lossless set-up, and that it fits the profile.
#include <array>

#include "qos_settings.hpp"

namespace switch_audit {
namespace {

struct SwitchQos {
  const SwitchConfig& config;
  std::vector<FabricPort> ports;
  Priorities lossless;
};
using SwitchGroup = std::vector<SwitchQos>;

// One setting that is compared across ports.
struct Step {
  const char* check;
  const char* absence;  // the reason given when `shown` is false
  bool (*shown)(const SwitchConfig&);
  std::optional<PortSetting> (*port_setting)(const FabricPort&, const ExpectedQos&);
  const char* id;
  std::optional<Subject> subject;
};

template <Table Which>
bool shows(const SwitchConfig& config) {
  return config.tables.contains(Which);
}

bool shows_watchdog(const SwitchConfig& config) {
  return shows<Table::watchdog>(config) || shows<Table::watched_queues>(config);
}

constexpr std::array<Step, 5> qos_steps{{
    {"DSCP to class", "no DSCP map", shows<Table::dscp_maps>, dscp_setting, "qos.dscp-map", Subject::maps},
    {"class to queue", "no queue map", shows<Table::queue_maps>, queue_setting, "qos.queue-map", Subject::maps},
    {"ECN", "no WRED profiles or no queues", shows_ecn, ecn_setting, "qos.ecn", Subject::ecn},
    {"lossless buffers", "no buffer tables", shows<Table::buffers>, buffer_setting, "qos.buffer"},
    {"the PFC watchdog", "no watchdog settings", shows_watchdog, watchdog_setting, "qos.watchdog", Subject::watchdog},
}};

// Numbers the connected components of the cable graph.
std::map<std::string, int> find_components(const Wiring& wiring) {
  std::map<std::string, int> components;
  int count = 0;
  for (const Link& link : wiring.links) {
    if (!components.try_emplace(link.lower.device, count).second) continue;
    for (std::vector<std::string> waiting{link.lower.device}; !waiting.empty();) {
      const std::string device = std::move(waiting.back());
      waiting.pop_back();
      for (auto at = wiring.link_at.lower_bound({device, ""}); at != wiring.link_at.end(); ++at) {
        if (at->first.device != device) break;
        const Link& next = wiring.links[at->second];
        const std::string& peer = next.lower.device == device ? next.upper.device : next.lower.device;
        if (components.try_emplace(peer, count).second) waiting.push_back(peer);
      }
    }
    ++count;
  }
  return components;
}

// Switches are compared within their connected component. Those with no cable to another switch form one more group.
std::map<int, SwitchGroup> group_switches(const std::vector<const SwitchConfig*>& switches, const Wiring& wiring) {
  constexpr int unwired = -1;
  const auto components = find_components(wiring);
  const auto component_of = [&](const SwitchConfig* config) {
    const auto found = components.find(config->name);
    return found == components.end() ? unwired : found->second;
  };
  std::map<int, int> sizes;
  for (const SwitchConfig* config : switches) ++sizes[component_of(config)];
  std::map<int, SwitchGroup> groups;
  for (const SwitchConfig* config : switches) {
    const int component = component_of(config);
    groups[sizes[component] > 1 ? component : unwired].push_back({*config, fabric_ports(*config, wiring)});
  }
  return groups;
}

// The switches whose QoS is checked. Adaptive routing sets QoS itself, and only config_db then shows it. A switch that
// should have adaptive routing and has no PFC is left out, because `ar.mixed` reports the real fault.
std::vector<const SwitchConfig*> switches_with_visible_qos(const Context& context) {
  const auto& switches = context.fabric.switches;
  const bool adaptive = wants_adaptive_routing(context).value_or(
      std::ranges::any_of(switches, [](const auto& entry) { return has_adaptive_routing(entry.second) == true; }));
  std::vector<const SwitchConfig*> chosen;
  for (const auto& [name, config] : switches) {
    const auto state = has_adaptive_routing(config);
    const bool has_pfc = std::ranges::any_of(config.ports, [](const auto& entry) { return entry.second.pfc.any(); });
    const bool left_out =
        state == true ? !adaptive || !has_pfc || config.command_line : adaptive && state == false && !has_pfc;
    if (!left_out) chosen.push_back(&config);
  }
  return chosen;
}

void note_service_ports(const SwitchQos& member, const Wiring& wiring, Report& report) {
  if (std::ranges::none_of(member.ports, [](const FabricPort& place) { return place.port.pfc.any(); })) return;
  for (const auto& [name, port] : member.config.ports) {
    const End end{member.config.name, name};
    if (port.admin_up == false || !is_service_port(end, member.config, port, wiring)) continue;
    report.add({.id = "qos.service-port",
                .message = "the port has no PFC settings, cable, address or VLAN in these files, so it was treated as "
                           "a service port and its QoS was not checked",
                .severity = fabricgate::Severity::warning},
               {end});
  }
}

void check_names(const FabricPort& place, Report& report) {
  if (place.port.unread.contains(Subject::ecn) || place.port.unread.contains(Subject::maps)) return;
  const SwitchConfig& config = place.config;
  const auto look_up = [&](const auto& known, bool shown, const std::string& name, const char* kind) {
    if (!shown || name.empty() || known.contains(name)) return;
    report.add(
        {"qos.dangling", std::string("the port uses ") + kind + " " + name + ", which its switch does not define"},
        {place.end});
  };
  look_up(config.dscp_maps, shows<Table::dscp_maps>(config), dscp_map_name(place), "DSCP map");
  look_up(config.queue_maps, shows<Table::queue_maps>(config), place.port.queue_map, "queue map");
  look_up(config.group_maps, shows<Table::group_maps>(config), place.port.group_map, "priority group map");
  for (const auto& [queue, name] : place.port.wred)
    look_up(config.wred_profiles, shows_ecn(config), name, "WRED profile");
}

// Among switches with PFC, commands without it would be a fault, if it were clear that their system lists it.
void note_unclear_systems(const SwitchGroup& group, Report& report) {
  for (const SwitchQos& member : group) {
    if (!member.config.command_line || shows_pfc(member.config) || member.ports.empty()) continue;
    report.add_inconclusive(
        {"audit.unsupported", "the switch's commands do not show PFC, or which switch system they are from",
         "If the switch runs SONiC, save its whole running configuration or its config_db.json. "
         "Otherwise check PFC on the switch."},
        {{member.config.name, ""}});
  }
}

// Checks the PFC settings of the fabric ports, and sets each switch's `lossless` priorities for the later checks.
void check_pfc(SwitchGroup& group, const Profile& profile, Report& report) {
  PortSettings settings;
  std::map<std::string, Priorities> priorities_by_text;
  for (const SwitchQos& member : group) {
    if (!shows_pfc(member.config) || member.ports.empty()) {
      report.not_checked("PFC", shows_pfc(member.config) ? "no fabric ports" : "no PFC settings", member.config.name);
      continue;
    }
    for (const FabricPort& place : member.ports) {
      if (place.port.unread.contains(Subject::pfc)) {
        report.not_understood("PFC", Subject::pfc, member.config, place.end);
        continue;
      }
      settings.emplace_back(place.end, pfc_setting(place.port, profile));
      priorities_by_text[settings.back().second.text] = place.port.pfc;
    }
  }
  if (std::ranges::all_of(settings, [](const auto& entry) { return entry.second.validity == Validity::off; })) {
    for (const auto& [end, port_setting] : settings)
      report.not_checked("PFC", "no port has PFC, and no profile requires it", end.device);
    settings.clear();
  }
  const PeerComparison peers(settings);
  if (!settings.empty()) {
    report.checked("PFC");
    note_unclear_systems(group, report);
  }
  peers.report_differences({"qos.pfc"}, report);
  for (SwitchQos& member : group) {
    if (const std::string* expected = peers.expected_on(member.config.name)) {
      member.lossless = priorities_by_text[*expected];
    } else if (profile.priority) {
      member.lossless = Priorities(1) << static_cast<std::size_t>(*profile.priority);
    }
  }
}

// A port with no QoS at all is reported once, as `qos.pfc`, and skipped by the other steps.
bool has_no_qos(const FabricPort& place) {
  return !place.port.has_qos && shows_pfc(place.config) && !place.port.unread.contains(Subject::pfc);
}

void check_step(const Step& step, const SwitchGroup& group, const Profile& profile, Report& report) {
  PortSettings settings;
  for (const SwitchQos& member : group) {
    if (!step.shown(member.config)) {
      report.not_checked(step.check, step.absence, member.config.name);
      continue;
    }
    if (member.lossless.none() && step.port_setting != ecn_setting) {
      report.not_checked(step.check, "no lossless priority is known", member.config.name);
      continue;
    }
    for (const FabricPort& place : member.ports) {
      if (has_no_qos(place)) continue;
      if (step.subject && place.port.unread.contains(*step.subject)) {
        report.not_understood(step.check, *step.subject, member.config, place.end);
      } else if (auto port_setting = step.port_setting(place, {profile, member.lossless})) {
        settings.emplace_back(place.end, std::move(*port_setting));
      }
    }
  }
  if (!settings.empty()) report.checked(step.check);
  PeerComparison(settings).report_differences({step.id}, report);
}

}  // namespace

void check_qos(const Context& context, Report& report) {
  for (auto& [component, group] : group_switches(switches_with_visible_qos(context), context.wiring)) {
    check_pfc(group, context.profile, report);
    for (const Step& step : qos_steps) check_step(step, group, context.profile, report);
    for (const SwitchQos& member : group) {
      for (const FabricPort& place : member.ports) check_names(place, report);
      check_thresholds(member.config, member.ports, report);
      if (shows_watchdog(member.config) && !shows<Table::watchdog>(member.config))
        report.not_checked("the PFC watchdog", "no PFC_WD table shows that it is running", member.config.name);
      note_service_ports(member, context.wiring, report);
    }
  }
}

}  // namespace switch_audit
