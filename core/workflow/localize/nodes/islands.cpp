#include "workflow/localize/nodes/islands.hpp"

#include <numeric>

namespace fabricgate::workflow::search {

std::vector<Node> islands_of(const std::vector<NodeRecord>& records) {
  std::vector<Node> islands(records.size());
  std::iota(islands.begin(), islands.end(), Node{0});
  const auto root = [&](Node node) {
    while (islands[node] != node) node = islands[node] = islands[islands[node]];
    return node;
  };
  for (Node node = 0; node < records.size(); ++node) {
    for (const PairRun& run : records[node].runs) {
      if (run.outcome != Outcome::passed) continue;
      const Node joined = root(node);
      islands[root(run.partner)] = joined;
    }
  }
  for (Node node = 0; node < records.size(); ++node) islands[node] = root(node);
  return islands;
}

void mark_island_crossings(std::vector<NodeRecord>& records, const std::vector<LeafGroup>& groups) {
  const std::vector<Node> islands = islands_of(records);
  const auto crosses = [&](Node node, const PairRun& run) {
    return run.severe && records[run.partner].has_passed_well() && islands[run.partner] != islands[node];
  };
  const auto crossings = [&](Node node) {
    return records[node].count([&](const PairRun& run) { return crosses(node, run); });
  };
  for (Node node = 0; node < records.size(); ++node) {
    NodeRecord& record = records[node];
    if (!groups[record.group].whole_domain || !record.clear_pass || record.passes < 2 || crossings(node) < 2) continue;
    // The node must have passed since its first failure across islands, or it may have broken during the search. Its
    // passes must be with nodes that also fail across islands, or it may have an intermittent fault.
    const auto first = std::ranges::find_if(record.runs, [&](const PairRun& run) { return crosses(node, run); });
    const auto passed_with_peer = [&](const PairRun& run) {
      return run.outcome == Outcome::passed && crossings(run.partner) > 0;
    };
    if (record.count(passed_with_peer) < 2 || std::none_of(first, record.runs.end(), passed_with_peer)) continue;
    for (PairRun& run : record.runs) {
      if (!crosses(node, run)) continue;
      run.path_fault = true;
      std::ranges::find(records[run.partner].runs, run.reading, &PairRun::reading)->path_fault = true;
    }
  }
}

}  // namespace fabricgate::workflow::search
