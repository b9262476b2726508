// A fleet with seeded faults and noise, and the ways to search it.
#pragma once

#include <random>
#include <span>

#include "workflow/localize/nodes/nodes.hpp"

namespace fabricgate::workflow::search {

struct Range {
  double least = 0;
  double most = 0;
};

struct Scenario {
  std::size_t nodes = 0;
  Range faulty_share;
  Range slowdown;
  double noise = 0.03;
};

// A healthy node's rate is 1. A group runs at the rate of its slowest node.
class SimulatedFleet {
 public:
  SimulatedFleet(const Scenario& scenario, unsigned seed);
  std::size_t size() const { return rates_.size(); }
  bool is_faulty(Node node) const { return rates_[node] < 1; }
  double measure(std::span<const Node> nodes);
  double measure(Node first, Node second) { return measure(std::array{first, second}); }

 private:
  std::mt19937_64 random_;
  std::normal_distribution<> noise_;
  std::vector<double> rates_;
};

struct Answer {
  std::vector<Health> nodes;
  int rounds = 0;
  int checks = 0;  // cross-check rounds that changed no class
};

Answer search_all_pairs(SimulatedFleet& fleet);
Answer search_in_two_rounds(SimulatedFleet& fleet);
Answer search_by_bisection(SimulatedFleet& fleet);

// Returns `met`, and prints the target if it was missed.
bool expect(bool met, const char* target);

bool meets_network_targets(unsigned seeds);
void show_network_limits(unsigned seeds);
// Returns true, and says that it skipped them, if the corpus is absent.
bool replays_real_fleets();

}  // namespace fabricgate::workflow::search
