// Makes a baseline from runs, and compares a run with a baseline.
#pragma once

#include "model/baseline.hpp"

namespace fabricgate::judge {

RunShape shape_of(const CheckResult& check);

// Throws Error "baseline.refused" if a run failed or its transport is unproven, or if two runs of the same check differ
// in shape (engine, collective, fabric, ranks, hosts, staging or --cross-rail) or too much in speed. A run that is
// given again counts once, and adds a warning to `findings`.
Baseline capture_baseline(const std::vector<Judgement>& runs, std::vector<Finding>& findings);

// One entry of a baseline, from one run or more of the same check, however much their speeds differ. Throws Error
// "baseline.refused" if they differ in shape.
BaselineCheck summarize_runs(const std::vector<const CheckResult*>& runs);

// Whether `accept` wrote the baseline. It then has figures for several numbers of hosts, and serves those between them.
inline bool is_of_cluster(const Baseline& baseline) {
  return !baseline.nodes.empty();
}

// The entry of that shape. Failing that, in a cluster's baseline: the slowest of the next smaller job and all the
// larger ones, with the same ranks on each host. Null if none fits, as for a job that is larger than the cluster.
const BaselineCheck* nearest_check(const Baseline& baseline, const std::string& name, const RunShape& shape);

// The size to ask for in order to repeat the entry's largest one, which may have been rounded down for its ranks.
std::uint64_t size_to_run(const BaselineCheck& entry);

// The entry of a baseline that a run is compared with.
struct BaselineMatch {
  BaselineCheck entry;  // its sizes and times are converted to the run's number of ranks
  bool of_cluster = false;
  std::vector<Finding> notes;  // say which entry it is, if the baseline has a choice
};
// Throws Error "baseline.mismatch" if nearest_check finds no entry.
BaselineMatch match_baseline(const Baseline& baseline, const std::string& name, const RunShape& shape);

// Adds an error if any size is slower than the baseline's spread allows, and a note that lists changes in the set-up.
// Rules out a pass if the run lacks the baseline's largest size, or goes beyond that of a captured baseline.
void compare_with_baseline(const BaselineMatch& match, Judgement& judgement);

// Notes what changed on each node, and which nodes are missing or new. A value that could not be read, then or now, is
// not a change. Empty if the baseline or `now` lists no nodes.
std::vector<Finding> compare_nodes(const Baseline& baseline, const std::vector<NodeInventory>& now);

}  // namespace fabricgate::judge
