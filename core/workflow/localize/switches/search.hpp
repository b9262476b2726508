// The search for faulty rails and switches; README.md gives an overview. It plans trials of TrialPurpose::leaf,
// TrialPurpose::uplink and TrialPurpose::together.
#pragma once

#include "workflow/localize/nodes/nodes.hpp"
#include "workflow/localize/switches/layout.hpp"

namespace fabricgate::workflow::search {

struct SwitchFault {
  SwitchPlace place = SwitchPlace::leaf;
  bool certain = true;                // false if the fault is only suspected
  std::vector<std::string> switches;  // one switch, or a link's two ends; empty for the fabric or a whole rail
  std::optional<std::size_t> rail;
  std::vector<Node> example_nodes;  // a few nodes that reproduce the fault
  std::optional<double> busbw_gbs;  // measured through the faulty part; null if the trials failed
  std::optional<double> expected_gbs;
  std::string message;  // what was seen, with the figures
  std::string remedy;   // what to do, or the test that would decide it
};

// The next round. Empty when there is nothing more to learn. `layout` must come from fit_layout(), so that
// NodeInfo::leaf indexes its switches. The layout has no switches if there is no topology.
Round plan_switch_round(const Testbed& testbed, const Layout& layout, const Classes& classes, const Readings& readings);

std::vector<SwitchFault> judge_switches(const Testbed& testbed, const Layout& layout, const Classes& classes,
                                        const Readings& readings);

}  // namespace fabricgate::workflow::search
