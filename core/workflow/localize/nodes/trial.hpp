// The types that all the searches share: the nodes under test, the trials to run, and their results.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "model/localization.hpp"

namespace fabricgate::workflow::search {

// An index into Testbed::nodes. Nodes with neighbouring names have neighbouring indices.
using Node = std::size_t;

// One run of the collective.
struct Trial {
  TrialPurpose purpose = TrialPurpose::node;
  std::vector<Node> nodes;
  std::optional<std::size_t> rail;  // null to use every NIC
};

// Trials that run at the same time. A node is in at most one of them.
using Round = std::vector<Trial>;

// The result of one trial.
struct Reading {
  Trial trial;
  int round = 0;  // counted over the whole search, whatever the trial's purpose
  TrialOutcome ending = TrialOutcome::unsure;
  double busbw_gbs = 0;  // valid only if `ending` is `measured`
  // The CPU set the figure, so the network is at least this fast. Such a reading can clear a part, but not blame it.
  bool cpu_bound = false;

  // Whether a bad result would count against the network.
  bool can_blame() const { return ending != TrialOutcome::unsure && !cpu_bound; }
};
using Readings = std::vector<Reading>;

struct NodeInfo {
  std::string name;
  std::size_t leaf = 0;    // nodes under one leaf need no uplink; 0 with no topology
  std::size_t domain = 0;  // a trial cannot span domains, such as NVLink cliques
  bool present = true;     // false if the node was lost, or cannot take part
};

// The nodes under test.
struct Testbed {
  std::vector<NodeInfo> nodes;
  std::optional<double> floor_gbs;  // the floor for a pair that uses every NIC
  std::size_t rails = 1;            // how many rails can be measured separately
  Collective collective = Collective::all_reduce;
  // The busbw that a healthy job on this many nodes reaches, as a fraction of a pair's.
  std::function<double(std::size_t nodes)> share_of_pair = [](std::size_t) { return 1.0; };
  // The parts of the switch search to run and judge. `accept` spreads them over its stages.
  bool tests_rails = true;
  bool tests_uplinks = true;
  bool tests_all_together = true;
};

}  // namespace fabricgate::workflow::search
