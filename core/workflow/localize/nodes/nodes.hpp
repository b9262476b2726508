// The search for faulty nodes. Its functions read only the readings of TrialPurpose::node, and keep no state.
#pragma once

#include "workflow/localize/nodes/trial.hpp"

namespace fabricgate::workflow::search {

enum class Health { healthy, faulty, undecided };

struct Standing {
  Health health = Health::undecided;
  std::optional<double> busbw_gbs;   // the best that it reached
  std::vector<std::size_t> against;  // of a faulty node: the readings in which it failed with a good partner
  std::string doubt;                 // of an undecided node: why, as a clause in lower case
  std::string next_test;             // and the test that would decide it, as a sentence
};

// What a sound pair reaches.
struct Level {
  double typical_gbs = 0;
  double deviation_gbs = 0;
  double slow_below_gbs = 0;  // clearly below the fleet, or below the floor
};

struct Classes {
  std::vector<Standing> nodes;
  std::optional<Level> level;  // null until a pair has been measured
  bool all_slow = false;       // the nodes are alike and below the floor, so none is blamed and none is healthy
  // Leaves under which every node fails, so that one switch explains it better. Their nodes are undecided.
  std::vector<std::size_t> failing_leaves;
  // Readings in which two healthy nodes failed, again and again, so that the fault lies between them.
  std::vector<std::size_t> failing_paths;
};

Classes class_nodes(const Field& field, const Readings& readings);

// Empty once every node is classed, or no further pair could change that.
Round plan_node_round(const Field& field, const Readings& readings);

// Further pairs, for when plan_node_round is empty, that could show its classes to be wrong. Go back to plan_node_round
// after each. Empty when nothing is left to check.
Round plan_cross_check(const Field& field, const Readings& readings);

}  // namespace fabricgate::workflow::search
