// Tests the rails one at a time, with pairs of nodes under one leaf. There is one survey of the rails for the fleet,
// and a separate one for each leaf under which every node fails.
#include <map>
#include <tuple>

#include "base/host_list.hpp"
#include "base/statistics.hpp"
#include "workflow/localize/switches/common.hpp"

namespace fabricgate::workflow::search {
namespace {

// A rail is slow if it is below a healthy rail by more than a margin. The margin is a fraction: `deviations` times the
// relative noise, clamped between `least_margin` and `most_margin`.
constexpr double least_margin = 0.15;
constexpr double most_margin = 0.5;
constexpr double deviations = 4;

struct Survey {
  // The nodes to test with, by leaf, domain and NodeStatus::group. Each pool has at least two nodes.
  std::map<std::tuple<std::size_t, std::size_t, std::optional<std::size_t>>, std::vector<Node>> pools;
  std::vector<PathReadings> rails;
  std::optional<double> healthy_gbs;  // the busbw of a healthy rail
  double slow_below_gbs = 0;

  // Whether the rail was slow or failed twice, with no node common to all those trials. A common node's NIC could be
  // the cause instead.
  bool proven_slow(std::size_t rail) const {
    const PathReadings& tries = rails[rail];
    if (!tries.twice_below(slow_below_gbs)) return false;
    return std::ranges::none_of(tries.conclusive.front()->trial.nodes, [&](Node node) {
      return std::ranges::all_of(
          tries.conclusive, [&](const Reading* reading) { return std::ranges::count(reading->trial.nodes, node) > 0; });
    });
  }
  bool is_healthy(std::size_t rail) const { return rails[rail].reaches(slow_below_gbs); }
  bool needs_another(std::size_t rail) const {
    const bool one_pair = pools.size() == 1 && pools.begin()->second.size() == 2;
    if (one_pair) return rails[rail].needs_another(slow_below_gbs);
    return !is_healthy(rail) && !proven_slow(rail) && rails[rail].all.size() < PathReadings::most_trials;
  }
};

struct Surveys {
  Survey fleet;
  std::map<std::size_t, Survey> leaves;
};

// The busbw of a healthy rail: the median of the faster half, which holds even if half of the rails are slow.
std::optional<double> healthy_rail_gbs(const Survey& survey) {
  std::vector<double> figures;
  for (const PathReadings& tries : survey.rails) {
    if (tries.best_gbs) figures.push_back(*tries.best_gbs);
  }
  if (figures.empty()) return std::nullopt;
  std::ranges::sort(figures, std::greater());
  figures.resize((figures.size() + 1) / 2);
  return median(figures);
}

void set_threshold(Survey& survey, const std::optional<double>& healthy_gbs, const std::optional<Level>& level) {
  std::erase_if(survey.pools, [](const auto& pool) { return pool.second.size() < 2; });
  const double noise = level && level->typical_gbs > 0 ? level->deviation_gbs / level->typical_gbs : 0;
  survey.healthy_gbs = healthy_gbs;
  survey.slow_below_gbs = healthy_gbs.value_or(0) * (1 - std::clamp(deviations * noise, least_margin, most_margin));
}

Surveys take_surveys(const SwitchInputs& inputs) {
  const auto& [testbed, layout, classes, readings] = inputs;
  Surveys surveys;
  for (const std::size_t leaf : classes.failing_leaves) surveys.leaves.try_emplace(leaf);
  if (testbed.rails < 2) return surveys;
  surveys.fleet.rails.resize(testbed.rails);
  for (auto& [leaf, survey] : surveys.leaves) survey.rails.resize(testbed.rails);
  const auto survey_of = [&](Node node) -> Survey& {
    const auto found = surveys.leaves.find(inputs.testbed.nodes[node].leaf);
    return found == surveys.leaves.end() ? surveys.fleet : found->second;
  };
  for (Node node = 0; node < testbed.nodes.size(); ++node) {
    const NodeInfo& info = testbed.nodes[node];
    // If the whole fleet or leaf fails, it has no healthy nodes to test with, so use any that are not faulty.
    const bool as_good_as_any = classes.all_slow || surveys.leaves.contains(info.leaf);
    if (inputs.usable(node) || (as_good_as_any && info.present && classes.nodes[node].health != Health::faulty)) {
      survey_of(node).pools[{info.leaf, info.domain, classes.nodes[node].group}].push_back(node);
    }
  }
  for (const Reading& reading : readings) {
    const Trial& trial = reading.trial;
    if (trial.purpose == TrialPurpose::leaf && trial.rail && *trial.rail < testbed.rails) {
      survey_of(trial.nodes.front()).rails[*trial.rail].add(reading);
    }
  }
  const std::optional<double> fleet_gbs = healthy_rail_gbs(surveys.fleet);
  set_threshold(surveys.fleet, fleet_gbs, classes.level);
  for (auto& [leaf, survey] : surveys.leaves)
    set_threshold(survey, fleet_gbs ? fleet_gbs : healthy_rail_gbs(survey), classes.level);
  return surveys;
}

struct PairChoice {
  // How often earlier trials on this rail used these two nodes (first), and all the nodes of their pool (second).
  std::pair<std::size_t, std::size_t> uses;
  std::vector<Node> nodes;
};

// The free pair that has been used least on this rail. An empty `taken` means that every node is free.
std::optional<PairChoice> least_used_pair(const Survey& survey, const PathReadings& tries,
                                          const std::vector<bool>& taken) {
  std::optional<PairChoice> best;
  for (const auto& [key, pool] : survey.pools) {
    std::vector<std::pair<std::size_t, Node>> free;
    std::size_t pool_uses = 0;
    for (const Node node : pool) {
      pool_uses += tries.uses(node);
      if (taken.empty() || !taken[node]) free.emplace_back(tries.uses(node), node);
    }
    if (free.size() < 2) continue;
    std::ranges::partial_sort(free, free.begin() + 2);
    const auto [one, other] = std::minmax(free[0].second, free[1].second);
    const PairChoice choice{{free[0].first + free[1].first, pool_uses}, {one, other}};
    if (!best || choice.uses < best->uses) best = choice;
    if (pool_uses == 0) break;
  }
  return best;
}

void plan_survey(const Survey& survey, RoundBuilder& builder) {
  for (std::size_t rail = 0; rail < survey.rails.size(); ++rail) {
    if (!survey.needs_another(rail)) continue;
    const PathReadings& tries = survey.rails[rail];
    const auto choice = least_used_pair(survey, tries, builder.busy_nodes);
    // If a less used pair is busy in this round, wait for that pair, because its result would be more informative.
    if (choice && choice->uses == least_used_pair(survey, tries, {})->uses)
      builder.add({TrialPurpose::leaf, choice->nodes, rail});
  }
}

SwitchFault rail_fault(const Survey& survey, std::size_t rail, const std::string& place) {
  const PathReadings& tries = survey.rails[rail];
  SwitchFault fault;
  fault.place = SwitchPlace::rail;
  fault.certain = survey.proven_slow(rail);
  fault.rail = rail;
  fault.example_nodes = tries.conclusive.back()->trial.nodes;
  fault.busbw_gbs = tries.best_gbs;
  fault.expected_gbs = survey.healthy_gbs;
  fault.message = "every pair tried on rail " + std::to_string(rail) + place + " " + outcome(tries.best_gbs) +
                  (tries.best_gbs ? " or less" : "") + ", while other rails reach " + in_gbs(*survey.healthy_gbs);
  if (!fault.certain) {
    fault.message += "; one node was in every such pair, so its NIC may be the cause";
    fault.remedy = "Test two other nodes" + place + " on rail " + std::to_string(rail) + ".";
  }
  return fault;
}

void judge_fleet(const Survey& survey, Faults& faults) {
  std::vector<int> unmeasured;
  for (std::size_t rail = 0; rail < survey.rails.size(); ++rail) {
    if (survey.healthy_gbs && survey.rails[rail].twice_below(survey.slow_below_gbs)) {
      SwitchFault& fault = faults.emplace_back(rail_fault(survey, rail, ""));
      if (fault.certain) {
        fault.remedy =
            "Check that rail's switches, and the settings of its NIC on each node, unless it is slower by design.";
      }
    } else if (!survey.is_healthy(rail)) {
      unmeasured.push_back(static_cast<int>(rail));
    }
  }
  if (unmeasured.empty() || survey.pools.empty()) return;
  SwitchFault& fault = faults.emplace_back();
  fault.place = SwitchPlace::rail;
  fault.certain = false;
  if (unmeasured.size() == 1) fault.rail = static_cast<std::size_t>(unmeasured.front());
  const std::vector<Node>& pool = survey.pools.begin()->second;
  fault.example_nodes = {pool[0], pool[1]};
  fault.message = "no trial showed whether rail " + fold_numbers(unmeasured) + " is healthy";
  fault.remedy = "Test each of those rails separately, with two healthy nodes and --nics.";
}

Switch leaf_at(const Layout& layout, std::size_t leaf) {
  return leaf < layout.switches.size() ? layout.switches[leaf] : Switch{.name = "the switch"};
}

// The slow rails that explain a failing leaf, apart from rails that are equally slow in the whole fleet. Empty if any
// rail is undecided or none is healthy; the whole leaf is then blamed.
std::vector<std::size_t> slow_rails(const Survey& survey, const Survey& fleet) {
  std::vector<std::size_t> slow;
  bool any_healthy = false;
  for (std::size_t rail = 0; rail < survey.rails.size(); ++rail) {
    any_healthy = any_healthy || survey.is_healthy(rail);
    if (survey.is_healthy(rail)) continue;
    if (!survey.rails[rail].twice_below(survey.slow_below_gbs)) return {};
    const std::optional<double> usual = fleet.rails[rail].best_gbs;
    const bool as_elsewhere = !usual || survey.rails[rail].reaches(*usual * (1 - least_margin));
    if (!fleet.proven_slow(rail) || !as_elsewhere) slow.push_back(rail);
  }
  if (!any_healthy) slow.clear();
  return slow;
}

SwitchFault leaf_fault(const SwitchInputs& inputs, std::size_t leaf) {
  const std::string name = leaf_at(inputs.layout, leaf).name;
  const auto is_under = [&](Node node) { return inputs.testbed.nodes[node].leaf == leaf; };
  SwitchFault fault;
  if (!inputs.layout.switches.empty()) fault.switches = {name};
  std::vector<double> figures;
  for (const Reading& reading : inputs.readings) {
    if (reading.trial.purpose != TrialPurpose::node || !std::ranges::all_of(reading.trial.nodes, is_under)) continue;
    if (reading.ending != TrialOutcome::unsure) fault.example_nodes = reading.trial.nodes;
    if (reading.ending == TrialOutcome::measured) figures.push_back(reading.busbw_gbs);
  }
  if (!figures.empty()) fault.busbw_gbs = median(figures);
  fault.message = "every node under " + name + " is slow or fails: pairs under that switch " + outcome(fault.busbw_gbs);
  if (inputs.classes.level) {
    fault.expected_gbs = inputs.classes.level->typical_gbs;
    fault.message += ", while a healthy pair reaches " + in_gbs(*fault.expected_gbs);
  }
  fault.remedy = "Check the log, port speeds and settings of " + name + ", and anything else that its nodes share.";
  return fault;
}

}  // namespace

void plan_rails(const SwitchInputs& inputs, RoundBuilder& builder) {
  const Surveys surveys = take_surveys(inputs);
  plan_survey(surveys.fleet, builder);
  for (const auto& [leaf, survey] : surveys.leaves) plan_survey(survey, builder);
}

void judge_rails(const SwitchInputs& inputs, Faults& faults) {
  const Surveys surveys = take_surveys(inputs);
  for (const auto& [leaf, survey] : surveys.leaves) {
    const std::vector<std::size_t> slow = slow_rails(survey, surveys.fleet);
    if (slow.empty()) faults.push_back(leaf_fault(inputs, leaf));
    for (const std::size_t rail : slow) {
      const Switch whole = leaf_at(inputs.layout, leaf);
      const std::string& name = whole.rails.size() == inputs.testbed.rails ? whole.rails[rail] : whole.name;
      SwitchFault& fault = faults.emplace_back(rail_fault(survey, rail, " under " + name));
      if (!inputs.layout.switches.empty()) fault.switches = {name};
      if (fault.certain) fault.remedy = "Check the log of " + name + ", and its ports and cables on that rail.";
    }
  }
  judge_fleet(surveys.fleet, faults);
}

}  // namespace fabricgate::workflow::search
