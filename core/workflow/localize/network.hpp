// Reports what the pairs showed about the network between healthy nodes, for a search and for a fleet's saved logs.
#pragma once

#include "workflow/localize/nodes/nodes.hpp"

namespace fabricgate::workflow {

struct NetworkEvidence {
  const search::Testbed& testbed;
  const search::Readings& readings;
  const search::Classes& classes;
  bool has_topology = false;
  std::function<Conditions(search::Node)> conditions_of;  // for a retest; empty for saved logs
};

// Sets `paths`, `groups` and the counts of pairs in `found`, and adds their findings.
void list_network_faults(const NetworkEvidence& evidence, Localization& found, Judgement& judgement);

// Finds a node in Localization::groups.
class GroupIndex {
 public:
  explicit GroupIndex(const std::vector<std::vector<std::string>>& groups);

  // The node must be in a group.
  std::size_t of(const std::string& node) const { return groups_.at(node); }
  // Whether `nodes` are a pair from two different groups.
  bool spans(const std::vector<std::string>& nodes) const;

 private:
  std::map<std::string, std::size_t> groups_;
};

}  // namespace fabricgate::workflow
