// `preflight`: checks this node before a job, within a time budget.
#pragma once

#include "judge/judge.hpp"
#include "model/stored/document.hpp"
#include "workflow/runner/session.hpp"
#include "workflow/watch/link_check.hpp"

namespace fabricgate::workflow {

struct PreflightOptions {
  std::optional<std::string> root;  // a captured node, to check in place of this machine
  StateOptions state;
  // The caller stands outside any job, as a prolog does. Then only a fault of the node is an error, and what this
  // process's own limits and libraries lack is ignored.
  bool judges_node = false;
  double boot_seconds = 0;  // for this long after a boot, the node may not be ready yet, and no error is a fault
};

// Loading the judge takes time, and only the all-reduce needs it.
using MakeJudge = std::function<judge::Judge()>;

// The budget is the session's timeout. With Settings::through_nics, it also runs a short all-reduce if the GPUs are
// idle.
Document preflight(const Session& session, const plan::Request& asked, const MakeJudge& make_judge,
                   const PreflightOptions& options);

}  // namespace fabricgate::workflow
