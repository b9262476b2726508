#include "workflow/localize/nodes/islands.hpp"

#include <cmath>
#include <numeric>

namespace fabricgate::workflow::search {
namespace {

// Real fleets have good nodes with three bad paths each.
constexpr double least_failures_beyond_paths = 4;
constexpr double most_failures_beyond_paths = 8;
constexpr double accepted_risk = 1e-4;  // that bad paths alone give some node of the fleet that many failures
constexpr std::size_t least_crossings = 2;
constexpr std::size_t least_disagreements = 4;

// How one node did with each of its partners. It is reused from node to node, so that a look-up takes constant time.
class Partners {
 public:
  explicit Partners(std::size_t nodes) : marks_(nodes) {}

  void load(const NodeRecord& record) {
    for (const PairRun& run : runs_) marks_[run.partner] = {};
    runs_ = record.runs;
    for (const PairRun& run : runs_) {
      Mark& mark = marks_[run.partner];
      mark.passed = mark.passed || run.outcome == Outcome::passed;
      mark.failed = mark.failed || run.failed();
      if (run.severe && mark.first_severe == nullptr) mark.first_severe = &run;
    }
  }
  bool only_passed(Node partner) const { return marks_[partner].passed && !marks_[partner].failed; }
  bool only_failed(Node partner) const { return marks_[partner].failed && !marks_[partner].passed; }
  // True for one run of each pair that failed severely and never passed.
  bool is_bad_pair(const PairRun& run) const {
    return marks_[run.partner].first_severe == &run && only_failed(run.partner);
  }

 private:
  struct Mark {
    bool passed = false;
    bool failed = false;
    const PairRun* first_severe = nullptr;
  };

