#pragma once

#include "judge/judge.hpp"
#include "plan/request.hpp"

namespace fabricgate::workflow {

struct Analysis {
  std::vector<Judgement> runs;
  std::vector<Finding> findings;  // findings about the input as a whole, not about one run
  bool lacks_evidence = false;

  // The result has at least one check, even if the input held no run.
  Result result() const;
};

// Judges the runs in files, folders and standard input. If the user named no fabric and `prove_observed` is set,
// each run must prove the fabric that its log suggests.
Analysis analyze(const std::vector<std::string>& paths, const plan::Request& request, const judge::Judge& judge,
                 bool prove_observed = false);

// Like `analyze`, but it reads each path separately. A path may also be a saved result or an --out folder.
Analysis analyze_saved(const std::vector<std::string>& paths, const plan::Request& request, const judge::Judge& judge);

}  // namespace fabricgate::workflow
