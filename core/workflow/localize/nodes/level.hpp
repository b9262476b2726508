// What a sound pair reaches, found among readings of which many may be slow.
#pragma once

#include "workflow/localize/nodes/nodes.hpp"

namespace fabricgate::workflow::search {

// The least share by which two rates must differ for one to be clearly below the other.
constexpr double least_margin = 0.115;

// Two readings of one bottleneck on a quiet fabric differ by less than this share.
constexpr double same_rate = 0.04;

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

struct Yardstick {
  Level level;
  double fleet_bound_gbs = 0;  // below it a pair is clearly below the fleet, whatever the floor
  double clear_pass_gbs = 0;   // noise does not lift a slow pair this high
  double chance_gbs = 0;       // noise does not take one reading this far below the typical
  bool of_majority = false;    // at least half of the measured nodes reach the level
  bool clears_floor = false;   // the level is above a floor by more than its noise
  bool under_floor = false;    // or below it by more than that, and most pairs are at the level
};

// Null with no rates.
std::optional<Yardstick> find_yardstick(const Field& field, const std::vector<PairRate>& rates);

}  // namespace fabricgate::workflow::search