  std::vector<Mark> marks_;
  std::span<const PairRun> runs_;
};

// Whether two nodes mostly differ on the partners that they share: one passes where the other fails. A pass of two such
// nodes is a fluke, and must not join two groups.
bool disagree(const Partners& of_one, const NodeRecord& other) {
  std::size_t agreements = 0;
  std::size_t disagreements = 0;
  for (const PairRun& run : other.runs) {
    const bool passed = run.outcome == Outcome::passed;
    if (passed && of_one.only_passed(run.partner)) ++agreements;
    if (passed ? of_one.only_failed(run.partner) : run.failed() && of_one.only_passed(run.partner)) ++disagreements;
  }
  return disagreements >= least_disagreements && disagreements > 2 * agreements;
}

std::vector<IslandId> connect_passing_pairs(const std::vector<NodeRecord>& records) {
  std::vector<IslandId> ids(records.size());
  std::iota(ids.begin(), ids.end(), Node{0});
  const auto root = [&](Node node) {
    while (ids[node] != node) node = ids[node] = ids[ids[node]];
    return node;
  };
  Partners partners(records.size());
  for (Node node = 0; node < records.size(); ++node) {
    partners.load(records[node]);
    for (const PairRun& run : records[node].runs) {
      if (run.partner < node || !partners.only_passed(run.partner)) continue;
      const IslandId one = root(node);
      const IslandId other = root(run.partner);
      if (one != other && !disagree(partners, records[run.partner])) ids[std::max(one, other)] = std::min(one, other);
    }
  }
  for (Node node = 0; node < records.size(); ++node) ids[node] = root(node);
  return ids;
}

bool both_pass_elsewhere(const std::vector<NodeRecord>& records, Node node, const PairRun& run) {
  return records[node].has_passed_well() && records[run.partner].has_passed_well();
}

// The more of a fleet's paths are bad, the more failures in a row they can explain.
std::size_t failures_to_rule_out(double bad_share, std::size_t nodes) {
  const double wanted =
      bad_share > 0 ? std::ceil(std::log(accepted_risk / static_cast<double>(nodes)) / std::log(bad_share)) : 0;
  return static_cast<std::size_t>(std::clamp(wanted, least_failures_beyond_paths, most_failures_beyond_paths));
}

}  // namespace

Islands::Islands(const std::vector<NodeRecord>& records, const std::vector<LeafGroup>& leaves)
    : ids_(connect_passing_pairs(records)) {
  double passes = 1;  // not 0, so that the share of bad paths stays below 1
  double bad_paths = 0;
  Partners partners(records.size());
  for (Node node = 0; node < records.size(); ++node) {
    const NodeRecord& record = records[node];
    passes += static_cast<double>(record.passes);
    if (record.failures == 0 || !record.has_passed_well()) continue;
    partners.load(record);
    for (const PairRun& run : record.runs) {
      if (!partners.is_bad_pair(run) || !both_pass_elsewhere(records, node, run)) continue;
      if (ids_[node] == ids_[run.partner]) {
        ++bad_paths;
      } else if (leaves[record.group].whole_domain) {
        splits_.try_emplace(record.group);
      }
    }
  }
  has_bad_paths_ = bad_paths > 0;
  failures_beyond_paths_ = failures_to_rule_out(bad_paths / (bad_paths + passes), records.size());
  for (auto& [leaf, split] : splits_) survey(records, leaves[leaf].nodes, split);
}

void Islands::survey(const std::vector<NodeRecord>& records, const std::vector<Node>& nodes, Split& split) {
  std::map<IslandId, std::size_t> passed_well;
  Partners partners(records.size());
  for (const Node node : nodes) {
    Island& island = islands_[ids_[node]];
    island.nodes.push_back(node);
    if (records[node].has_passed_well() && ++passed_well[ids_[node]] == 2) {
      island.solid = true;
      split.solid.push_back(ids_[node]);
    }
    partners.load(records[node]);
    for (const PairRun& run : records[node].runs) {
      if (ids_[run.partner] == ids_[node]) continue;
      Border& shared = island.borders[ids_[run.partner]];
      ++shared.runs;
      if (run.failed()) ++shared.failures;
      if (!partners.is_bad_pair(run) || !both_pass_elsewhere(records, node, run)) continue;
      ++shared.crossings;
      shared.ends.insert(node);
    }
  }
  std::ranges::sort(split.solid);
  split.any_apart = std::ranges::any_of(split.solid, [&](IslandId id) {
    return std::ranges::any_of(at(id).borders, [&](const auto& entry) { return are_apart(id, entry.first); });
  });
}

const Border& Islands::border(IslandId id, IslandId other) const {
  static const Border untested;
  const auto island = islands_.find(id);
  if (island == islands_.end()) return untested;
  const auto found = island->second.borders.find(other);
  return found == island->second.borders.end() ? untested : found->second;
}

bool Islands::are_apart(Node node, Node other) const {
  return !islands_.empty() && border(ids_[node], ids_[other]).ends.size() >= 2 &&
         border(ids_[other], ids_[node]).ends.size() >= 2;
}

bool Islands::has_untested_group(Node node, std::size_t leaf) const {
  if (!may_be_split(leaf)) return false;
  const Split& split = splits_.at(leaf);
  return split.any_apart && !std::ranges::binary_search(split.solid, ids_[node]) &&
         std::ranges::any_of(split.solid, [&](IslandId id) { return border(ids_[node], id).failures == 0; });
}

// A fleet has far more possible islands than nodes, so an island needs twice the failures that a node does. Its borders
// share them.
std::size_t Islands::missing_crossings(IslandId id, IslandId other, std::size_t leaf) const {
  const std::size_t borders = splits_.at(leaf).solid.size() - 1;
  const std::size_t share = std::max(least_crossings, (2 * failures_beyond_paths_ + borders - 1) / borders);
  const std::size_t wanted = std::min(share, at(id).nodes.size() * at(other).nodes.size());
  const std::size_t crossings = border(id, other).crossings;
  if (crossings < wanted) return wanted - crossings;
  return are_apart(id, other) ? 0 : 1;
}

std::vector<std::vector<Node>> Islands::groups_under(std::size_t leaf) const {
  if (!may_be_split(leaf)) return {};
  const std::vector<IslandId>& solid = splits_.at(leaf).solid;
  std::vector<std::vector<Node>> groups;
  for (const IslandId id : solid) {
    const auto is_open = [&](IslandId other) { return other != id && missing_crossings(id, other, leaf) > 0; };
    if (std::ranges::any_of(solid, is_open)) return {};
    groups.push_back(at(id).nodes);
  }
  return groups;
}

}  // namespace fabricgate::workflow::search
