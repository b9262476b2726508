#include "qos_settings.hpp"

#include "fabricgate/text.hpp"

namespace switch_audit {
namespace {

using fabricgate::has;
using fabricgate::join;
using std::to_string;

std::string priorities_text(const std::vector<int>& priorities) {
  return (priorities.size() == 1 ? "priority " : "priorities ") + listed(priorities);
}

std::string queues_text(const std::vector<int>& queues) {
  return (queues.size() == 1 ? "queue " : "queues ") + listed(queues);
}

// The lossless priorities that NCCL may use: the profile's priority if that is lossless, otherwise every lossless
// priority.
std::vector<int> needed(const ExpectedQos& expected) {
  const std::vector<int> lossless = members(expected.lossless);
  const auto priority = expected.profile.priority;
  return priority && has(lossless, *priority) ? std::vector{*priority} : lossless;
}

}  // namespace

PortSetting pfc_setting(const Port& port, const Profile& profile) {
  const std::vector<int> priorities = members(port.pfc);
  if (priorities.empty()) return {"no PFC", profile.priority ? Validity::wrong : Validity::off};
  const std::string text = "PFC on " + priorities_text(priorities);
  if (!profile.priority || has(priorities, *profile.priority)) return {text};
  return {text + " instead of the profile's priority " + to_string(*profile.priority), Validity::wrong};
}

std::optional<PortSetting> dscp_setting(const FabricPort& place, const ExpectedQos& expected) {
  if (dscp_map_name(place).empty()) return PortSetting{"no DSCP map", Validity::off};
  const NumberMap* map = find_map(place.config.dscp_maps, dscp_map_name(place));
  if (map == nullptr) return std::nullopt;
  const std::vector<int> classes = needed(expected);
  if (const auto dscp = expected.profile.dscp; dscp && !has(classes, mapped(*map, *dscp))) {
    return PortSetting{"the profile's DSCP " + to_string(*dscp) + " mapped to class " + to_string(mapped(*map, *dscp)) +
                           " instead of lossless class " + listed(classes),
                       Validity::wrong};
  }
  // Switch models classify lossy traffic differently, so only the lossless classes are compared.
  std::vector<std::string> parts;
  bool reaches_lossless = false;
  for (const int traffic_class : members(expected.lossless)) {
    std::vector<int> values;
    for (const auto& [dscp, target] : *map) {
      if (target == traffic_class) values.push_back(dscp);
    }
    if (values.empty()) continue;
    parts.push_back("DSCP " + listed(values) + " mapped to class " + to_string(traffic_class));
    reaches_lossless = reaches_lossless || has(classes, traffic_class);
  }
  if (!reaches_lossless) return PortSetting{"no DSCP mapped to lossless class " + listed(classes), Validity::wrong};
  return PortSetting{join(parts, " and ")};
}

std::optional<PortSetting> queue_setting(const FabricPort& place, const ExpectedQos& expected) {
  if (place.port.queue_map.empty()) return PortSetting{"no class-to-queue map", Validity::off};
  const NumberMap* map = find_map(place.config.queue_maps, place.port.queue_map);
  if (map == nullptr) return std::nullopt;
  std::vector<std::string> parts;
  Validity validity = Validity::valid;
  for (const int traffic_class : members(expected.lossless)) {
    const int queue = mapped(*map, traffic_class);
    parts.push_back("class " + to_string(traffic_class) + " mapped to queue " + to_string(queue));
    if (queue != traffic_class) validity = Validity::wrong;
  }
  return PortSetting{"lossless " + join(parts, " and "), validity};
}

std::optional<PortSetting> ecn_setting(const FabricPort& place, const ExpectedQos& expected) {
  std::vector<int> marking;
  for (const auto& [queue, name] : place.port.wred) {
    const auto profile = place.config.wred_profiles.find(name);
    if (profile == place.config.wred_profiles.end()) return std::nullopt;
    if (profile->second.ecn) {
      marking.push_back(queue);
    } else if (has(members(expected.lossless), queue)) {
      return PortSetting{"a lossless queue whose WRED profile " + name + " does not mark ECN", Validity::wrong};
    }
  }
  const std::vector<int> queues = needed(expected);
  const bool marks_lossless = std::ranges::any_of(queues, [&](int queue) { return has(marking, queue); });
  if (marks_lossless || (queues.empty() && !marking.empty())) return PortSetting{"ECN on " + queues_text(marking)};
  const bool required = expected.profile.congestion_control == "dcqcn";
  return PortSetting{queues.empty() ? "no ECN" : "no ECN on lossless " + queues_text(queues),
                     required ? Validity::wrong : Validity::off};
}

std::optional<PortSetting> buffer_setting(const FabricPort& place, const ExpectedQos& expected) {
  const std::string& groups = place.port.group_map;
  if (!groups.empty() && place.config.tables.contains(Table::group_maps) && !place.config.group_maps.contains(groups))
    return std::nullopt;
  std::map<Headroom, std::vector<int>> priorities;
  for (const int priority : members(expected.lossless)) priorities[headroom(place, priority)].push_back(priority);
  if (priorities.contains(Headroom::lossy))
    return PortSetting{"a buffer with no headroom for " + priorities_text(priorities[Headroom::lossy]),
                       Validity::wrong};
  // Some switches assign buffers at boot, so a saved file with none may be correct.
  if (priorities.contains(Headroom::unassigned))
    return PortSetting{"no buffer configured for " + priorities_text(priorities[Headroom::unassigned]), Validity::off};
  return PortSetting{"lossless buffers"};
}

std::optional<PortSetting> watchdog_setting(const FabricPort& place, const ExpectedQos& expected) {
  const std::set<Table>& tables = place.config.tables;
  if (tables.contains(Table::watchdog) && !place.port.watchdog) return PortSetting{"no PFC watchdog", Validity::off};
  // Skip a port with the wrong PFC, which `qos.pfc` already reports.
  if (tables.contains(Table::watched_queues) && place.port.pfc == expected.lossless) {
    const std::vector<int> queues = needed(expected);
    if (std::ranges::none_of(members(place.port.watched), [&](int queue) { return has(queues, queue); }))
      return PortSetting{"no `pfcwd_sw_enable` for lossless " + queues_text(queues), Validity::off};
  }
  return PortSetting{"the PFC watchdog on"};
}

}  // namespace switch_audit
