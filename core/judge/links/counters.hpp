// Judges a link's counters: by how far they rose, and by their totals.
#pragma once

#include "judge/links/counter_rules.hpp"
#include "judge/links/links.hpp"
#include "model/link_state.hpp"

namespace fabricgate::judge {

// The times of two readings, in Unix seconds.
struct Interval {
  double from = 0;
  double to = 0;
};

// Compares the link's counters with those in `record`, and then brings both `record` and the link's status up to date.
// Only a counter that rose in this interval gives a finding, but earlier rises in a rule's window add to its severity.
std::vector<Finding> compare_counters(const NodeFacts& node, const CounterRules& rules, Interval interval, Link& link,
                                      LinkRecord& record);

// Lists the link's saturated counters in its status, and reports them.
std::optional<Finding> find_saturation(const NodeFacts& node, const CounterRules& rules, Link& link);

struct NodeLinks {
  const NodeFacts* node = nullptr;
  std::vector<Link> links;
};

// Reports each link whose totals stand far above those of the other links of its model, on all the nodes.
std::vector<Finding> find_worn_links(const std::vector<NodeLinks>& nodes, const CounterRules& rules);

}  // namespace fabricgate::judge
