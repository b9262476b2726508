// Each switch's downlinks against its uplinks.
#include <cmath>

#include "cabling.hpp"
#include "fabricgate/text.hpp"

namespace switch_audit {
namespace {

using namespace fabricgate;

constexpr const char* oversubscription_check = "uplinks against downlinks";

std::string remedy_for(bool has_profile) {
  return has_profile ? "Add or restore uplinks, or correct the profile's `oversubscription`."
                     : "Add or restore uplinks, or state the intended `oversubscription` in a profile.";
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
  // In thousandths, so that equal ratios compare equal.
  long ratio() const { return std::lround(1000 * (has_speeds ? down.gbps : down.cables) / uplinks()); }
};

using Loads = std::map<std::string, Load>;

// Ends that differ are the fault of another check, so the faster counts.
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
  return amount(load.down) + " down and " + amount(load.up) + " up (" + ratio_text(load.ratio()) + ")";
}

void compare_with_limit(Report& report, const Loads& loads, long limit, const std::string& limit_source,
                        const std::string& remedy) {
  for (const auto& [name, load] : loads) {
    report.checked(oversubscription_check);
    if (load.ratio() <= limit) continue;
    report.add({"cabling.oversubscribed",
                "a switch has " + describe_load(load) + ", where " + limit_source + ratio_text(limit), remedy},
               {{name, ""}});
  }
}

// With a profile's limit, these loads are counts of cables, whose speeds may differ. So the limit only breaks a tie.
void compare_with_peers(Report& report, const Loads& loads, std::optional<long> limit) {
  const std::string remedy = remedy_for(limit.has_value());
  const std::string lack = limit ? "no speeds" : "no profile";
  constexpr long even = 1000;
  if (loads.empty()) return;
  std::map<long, std::size_t> ratios;
  for (const auto& [name, load] : loads) ++ratios[std::max(load.ratio(), even)];
  const auto& [usual, count] = most_common(ratios);
  if (loads.size() == 1 && usual > even)
    return report.not_checked(oversubscription_check, lack + ", and no peer to compare with", loads.begin()->first);
  if (count * 2 > loads.size()) return compare_with_limit(report, loads, usual, "its peers have at most ", remedy);
  const auto [least, most] =
      std::ranges::minmax_element(loads, {}, [](const auto& each) { return each.second.ratio(); });
  // With the same uplinks, some switches are only less full than others.
  if (least->second.uplinks() == most->second.uplinks())
    return report.not_checked(oversubscription_check, lack + ", and no usual ratio");
  if (limit && least->second.ratio() <= *limit)
    return compare_with_limit(report, loads, *limit, "the profile allows ", remedy);
  report.checked(oversubscription_check);
  report.add({"cabling.oversubscribed",
              most->first + " has " + describe_load(most->second) + ", " + least->first + " has " +
                  describe_load(least->second) +
                  (limit ? ", and no file gives the speeds that would hold them to the profile"
                         : ", and no majority says which is meant"),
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
      if (limit && !load.has_speeds) audit.report.not_checked("the profile's oversubscription", "no speeds", name);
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
