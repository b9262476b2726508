// Compares each switch's downlink bandwidth with its uplink bandwidth.
#include <cmath>

#include "cabling.hpp"
#include "fabricgate/text.hpp"

namespace switch_audit {
namespace {

using namespace fabricgate;

constexpr const char* oversubscription_check = "uplinks against downlinks";

// Replaces the default remedy if there is a profile, because the default tells the user to write a profile.
std::string remedy_for(bool has_profile) {
  return has_profile ? "Add or restore uplinks, or correct the profile's `oversubscription`." : "";
}

struct Side {
  double gbps = 0;
  int cables = 0;
};

struct Load {
  Side down;
  Side up;
  bool has_speeds = true;

  double uplinks() const { return has_speeds ? up.gbps : up.cables; }
  // The ratio of downlinks to uplinks, rounded to thousandths so that equal ratios compare equal.
  long ratio() const { return std::lround(1000 * (has_speeds ? down.gbps : down.cables) / uplinks()); }
};

using Loads = std::map<std::string, Load>;

// The link's speed in Gb/s. If the two ends differ, use the faster one, because `link.speed` reports the mismatch.
double speed_of(const Link& link, const Fabric& fabric) {
  double gbps = 0;
  for (const End* end : {&link.lower, &link.upper}) {
    const auto config = fabric.switches.find(end->device);
    if (config == fabric.switches.end()) continue;
    if (const auto port = config->second.ports.find(end->port); port != config->second.ports.end())
      gbps = std::max(gbps, port->second.gbps.value_or(0));
  }
  return link.planned != nullptr ? link.planned->gbps.value_or(gbps) : gbps;
}

Loads loads_of(const CablingAudit& audit, int tier) {
  Loads loads;
  for (const Link& link : audit.context.wiring.links) {
    const int lower = audit.tier(link.lower.device);
    if (audit.tier(link.upper.device) != lower + 1 || (lower != tier && lower + 1 != tier)) continue;
    Load& load = loads[lower == tier ? link.lower.device : link.upper.device];
    Side& side = lower == tier ? load.up : load.down;
    const double gbps = speed_of(link, audit.context.fabric);
    side.gbps += gbps;
    ++side.cables;
    load.has_speeds = load.has_speeds && gbps > 0;
  }
  return loads;
}

std::string ratio_text(long thousandths) {
  std::string decimals = std::to_string(1000 + thousandths % 1000).substr(1);
  decimals.erase(decimals.find_last_not_of('0') + 1);
  return std::to_string(thousandths / 1000) + (decimals.empty() ? "" : "." + decimals) + ":1";
}

std::string describe_load(const Load& load) {
  const auto amount = [&](const Side& side) {
    return load.has_speeds ? std::to_string(std::lround(side.gbps)) + " Gb/s" : counted(side.cables, "cable");
  };
  return amount(load.down) + " of downlinks and " + amount(load.up) + " of uplinks (" + ratio_text(load.ratio()) + ")";
}

void compare_with_limit(Report& report, const Loads& loads, long limit, const std::string& limit_source,
                        const std::string& remedy) {
  for (const auto& [name, load] : loads) {
    report.checked(oversubscription_check);
    if (load.ratio() <= limit) continue;
    report.add({"cabling.oversubscribed",
                "the switch has " + describe_load(load) + ", but " + limit_source + ratio_text(limit), remedy},
               {{name, ""}});
  }
}

// Compares the switches' ratios with each other. If `limit` is set, the loads are cable counts with unknown speeds.
// Such counts cannot be compared with the limit directly, so the limit only breaks a tie.
void compare_with_peers(Report& report, const Loads& loads, std::optional<long> limit) {
  const std::string remedy = remedy_for(limit.has_value());
  const std::string lack = limit ? "link speeds are unknown" : "no profile gives the ratio";
  constexpr long even = 1000;
  if (loads.empty()) return;
  std::map<long, std::size_t> ratios;
  for (const auto& [name, load] : loads) ++ratios[std::max(load.ratio(), even)];
  const auto& [usual, count] = most_common(ratios);
  if (loads.size() == 1 && usual > even)
    return report.not_checked(oversubscription_check, lack + ", and there is no similar switch to compare with",
                              loads.begin()->first);
  if (count * 2 > loads.size()) return compare_with_limit(report, loads, usual, "its peers have at most ", remedy);
  const auto [least, most] =
      std::ranges::minmax_element(loads, {}, [](const auto& each) { return each.second.ratio(); });
  // If the uplinks are equal, the ratios differ only because some switches have more unused ports.
  if (least->second.uplinks() == most->second.uplinks())
    return report.not_checked(oversubscription_check, lack + ", and the switches have no common ratio");
  if (limit && least->second.ratio() <= *limit)
    return compare_with_limit(report, loads, *limit, "the profile allows ", remedy);
  report.checked(oversubscription_check);
  report.add({"cabling.oversubscribed",
              most->first + " has " + describe_load(most->second) + ", but " + least->first + " has " +
                  describe_load(least->second) +
                  (limit ? "; no file gives the link speeds, so neither can be compared with the profile"
                         : "; no majority shows which is intended"),
              remedy});
}

}  // namespace

void check_oversubscription(CablingAudit& audit) {
  const auto ratio = audit.context.profile.oversubscription;
  const auto limit = ratio ? std::optional(std::lround(*ratio * 1000)) : std::nullopt;
  for (const int tier : {1, 2}) {
    Loads by_speed;
    Loads by_count;
    for (const auto& [name, load] : loads_of(audit, tier)) {
      if (load.up.cables == 0 || audit.affected.contains(name) || audit.may_have_extra_cable.contains(name)) continue;
      if (!audit.all_cables_known.contains(name) || load.down.cables == 0) {
        audit.report.not_checked(oversubscription_check, "not all cables are known", name);
        continue;
      }
      (load.has_speeds ? by_speed : by_count)[name] = load;
      if (limit && !load.has_speeds)
        audit.report.not_checked("the profile's oversubscription", "link speeds are unknown", name);
    }
    if (limit) {
      compare_with_limit(audit.report, by_speed, *limit, "the profile allows ", remedy_for(true));
    } else {
      compare_with_peers(audit.report, by_speed, limit);
    }
    compare_with_peers(audit.report, by_count, limit);
  }
}

}  // namespace switch_audit
