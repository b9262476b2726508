#include "workflow/localize/retest.hpp"

#include <fmt/format.h>

#include "fabricgate/text.hpp"

namespace fabricgate::workflow {

std::map<std::string, std::string> inherited_flags(const Localization& earlier) {
  if (!earlier.method) return {};
  const Method& method = *earlier.method;
  std::map<std::string, std::string> flags{{"check", method.check},
                                           {"fabric", method.fabric},
                                           {"nics", join(method.nics, ",")},
                                           {"max-bytes", std::to_string(method.bytes)}};
  if (method.ranks_per_node) flags["ranks-per-node"] = std::to_string(*method.ranks_per_node);
  if (method.floor_gbs) flags["min-busbw"] = fmt::format("{:.9f}", *method.floor_gbs);
  // Repeat the soak if the earlier search was incomplete, or left undecided nodes or intermittent faults, because two
  // quick rounds cannot clear an intermittent fault.
  const bool soak_open = !earlier.complete || (earlier.soak && !earlier.undecided.empty()) ||
                         std::ranges::any_of(earlier.faulty, &FaultyNode::intermittent);
  if (method.soak_seconds && soak_open) flags["soak"] = fmt::format("{:.3f}", *method.soak_seconds);
  // The result file may come from someone else, so accept only these flags from its `expected_by`.
  for (const char* flag : {"recipe", "platforms", "line-rate"}) {
    if (earlier.expected_by.contains(flag)) flags[flag] = earlier.expected_by.at(flag);
  }
  std::erase_if(flags, [](const auto& flag) { return flag.second.empty(); });
  return flags;
}

std::set<std::string> nodes_to_retest(const Localization& earlier, const std::vector<std::string>& reachable) {
  const std::set<std::string> allowed(reachable.begin(), reachable.end());
  const std::set<std::string> healthy(earlier.healthy.begin(), earlier.healthy.end());
  std::set<std::string> chosen;
  const auto choose = [&](const std::string& node) {
    return (allowed.empty() || allowed.contains(node)) && chosen.insert(node).second;
  };
  for (const FaultyNode& fault : earlier.faulty) choose(fault.node);
  std::ranges::for_each(earlier.undecided, choose);
  const std::size_t suspects = chosen.size();
  for (const FaultySwitch& fault : earlier.switches) std::ranges::for_each(fault.witnesses, choose);
  // A first search that was cut short may have skipped later steps, and those need all the nodes.
  if (!earlier.complete && earlier.carried_over.empty()) std::ranges::for_each(earlier.healthy, choose);
  if (chosen.empty()) return chosen;

  // Choose partners under the same leaf, so that no uplink affects the retest.
  const auto was_chosen = [&](const std::string& node) { return chosen.contains(node); };
  for (const Switch& leaf : earlier.topology.value_or(Layout()).switches) {
    if (earlier.switches.empty() && std::ranges::none_of(leaf.nodes, was_chosen)) continue;
    int wanted = 2;
    for (const std::string& node : leaf.nodes) {
      if (wanted > 0 && healthy.contains(node) && choose(node)) --wanted;
    }
  }
  // Healthy nodes must be the majority, because the majority sets the level. Add the healthy nodes that are nearest in
  // name order, which are the likeliest to share a switch.
  const std::set<std::string> centres = chosen;
  const std::size_t wanted = suspects + std::max<std::size_t>(suspects + 1, 3);
  std::vector<std::pair<std::set<std::string>::const_iterator, std::set<std::string>::const_iterator>> spans;
  spans.reserve(centres.size());
  for (const std::string& node : centres) spans.emplace_back(healthy.lower_bound(node), healthy.lower_bound(node));
  for (std::size_t reach = 0; reach < healthy.size() && chosen.size() < wanted; ++reach) {
    for (auto& [below, above] : spans) {
      if (above != healthy.end() && chosen.size() < wanted) choose(*above++);
      if (below != healthy.begin() && chosen.size() < wanted) choose(*--below);
    }
  }
  return chosen;
}

}  // namespace fabricgate::workflow
