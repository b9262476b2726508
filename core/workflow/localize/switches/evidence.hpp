// What the parts of the switch search share.
#pragma once

#include <algorithm>
#include <set>

#include "base/units.hpp"
#include "workflow/localize/switches/search.hpp"

namespace fabricgate::workflow::search {

using Faults = std::vector<SwitchFault>;

struct Evidence {
  const Field& field;
  const Layout& layout;
  const Classes& classes;
  const Readings& readings;

  bool usable(Node node) const { return field.members[node].present && classes.nodes[node].health == Health::healthy; }
};

// A round while it is filled.
struct Booking {
  Round round;
  std::vector<bool> nodes;
  std::set<std::size_t> uplinks;  // by switch

  void add(Trial trial) {
    for (const Node node : trial.nodes) nodes[node] = true;
    round.push_back(std::move(trial));
  }
};

// The readings of one path. Noise and other traffic only slow a trial, so the best one counts.
struct Tries {
  static constexpr std::size_t most = 3;

  std::vector<const Reading*> all;
  std::vector<const Reading*> telling;  // measured or failed
  std::optional<double> best_gbs;

  void add(const Reading& reading) {
    all.push_back(&reading);
    if (reading.ending != TrialOutcome::unsure) telling.push_back(&reading);
    if (reading.ending == TrialOutcome::measured) best_gbs = std::max(best_gbs.value_or(0), reading.busbw_gbs);
  }
  bool reaches(double gbs) const { return best_gbs && *best_gbs >= gbs; }
  bool twice_below(double gbs) const { return !reaches(gbs) && telling.size() >= 2; }
  bool needs_another(double gbs) const { return !reaches(gbs) && telling.size() < 2 && all.size() < most; }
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

// As in "reached 3 GB/s".
inline std::string outcome(const std::optional<double>& gbs) {
  return gbs ? "reached " + in_gbs(*gbs) : "failed";
}

void plan_crossings(const Evidence& evidence, Booking& booking);
void judge_crossings(const Evidence& evidence, Faults& faults);

void plan_rails(const Evidence& evidence, Booking& booking);
// Also the leaves under which every node fails.
void judge_rails(const Evidence& evidence, Faults& faults);

}  // namespace fabricgate::workflow::search
