#include "workflow/localize/nodes/islands.hpp"

#include <numeric>

namespace fabricgate::workflow::search {

std::vector<Node> islands_of(const std::vector<Record>& records) {
  std::vector<Node> islands(records.size());
  std::iota(islands.begin(), islands.end(), Node{0});
  const auto root = [&](Node node) {
    while (islands[node] != node) node = islands[node] = islands[islands[node]];
    return node;
  };
  for (Node node = 0; node < records.size(); ++node) {
    for (const Meeting& met : records[node].meetings) {
      if (met.outcome != Outcome::passed) continue;
      const Node joined = root(node);
      islands[root(met.partner)] = joined;
    }
  }
  for (Node node = 0; node < records.size(); ++node) islands[node] = root(node);
  return islands;
}

void mark_island_crossings(std::vector<Record>& records, const std::vector<Group>& groups) {
  const std::vector<Node> islands = islands_of(records);
  const auto crosses = [&](Node node, const Meeting& met) {
    return met.gross && records[met.partner].has_passed_well() && islands[met.partner] != islands[node];
  };
  const auto crossings = [&](Node node) {
    return records[node].count([&](const Meeting& met) { return crosses(node, met); });
  };
  for (Node node = 0; node < records.size(); ++node) {
    Record& record = records[node];
    if (!groups[record.group].whole_domain || !record.clear_pass || record.passes < 2 || crossings(node) < 2) continue;
    // It must have passed since, or it may simply have broken down; and with a node that fails as it does, or it may
    // come and go.
    const auto first = std::ranges::find_if(record.meetings, [&](const Meeting& met) { return crosses(node, met); });
    const auto with_its_like = [&](const Meeting& met) {
      return met.outcome == Outcome::passed && crossings(met.partner) > 0;
    };
    if (record.count(with_its_like) < 2 || std::none_of(first, record.meetings.end(), with_its_like)) continue;
    for (Meeting& met : record.meetings) {
      if (!crosses(node, met)) continue;
      met.on_path = true;
      std::ranges::find(records[met.partner].meetings, met.reading, &Meeting::reading)->on_path = true;
    }
  }
}

}  // namespace fabricgate::workflow::search
