// Checks that each switch is cabled evenly to every switch above it in its pod or plane.
#include <array>
#include <ranges>

#include "cabling.hpp"
#include "fabricgate/text.hpp"

namespace switch_audit {
namespace {

using namespace fabricgate;
using Uplinks = std::map<std::string, int>;  // the number of cables to each switch above
using Switches = std::map<std::string, Uplinks>;
using NameSet = std::set<std::string>;

constexpr std::array<const char*, 4> tier_names{"server", "leaf", "spine", "super-spine"};

std::string tier_name(int tier) {
  return tier_names.at(static_cast<std::size_t>(tier));
}

// Reports cables that skip a tier or stay within one. Cables within a tier are accepted if most of that tier has them,
// or if the fabric has no spines.
void check_tiers_joined(CablingAudit& audit) {
  std::map<int, std::size_t> sizes;
  for (const auto& [name, tier] : audit.context.wiring.tiers) ++sizes[tier];
  std::map<int, NameSet> linked_within_tier;
  std::vector<const Link*> odd;
  for (const Link& link : audit.context.wiring.links) {
    const int lower = audit.tier(link.lower.device);
    const int upper = audit.tier(link.upper.device);
    if (lower < 0 || upper < 1 || upper == lower + 1 || link.cable->source == Source::configuration) continue;
    if (lower == upper) linked_within_tier[lower].insert({link.lower.device, link.upper.device});
    odd.push_back(&link);
  }
  for (const Link* link : odd) {
    const int lower = audit.tier(link->lower.device);
    const int upper = audit.tier(link->upper.device);
    const bool usual = linked_within_tier[lower].size() > 2 && linked_within_tier[lower].size() * 2 > sizes[lower];
    if (lower == upper && (usual || sizes[2] == 0)) continue;
    if (!audit.explained.contains(link->lower) && !audit.explained.contains(link->upper)) {
      audit.report.add({"cabling.mesh", "a cable joins a " + tier_name(lower) + " to a " + tier_name(upper),
                        "Move the cable. Each tier should connect only to the tiers directly above and below it."},
                       audit.switch_ends(link->lower, link->upper));
    }
    audit.affected.insert({link->lower.device, link->upper.device});
  }
}

struct Pod {
  Switches lower;
  NameSet upper;
};

// Groups switches into pods by majority, so that one wrong cable does not create a pod. A lower switch joins the most
// common set of upper switches that most of its cables reach. An upper switch joins the pod that most of its cables
// come from.
std::map<NameSet, Pod> find_pods(const Switches& switches) {
  std::map<NameSet, int> counts;
  for (const auto& [name, uplinks] : switches) {
    NameSet reached;
    for (const auto& [upper, cables] : uplinks) reached.insert(upper);
    ++counts[reached];
  }
  std::map<std::string, const std::pair<const NameSet, int>*> leading;
  for (const auto& entry : counts) {
    for (const std::string& upper : entry.first) {
      auto& best = leading[upper];
      if (best == nullptr || std::pair(entry.second, entry.first.size()) > std::pair(best->second, best->first.size()))
        best = &entry;
    }
  }
  std::map<NameSet, Pod> pods;
  std::map<std::string, std::map<std::string, int>> cables_from;  // by upper switch, then by a pod's first switch
  std::map<std::string, Pod*> pod_of;
  for (const auto& [name, uplinks] : switches) {
    if (uplinks.empty()) continue;
    std::map<const NameSet*, int> votes;
    for (const auto& [upper, cables] : uplinks) votes[&leading.at(upper)->first] += cables;
    const auto rank = [&](const auto& vote) { return std::tie(vote.second, counts.at(*vote.first), *vote.first); };
    Pod& pod = pods[*std::ranges::max_element(votes, {}, rank)->first];
    pod.lower[name] = uplinks;
    pod_of[name] = &pod;
    for (const auto& [upper, cables] : uplinks) cables_from[upper][pod.lower.begin()->first] += cables;
  }
  for (const auto& [upper, cables] : cables_from) pod_of.at(most_common(cables).first)->upper.insert(upper);
  return pods;
}

int total_of(const Uplinks& uplinks) {
  int total = 0;
  for (const auto& [upper, cables] : uplinks) total += cables;
  return total;
}

// What is wrong with a switch's uplinks, or an empty string. check_oversubscription() reports too few uplinks.
std::string uplink_problem(const Uplinks& uplinks, const Pod& pod, const Uplinks* usual) {
  std::vector<std::string> absent;
  std::vector<std::string> outside_pod;
  std::vector<std::string> uneven;
  for (const std::string& upper : pod.upper) {
    if (!uplinks.contains(upper)) absent.push_back(upper);
  }
  for (const auto& [upper, cables] : uplinks) {
    if (!pod.upper.contains(upper)) outside_pod.push_back(upper);
    if (usual != nullptr && usual->contains(upper) && usual->at(upper) != cables)
      uneven.push_back(counted(cables, "cable") + " to " + upper + " (its peers have " +
                       std::to_string(usual->at(upper)) + ")");
  }
  if (!outside_pod.empty()) {
    return "has a cable to " + some_of(outside_pod) + ", which is outside its pod" +
           (absent.empty()
                ? ""
                : "; the cable belongs in " + std::string(absent.size() > 1 ? "one of " : "") + some_of(absent));
  }
  if (!absent.empty()) return "has no cable to " + some_of(absent);
  return !uneven.empty() && total_of(uplinks) == total_of(*usual) ? "has " + join(uneven, " and ") : "";
}

void check_tier(CablingAudit& audit, int tier) {
  const std::string check = "links from each " + tier_name(tier) + " to the " + tier_name(tier + 1) + "s";
  Switches switches;
  bool has_upper = false;
  for (const auto& [name, its_tier] : audit.context.wiring.tiers) {
    has_upper = has_upper || its_tier == tier + 1;
    if (its_tier == tier) switches[name];
  }
  if (!has_upper) return;
  for (const Link& link : audit.context.wiring.links) {
    if (audit.tier(link.lower.device) == tier && audit.tier(link.upper.device) == tier + 1)
      ++switches[link.lower.device][link.upper.device];
  }
  std::erase_if(switches, [&](const auto& each) {
    if (audit.all_cables_known.contains(each.first)) return false;
    audit.report.not_checked(check, "not all cables are known", each.first);
    return true;
  });
  std::map<std::string, std::string> problems;
  const auto pods = find_pods(switches);
  if (pods.empty()) return audit.report.not_checked(check, "the files show no such links");
  for (const auto& [reached, pod] : pods) {
    std::map<Uplinks, std::size_t> patterns;
    for (const auto& [name, uplinks] : pod.lower) ++patterns[uplinks];
    const auto& [usual, count] = most_common(patterns);
    // After two cables are swapped, two switches each have a unique uplink pattern. So accept the most common pattern
    // even if it has no majority.
    const bool leads = std::ranges::count(patterns | std::views::values, count) == 1;
    for (const auto& [name, uplinks] : pod.lower)
      problems[name] = uplink_problem(uplinks, pod, leads ? &usual : nullptr);
  }
  for (const auto& [name, uplinks] : switches) {
    if (uplinks.empty()) problems[name] = "has no cable to any " + tier_name(tier + 1);
  }
  std::erase_if(problems, [&](const auto& each) { return each.second.empty() || audit.affected.contains(each.first); });
  if (tier > 1 && problems.size() * 2 > switches.size())
    return audit.report.not_checked(check, "the links follow no common pattern");
  audit.report.checked(check);
  for (const auto& [name, problem] : problems) {
    audit.report.add({"cabling.mesh", "the " + tier_name(tier) + " " + problem}, {{name, ""}});
    audit.affected.insert(name);
    // A spine that received the misplaced cable would look oversubscribed, but only because of this fault.
    if (tier == 1 && !problem.starts_with("has no")) {
      for (const auto& [upper, cables] : switches.at(name)) audit.may_have_extra_cable.insert(upper);
    }
  }
}

}  // namespace

void check_mesh(CablingAudit& audit) {
  check_tiers_joined(audit);
  check_tier(audit, 1);
  check_tier(audit, 2);
}

}  // namespace switch_audit
