#pragma once

#include "judge/judge.hpp"
#include "plan/request.hpp"

namespace fabricgate::workflow {

struct Analysis {
  std::vector<Judgement> runs;
  std::vector<Finding> findings;  // about the input as a whole
  bool lacks_evidence = false;

  // It has at least one check, even if the input held no run.
  Result result() const;
};

// Judges the runs in files, folders and standard input. With `prove_observed`, a run for which no fabric was chosen
// must prove the one that it seems to have used.
Analysis analyze(const std::vector<std::string>& paths, const plan::Request& request, const judge::Judge& judge,
                 bool prove_observed = false);

// As `analyze`, but each path is read apart, and may also be a saved result or an --out folder.
Analysis analyze_saved(const std::vector<std::string>& paths, const plan::Request& request, const judge::Judge& judge);

}  // namespace fabricgate::workflow
