// The types that the steps of the switch search share.
#pragma once

#include <algorithm>
#include <set>

#include "base/units.hpp"
#include "workflow/localize/switches/search.hpp"

namespace fabricgate::workflow::search {

using Faults = std::vector<SwitchFault>;

struct SwitchInputs {
  const Testbed& testbed;
  const Layout& layout;
  const Classes& classes;
  const Readings& readings;

  bool usable(Node node) const { return testbed.nodes[node].present && classes.nodes[node].health == Health::healthy; }
};

// A round that is being planned, with the nodes and uplinks that its trials already use.
struct RoundBuilder {
  Round round;
  std::vector<bool> busy_nodes;
  std::set<std::size_t> busy_uplinks;  // as indices into Layout::switches

  void add(Trial trial) {
    for (const Node node : trial.nodes) busy_nodes[node] = true;
    round.push_back(std::move(trial));
  }
};

// The readings of one path. Noise and other traffic can only slow a trial, so the best reading counts.
struct PathReadings {
  static constexpr std::size_t most_trials = 3;

  std::vector<const Reading*> all;
  std::vector<const Reading*> conclusive;  // the readings that would count against the path, if it is slow
  std::optional<double> best_gbs;

  void add(const Reading& reading) {
    all.push_back(&reading);
    if (reading.can_blame()) conclusive.push_back(&reading);
    if (reading.ending == TrialOutcome::measured) best_gbs = std::max(best_gbs.value_or(0), reading.busbw_gbs);
  }
  bool reaches(double gbs) const { return best_gbs && *best_gbs >= gbs; }
  bool twice_below(double gbs) const { return !reaches(gbs) && conclusive.size() >= 2; }
  bool needs_another(double gbs) const { return !reaches(gbs) && conclusive.size() < 2 && all.size() < most_trials; }
  // How many of these trials included `node`.
  std::size_t uses(Node node) const {
    std::size_t count = 0;
    for (const Reading* reading : all)
      count += static_cast<std::size_t>(std::ranges::count(reading->trial.nodes, node));
    return count;
  }
};

inline std::string in_gbs(double gbs) {
  return format_figure(gbs) + " GB/s";
}

// Returns text such as "reached 3 GB/s", or "failed".
inline std::string outcome(const std::optional<double>& gbs) {
  return gbs ? "reached " + in_gbs(*gbs) : "failed";
}

void plan_crossings(const SwitchInputs& inputs, RoundBuilder& builder);
void judge_crossings(const SwitchInputs& inputs, Faults& faults);

void plan_rails(const SwitchInputs& inputs, RoundBuilder& builder);
// Reports the faulty rails, and the leaf switches under which every node fails.
void judge_rails(const SwitchInputs& inputs, Faults& faults);

}  // namespace fabricgate::workflow::search
