// The soak runs pairs repeatedly with changing partners, to catch intermittent faults. These functions use the readings
// whose purpose is TrialPurpose::soak.
#pragma once

#include "workflow/localize/nodes/nodes.hpp"

namespace fabricgate::workflow::search {

struct SoakResult {
  Node node = 0;
  std::size_t trials = 0;
  std::optional<double> min_gbs;
  std::optional<double> median_gbs;
  std::optional<double> max_gbs;
  // The node's slow or failed readings, except those that the partner or a dip (see dip_readings) explains.
  std::vector<std::size_t> failures;
  NodeStatus status;  // the node's class after the soak
};

// The next round, among the nodes that are healthy in `classes`. Empty only if no two of them can be paired.
Round plan_soak_round(const Testbed& testbed, const Classes& classes, const Readings& readings);

// One result for each node that is healthy in `classes`. A node that passed no soak trial is undecided.
std::vector<SoakResult> judge_soak(const Testbed& testbed, const Classes& classes, const Readings& readings);

// Indices of the readings that were part of a dip: a round in which most pairs of a domain or a leaf were slow or
// failed. These readings count against no node.
std::vector<std::size_t> dip_readings(const Testbed& testbed, const Classes& classes, const Readings& readings);

}  // namespace fabricgate::workflow::search
