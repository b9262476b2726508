// Compares the runs of one kind with each other, by the rules of `localize`.
#pragma once

#include "workflow/analyze/run_kinds.hpp"
#include "workflow/localize/nodes/nodes.hpp"

namespace fabricgate::workflow {

struct ComparedKind {
  const RunKind* kind = nullptr;
  search::Testbed testbed;             // the hosts that took part
  search::Readings readings;           // in the order of their rounds
  std::vector<const LoggedRun*> runs;  // one for each reading
  // Only pairs can tell their hosts apart, so any other kind has a level at most, and all its hosts are undecided.
  search::Classes classes;
  double chance_gbs = 0;  // the largest shortfall from the level that noise can explain

  bool classifies_hosts() const { return kind->hosts_in_run() == 2 && kind->host_sets > 1; }
  // Whether the reading is below the level, and that cannot be put down to noise.
  bool is_slow(const search::Reading& reading) const;
};

// The result points into `kind`.
ComparedKind compare_runs(const RunKind& kind);

}  // namespace fabricgate::workflow
