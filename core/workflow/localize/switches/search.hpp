// From the nodes up to the switches, by trials of TrialPurpose::leaf, TrialPurpose::uplink and TrialPurpose::together.
#pragma once

#include "workflow/localize/nodes/nodes.hpp"
#include "workflow/localize/switches/layout.hpp"

namespace fabricgate::workflow::search {

struct SwitchFault {
  SwitchPlace place = SwitchPlace::leaf;
  bool certain = true;                // else it is undecided
  std::vector<std::string> switches;  // one, or the two ends of a link; none for the whole fabric or a whole rail
  std::optional<std::size_t> rail;
  std::vector<Node> witnesses;      // a few nodes with which it can be seen again
  std::optional<double> busbw_gbs;  // through it; null if the trials failed
  std::optional<double> expected_gbs;
  std::string message;  // what was seen, with the figures
  std::string remedy;   // what to do, or the test that would decide it
};

// The layout is fitted to the field, whose members' leaves are its indices. It has no switch if there is no topology.
// Empty when there is nothing more to learn.
Round plan_switch_round(const Field& field, const Layout& layout, const Classes& classes, const Readings& readings);

std::vector<SwitchFault> judge_switches(const Field& field, const Layout& layout, const Classes& classes,
                                        const Readings& readings);

}  // namespace fabricgate::workflow::search
