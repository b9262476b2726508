// An island is a set of nodes that are connected by passing pairs. If nodes pass within their islands but fail between
// them, a slow link lies between the islands. Once that is shown for every two islands, they are the fleet's groups.
// This needs no topology, and does not depend on the nodes' names.
#pragma once

#include <map>
#include <set>

#include "workflow/localize/nodes/node_record.hpp"

namespace fabricgate::workflow::search {

using IslandId = Node;  // the island's first node

// The runs between one island and another. A crossing is a severe failure of two nodes that pass with other partners.
struct Border {
  std::size_t runs = 0;
  std::size_t failures = 0;
  std::size_t crossings = 0;  // how many different pairs
  std::set<Node> ends;        // this island's nodes in those pairs
};

struct Island {
  std::vector<Node> nodes;  // those that are present, in order
  bool solid = false;       // at least two of them have passed well; any other island is a suspect
  std::map<IslandId, Border> borders;
};

// `leaf` is an index into PairHistory::groups. Only a leaf that is its whole domain can be split: with a topology, slow
// links are left to the switch search.
class Islands {
 public:
  Islands() = default;
  Islands(const std::vector<NodeRecord>& records, const std::vector<LeafGroup>& leaves);

  IslandId id_of(Node node) const { return ids_[node]; }
  // Whether any two islands have a crossing.
  bool may_be_split(std::size_t leaf) const { return splits_.contains(leaf); }
  // Whether two nodes of each one's island have crossings to the other's, so that no one node explains the failures.
  bool are_apart(Node node, Node other) const;
  // Whether the node is a suspect that may belong to a group that it has not run with.
  bool has_untested_group(Node node, std::size_t leaf) const;
  // The nodes of each solid island, if every two of those have all their crossings. Otherwise empty.
  std::vector<std::vector<Node>> groups_under(std::size_t leaf) const;
  // Whether two nodes of one island have failed severely with each other.
  bool has_bad_paths() const { return has_bad_paths_; }
  // How many different pairs must fail before scattered bad paths are ruled out as the cause.
  std::size_t failures_beyond_paths() const { return failures_beyond_paths_; }

  // The rest are only for the islands of a leaf that may be split.
  const Island& at(IslandId id) const { return islands_.at(id); }
  const Border& border(IslandId id, IslandId other) const;
  // How many more crossings it takes to call two solid islands separate groups.
  std::size_t missing_crossings(IslandId id, IslandId other, std::size_t leaf) const;

 private:
  struct Split {
    std::vector<IslandId> solid;
    bool any_apart = false;
  };

  void survey(const std::vector<NodeRecord>& records, const std::vector<Node>& nodes, Split& split);

  std::vector<IslandId> ids_;  // by node
  std::map<IslandId, Island> islands_;
  std::map<std::size_t, Split> splits_;  // by leaf
  bool has_bad_paths_ = false;
  std::size_t failures_beyond_paths_ = 0;
};

}  // namespace fabricgate::workflow::search
