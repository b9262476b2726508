// Estimates the busbw of a healthy pair from readings of which many may be slow, and derives the thresholds from it.
#pragma once

#include "workflow/localize/nodes/nodes.hpp"

namespace fabricgate::workflow::search {

// One rate is clearly below another only if it is lower by at least this fraction.
constexpr double least_margin = 0.115;

// On a quiet fabric, two readings of the same bottleneck differ by less than this fraction.
constexpr double same_rate = 0.04;

// Noise reaches this many standard deviations about once in 7 billion readings.
constexpr double chance_deviations = 6.3;

constexpr bool clearly_below(double gbs, double other_gbs) {
  return gbs < other_gbs * (1 - least_margin);
}

constexpr bool alike(double gbs, double other_gbs) {
  return !clearly_below(gbs, other_gbs) && !clearly_below(other_gbs, gbs);
}

struct PairRate {
  Node first = 0;
  Node second = 0;
  double gbs = 0;
};

struct Thresholds {
  Level level;
  double fleet_bound_gbs = 0;  // a slower pair is clearly below the fleet, whatever the floor
  double clear_pass_gbs = 0;   // noise cannot lift a slow pair this high
  double chance_gbs = 0;       // the largest shortfall from the level that noise can explain
  bool of_majority = false;    // at least half of the measured nodes reach the level
  bool clears_floor = false;   // the level is above the floor by more than the noise
  bool under_floor = false;    // the level is clearly below the floor, and most pairs are at the level
};

// Null if `rates` is empty.
std::optional<Thresholds> find_thresholds(const Testbed& testbed, const std::vector<PairRate>& rates);

}  // namespace fabricgate::workflow::search
