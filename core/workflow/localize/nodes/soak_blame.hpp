// Decides which nodes are to blame for the slow or failed trials of a soak.
#pragma once

#include <array>

#include "workflow/localize/nodes/nodes.hpp"

namespace fabricgate::workflow::search {

enum class Failure {
  none,
  mild,    // slow, but possibly from noise
  severe,  // an error, or too slow to be noise
};

// A conclusive trial of a pair that was not part of a dip (see dip_readings).
struct SoakTrial {
  std::size_t reading = 0;
  std::array<Node, 2> nodes{};
  Failure failure = Failure::none;

  Node partner_of(Node node) const { return nodes[0] == node ? nodes[1] : nodes[0]; }
};

struct Blame {
  bool suspect = false;                      // the node fails more often than the fleet's noise explains
  bool explains = false;                     // the node fails with two good partners, which are not blamed
  std::vector<std::size_t> failed_readings;  // proof of the fault; empty if the uplink could be the cause
};

// Leaves out the pairs that may be bad paths: those that failed severely every time, although both nodes went on to
// pass with others. That takes two runs of the pair, or one if the fleet is known to have bad paths.
std::vector<SoakTrial> without_steady_failures(std::vector<SoakTrial> trials, bool has_bad_paths);

// One entry for each node of the testbed. `pool_of` gives the same number to nodes that are paired with each other.
std::vector<Blame> blame_soak_failures(const Testbed& testbed, const std::vector<std::size_t>& pool_of,
                                       const std::vector<SoakTrial>& trials);

}  // namespace fabricgate::workflow::search
