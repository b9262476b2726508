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

// Those of the lossless priorities that NCCL may use.
std::vector<int> needed(const Intent& intent) {
  const std::vector<int> lossless = members(intent.lossless);
  const auto priority = intent.profile.priority;
  return priority && has(lossless, *priority) ? std::vector{*priority} : lossless;
}

}  // namespace

Trait pfc_trait(const Port& port, const Profile& profile) {
  const std::vector<int> priorities = members(port.pfc);
  if (priorities.empty()) return {"no PFC", profile.priority ? Standing::wrong : Standing::off};
  const std::string text = "PFC on " + priorities_text(priorities);
  if (!profile.priority || has(priorities, *profile.priority)) return {text};
  return {text + " and not on the profile's " + to_string(*profile.priority), Standing::wrong};
}

std::optional<Trait> dscp_trait(const FabricPort& place, const Intent& intent) {
  if (dscp_map_name(place).empty()) return Trait{"no DSCP map", Standing::off};
  const NumberMap* map = find_map(place.config.dscp_maps, dscp_map_name(place));
  if (map == nullptr) return std::nullopt;
  const std::vector<int> classes = needed(intent);
  if (const auto dscp = intent.profile.dscp; dscp && !has(classes, mapped(*map, *dscp))) {
    return Trait{"the profile's DSCP " + to_string(*dscp) + " in class " + to_string(mapped(*map, *dscp)) +
                     " and not in lossless class " + listed(classes),
                 Standing::wrong};
  }
  // Models rightly differ in how they sort lossy traffic, so only the lossless classes are compared.
  std::vector<std::string> parts;
  bool reaches_lossless = false;
  for (const int traffic_class : members(intent.lossless)) {
    std::vector<int> values;
    for (const auto& [dscp, target] : *map) {
      if (target == traffic_class) values.push_back(dscp);
    }
    if (values.empty()) continue;
    parts.push_back("DSCP " + listed(values) + " in class " + to_string(traffic_class));
    reaches_lossless = reaches_lossless || has(classes, traffic_class);
  }
  if (!reaches_lossless) return Trait{"no DSCP in lossless class " + listed(classes), Standing::wrong};
  return Trait{join(parts, " and ")};
}

std::optional<Trait> queue_trait(const FabricPort& place, const Intent& intent) {
  if (place.port.queue_map.empty()) return Trait{"no map of class to queue", Standing::off};
  const NumberMap* map = find_map(place.config.queue_maps, place.port.queue_map);
  if (map == nullptr) return std::nullopt;
  std::vector<std::string> parts;
  Standing standing = Standing::sound;
  for (const int traffic_class : members(intent.lossless)) {
    const int queue = mapped(*map, traffic_class);
    parts.push_back("class " + to_string(traffic_class) + " in queue " + to_string(queue));
    if (queue != traffic_class) standing = Standing::wrong;
  }
  return Trait{"lossless " + join(parts, " and "), standing};
}

std::optional<Trait> ecn_trait(const FabricPort& place, const Intent& intent) {
  std::vector<int> marking;
  for (const auto& [queue, name] : place.port.wred) {
    const auto profile = place.config.wred_profiles.find(name);
    if (profile == place.config.wred_profiles.end()) return std::nullopt;
    if (profile->second.ecn) {
      marking.push_back(queue);
    } else if (has(members(intent.lossless), queue)) {
      return Trait{"WRED profile " + name + ", which does not mark ECN, on a lossless queue", Standing::wrong};
    }
  }
  const std::vector<int> queues = needed(intent);
  const bool marks_lossless = std::ranges::any_of(queues, [&](int queue) { return has(marking, queue); });
  if (marks_lossless || (queues.empty() && !marking.empty())) return Trait{"ECN on " + queues_text(marking)};
  const bool required = intent.profile.congestion_control == "dcqcn";
  return Trait{queues.empty() ? "no ECN" : "no ECN on lossless " + queues_text(queues),
               required ? Standing::wrong : Standing::off};
}

std::optional<Trait> buffer_trait(const FabricPort& place, const Intent& intent) {
  const std::string& groups = place.port.group_map;
  if (!groups.empty() && place.config.tables.contains(Table::group_maps) && !place.config.group_maps.contains(groups))
    return std::nullopt;
  std::map<Headroom, std::vector<int>> priorities;
  for (const int priority : members(intent.lossless)) priorities[headroom(place, priority)].push_back(priority);
  if (priorities.contains(Headroom::lossy))
    return Trait{"a buffer with no headroom for " + priorities_text(priorities[Headroom::lossy]), Standing::wrong};
  // Some switches assign these as they start, so a file may rightly have none.
  if (priorities.contains(Headroom::unassigned))
    return Trait{"no buffer saved for " + priorities_text(priorities[Headroom::unassigned]), Standing::off};
  return Trait{"lossless buffers"};
}

std::optional<Trait> watchdog_trait(const FabricPort& place, const Intent& intent) {
  const std::set<Table>& tables = place.config.tables;
  if (tables.contains(Table::watchdog) && !place.port.watchdog) return Trait{"no PFC watchdog", Standing::off};
  // A port with the wrong PFC has that finding.
  if (tables.contains(Table::watched_queues) && place.port.pfc == intent.lossless) {
    const std::vector<int> queues = needed(intent);
    if (std::ranges::none_of(members(place.port.watched), [&](int queue) { return has(queues, queue); }))
      return Trait{"no `pfcwd_sw_enable` for lossless " + queues_text(queues), Standing::off};
  }
  return Trait{"the PFC watchdog"};
}

}  // namespace switch_audit
