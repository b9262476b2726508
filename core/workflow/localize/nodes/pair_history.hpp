// What the pair trials so far show about each node. Both the classes and the next round are derived from this.
#pragma once

#include "workflow/localize/nodes/islands.hpp"

namespace fabricgate::workflow::search {

// With no topology, a node whose failures were all with partners on one side of it, in name order, may be healthy but
// behind a slow link. This says what to try before blaming the node.
struct UntestedSide {
  bool above = false;  // whether the untested side has the higher indices
  // A node that may be behind the same slow link; set only if the untested side has no likely good node.
  std::optional<Node> peer;
};

class PairHistory {
 public:
  PairHistory(const Testbed& testbed, const Readings& readings);
  PairHistory(const PairHistory&) = delete;
  PairHistory& operator=(const PairHistory&) = delete;

  const LeafGroup& group_of(Node node) const { return groups[records[node].group]; }
  // Whether this failure is evidence of a faulty node. The partner must be good and have a clear pass, because a
  // partner with only narrow passes may be slightly slow itself.
  bool confirms_fault(const PairRun& run) const {
    return run.own_failure && records[run.partner].good && records[run.partner].clear_pass;
  }
  // True if no uplink can explain a failure of this pair: the nodes share a leaf, or both leaves' uplinks have passed.
  bool path_is_proven(Node node, Node partner) const;
  std::optional<UntestedSide> untested_side(Node node) const;

  std::vector<NodeRecord> records;
  std::vector<LeafGroup> groups;  // by domain, then by leaf
  Islands islands;
  std::optional<Thresholds> thresholds;
  std::size_t rounds = 0;
  bool all_slow = false;

 private:
  void form_groups(const Testbed& testbed);
  void gather(const Testbed& testbed, const Readings& readings);
  void add(Node node, const PairRun& run);
  void find_segments();
  void find_likely_good();
  std::optional<Node> peer_behind_link(Node node, const PairRun& nearest_failure) const;
  void count_own_failures(Node node);
  bool is_path_fault(Node node, Node partner) const;
  bool beyond_chance(const NodeRecord& record) const;
  bool is_faulty(Node node) const;
  bool one_pass_is_enough(Node node) const;

  std::vector<PairRun> runs_;
  std::optional<double> floor_gbs_;
};

}  // namespace fabricgate::workflow::search
