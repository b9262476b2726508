// The hooks that can call `preflight`. Each reads an exit status in its own way.
#pragma once

#include "model/result.hpp"

namespace fabricgate::cli {

struct Hook {
  std::string name;  // as in --as; empty for a person or a script
  double budget_seconds = 0;
  bool judges_node = false;         // see PreflightOptions
  bool knows_only_failure = false;  // it takes any status but 0 for a fault
  bool is_slurm = false;
  bool runs_at_boot = false;  // it is called before the links have had time to come up

  // The verdict whose exit status the hook must get.
  Verdict exit_as(Verdict verdict) const {
    return knows_only_failure && verdict != Verdict::fail ? Verdict::pass : verdict;
  }
};

std::vector<std::string> hook_names();
// An unknown name gives the rules for no hook.
Hook find_hook(const std::string& name);

}  // namespace fabricgate::cli
