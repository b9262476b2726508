#include "workflow/localize/retest.hpp"

#include <fmt/format.h>

#include "fabricgate/text.hpp"
#include "workflow/localize/network.hpp"

namespace fabricgate::workflow {
namespace {

std::vector<const Conditions*> open_conditions(const Localization& earlier) {
  std::vector<const Conditions*> open;
  const auto add = [&](const auto& items) {
    for (const auto& item : items) {
      for (const Conditions& conditions : item.found_with) open.push_back(&conditions);
    }
  };
  add(earlier.faulty);
  add(earlier.switches);
  add(earlier.paths);
  add(earlier.doubts);
  return open;
}

}  // namespace

std::optional<Method> method_to_repeat(const Localization& earlier) {
  const std::vector<const Conditions*> open = open_conditions(earlier);
  const auto ran = std::ranges::find_if(open, [](const Conditions* each) { return !each->method.fabric.empty(); });
  return ran == open.end() ? earlier.method : (*ran)->method;
}

std::map<std::string, std::string> inherited_flags(const Localization& earlier) {
  const std::optional<Method> repeated = method_to_repeat(earlier);
  if (!repeated) return {};
  const Method& method = *repeated;
  std::map<std::string, std::string> flags{{"check", method.check},
                                           {"fabric", method.fabric},
                                           {"nics", join(method.nics, ",")},
                                           {"max-bytes", std::to_string(method.bytes)}};
  if (method.ranks_per_node) flags["ranks-per-node"] = std::to_string(*method.ranks_per_node);
  if (method.cross_rail) flags["cross-rail"] = "yes";
  if (method.lanes) flags["lanes"] = std::to_string(*method.lanes);
  if (method.floor_gbs) flags["min-busbw"] = fmt::format("{:.9f}", *method.floor_gbs);
  // Repeat a soak that was cut short or left nodes undecided, and the longest soak that an open fault needs.
  const bool soak_open = !earlier.complete || (earlier.soak && !earlier.undecided.empty());
  std::optional<double> soak_seconds = soak_open && earlier.method ? earlier.method->soak_seconds : std::nullopt;
  for (const Conditions* conditions : open_conditions(earlier)) {
    if (conditions->needs_soak) soak_seconds = std::max(soak_seconds, conditions->method.soak_seconds);
  }
  if (soak_seconds) flags["soak"] = fmt::format("{:.3f}", *soak_seconds);
  // The result file may come from someone else, so accept only these flags from its `expected_by`.
  for (const char* flag : {"recipe", "platforms", "line-rate", "gpu-vendor"}) {
    if (earlier.expected_by.contains(flag)) flags[flag] = earlier.expected_by.at(flag);
  }
  std::erase_if(flags, [](const auto& flag) { return flag.second.empty(); });
  return flags;
}

std::vector<FailingPath> paths_between_groups(const Localization& earlier) {
  const GroupIndex groups(earlier.groups);
  std::vector<FailingPath> paths;
  std::set<std::size_t> covered;
  const auto add = [&](const FailingPath& path) {
    paths.push_back(path);
    for (const std::string& node : path.nodes) covered.insert(groups.of(node));
  };
  for (const FailingPath& path : earlier.paths) {
    if (groups.spans(path.nodes)) add(path);
  }
  const Conditions conditions{.method = earlier.method.value_or(Method()), .slow_below_gbs = earlier.slow_below_gbs};
  for (const TrialResult& trial : earlier.trials) {
    if (trial.purpose != TrialPurpose::node || !groups.spans(trial.nodes)) continue;
    if (covered.contains(groups.of(trial.nodes[0])) && covered.contains(groups.of(trial.nodes[1]))) continue;
    add({.nodes = trial.nodes, .found_with = {conditions}, .busbw_gbs = trial.busbw_gbs});
  }
  return paths;
}

std::vector<FailingPath> paths_to_retest(const Localization& earlier) {
  const GroupIndex groups(earlier.groups);
  std::vector<FailingPath> paths = paths_between_groups(earlier);
  std::ranges::copy_if(earlier.paths, std::back_inserter(paths),
                       [&](const FailingPath& path) { return !groups.spans(path.nodes); });
  return paths;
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
  for (const FailingPath& path : earlier.paths) std::ranges::for_each(path.nodes, choose);
  for (const std::vector<std::string>& group : earlier.groups) std::ranges::for_each(group, choose);
  // A first search that was cut short may have skipped later steps, and those need all the nodes. So does a fault that
  // only all the nodes together showed.
  const bool in_fabric = std::ranges::count(earlier.switches, SwitchPlace::fabric, &FaultySwitch::place) != 0;
  if ((!earlier.complete && earlier.carried_over.empty()) || in_fabric) std::ranges::for_each(earlier.healthy, choose);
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
