#pragma once

#include "judge/judge.hpp"
#include "model/hang.hpp"
#include "plan/request.hpp"

namespace fabricgate::workflow {

// Where a run's ranks were, as far as its log shows.
struct Placement {
  std::map<std::string, int> ranks_by_host;
  bool lists_all_ranks = false;  // the run has a table, and the host of every rank is known
  int ranks_in_group = 0;        // fewer than all the ranks if they ran as separate groups
  std::size_t most_nics = 0;     // that one host used
};

struct Analysis {
  std::vector<Judgement> runs;
  std::vector<Placement> placements;  // of the first `runs`; the rest are other jobs' output, or a plugin's
  std::vector<Finding> findings;      // findings about the input as a whole, not about one run
  std::vector<Judgement> missing;     // the requested checks that have no run
  Verdict at_best = Verdict::pass;    // if it is worse, one of `findings` says why
  std::optional<Hang> hang;

  // The result has at least one check, even if the input held no run.
  Result result() const;
};

// Judges the runs in files, folders and standard input. If the user named no fabric and `prove_observed` is set,
// each run must prove the fabric that its log suggests.
Analysis analyze(const std::vector<std::string>& paths, const plan::Request& request, const judge::Judge& judge,
                 bool prove_observed = false);

}  // namespace fabricgate::workflow
