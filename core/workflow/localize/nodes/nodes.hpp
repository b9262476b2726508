// The search for faulty nodes; README.md gives an overview. These functions keep no state, and use only the readings
// whose purpose is TrialPurpose::node.
#pragma once

#include <set>

#include "workflow/localize/nodes/trial.hpp"

namespace fabricgate::workflow::search {

enum class Health { healthy, faulty, undecided };

struct NodeStatus {
  Health health = Health::undecided;
  std::optional<double> busbw_gbs;           // the node's best result
  std::vector<std::size_t> failed_readings;  // if faulty: its failures with good partners, as indices
  std::string reason;                        // if undecided: why, as a lower-case clause
  std::string next_test;                     // if undecided: the test that would decide, as a sentence
  std::optional<std::size_t> group;          // index into Classes::groups
};

// The fleet's level: the busbw of a healthy pair.
struct Level {
  double typical_gbs = 0;
  double deviation_gbs = 0;
  double slow_below_gbs = 0;  // a slower pair is clearly below the fleet, or below the floor
};

struct Classes {
  std::vector<NodeStatus> nodes;
  std::optional<Level> level;  // null until a pair has been measured
  bool all_slow = false;       // all nodes are equally below the floor, so none is faulty or healthy
  // Leaves under which every node fails. The switch is the likelier cause, so those nodes are undecided.
  std::vector<std::size_t> failing_leaves;
  // Indices of the readings in which two healthy nodes failed together because of the path between them, in rising
  // order. They include the readings that span two of `groups`.
  std::vector<std::size_t> failing_paths;
  // Sets of healthy nodes that are fast within and slow between. Empty if there is only one.
  std::vector<std::vector<Node>> groups;
  // With how many good partners a node must fail before scattered bad paths are ruled out as the cause.
  std::size_t failures_beyond_paths = 0;
};

Classes classify_nodes(const Testbed& testbed, const Readings& readings);

using NodePair = std::pair<Node, Node>;  // in rising order

// `trial` must be of two nodes.
NodePair ends_of(const Trial& trial);
// The pairs of Classes::failing_paths.
std::set<NodePair> failing_pairs(const Classes& classes, const Readings& readings);
// Whether the nodes are in two different groups.
bool spans_groups(const Classes& classes, NodePair pair);

// The next round of pairs. Empty once every node is classified, or no further pair could help.
Round plan_node_round(const Testbed& testbed, const Readings& readings);

// A round of pairs that could prove the classes wrong. Call this when plan_node_round returns nothing, and go back to
// plan_node_round after each cross-check. Empty when nothing is left to check.
Round plan_cross_check(const Testbed& testbed, const Readings& readings);

}  // namespace fabricgate::workflow::search
