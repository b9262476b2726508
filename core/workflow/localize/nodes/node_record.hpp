// The pair trials, arranged by node and by leaf. Here a "failure" is a run that was slow or ended in an error.
#pragma once

#include <algorithm>
#include <span>

#include "workflow/localize/nodes/level.hpp"

namespace fabricgate::workflow::search {

enum class Outcome { passed, slow, error, unsure };

// One run of a pair, seen from one of its two nodes.
struct PairRun {
  Node partner = 0;
  std::size_t reading = 0;
  Outcome outcome = Outcome::unsure;
  double gbs = 0;
  bool severe = false;  // an error, or too slow for noise to explain
  // True if the network between the two nodes is to blame. Either their islands are apart (see islands.hpp), or the
  // pair failed twice while both nodes pass with other partners.
  bool path_fault = false;
  bool own_failure = false;    // a failure that counts against this node
  bool slowed_by_cpu = false;  // slow, but the CPU set the figure, so the outcome is `unsure`

  bool failed() const { return outcome == Outcome::slow || outcome == Outcome::error; }
};

// One node's runs, with the counts and conclusions derived from them.
struct NodeRecord {
  std::span<PairRun> runs;
  std::optional<double> best_gbs;
  std::size_t passes = 0;
  std::size_t failures = 0;
  std::size_t unsure = 0;
  std::size_t own_failures = 0;         // runs with PairRun::own_failure set
  std::size_t confirming_partners = 0;  // how many different partners satisfy confirms_fault()
  std::size_t group = 0;                // index into PairHistory::groups
  // The id of the node's segment. With the nodes in name order, two neighbours are in the same segment if some passing
  // pair spans the gap between them. If the names follow the cabling, a slow link can lie only between segments.
  std::size_t segment = 0;
  bool clear_pass = false;  // a pass reached Thresholds::clear_pass_gbs
  // True if has_passed_well() holds, and the node has at least as many passes as partners that it failed with. Only
  // partners for which has_passed_well() also holds are counted.
  bool likely_good = false;
  // True if the node is likely good, and `passes` exceeds `own_failures`, with each severe failure counted twice.
  bool good = false;
  Health health = Health::undecided;

  bool has_passed_well() const { return clear_pass || passes >= 2; }
  template <class Test>
  std::size_t count(Test test) const {
    return static_cast<std::size_t>(std::ranges::count_if(runs, test));
  }
  std::size_t runs_with(Node other) const {
    return count([&](const PairRun& run) { return run.partner == other; });
  }
  bool has_passed_with(Node other) const {
    return count([&](const PairRun& run) { return run.partner == other && run.outcome == Outcome::passed; }) > 0;
  }
};

// The nodes of one domain under one leaf.
struct LeafGroup {
  std::vector<Node> nodes;        // the nodes that are present, in order
  std::vector<Node> likely_good;  // the members of `nodes` with NodeRecord::likely_good set
  std::size_t leaf = 0;
  std::size_t domain = 0;
  bool whole_domain = true;    // the domain has no other leaf, as when there is no topology
  bool uplink_passed = false;  // a pair has passed between this leaf and another
  bool failing = false;        // no node passed, and each failed with a good node of another leaf
};

}  // namespace fabricgate::workflow::search
