// Runs the stages of an acceptance on agents that are already running.
#pragma once

#include "judge/judge.hpp"
#include "workflow/accept/attempts.hpp"
#include "workflow/runner/context.hpp"

namespace fabricgate::workflow::accept {

struct Options {
  std::optional<Earlier> earlier;
  std::optional<double> soak_seconds;  // that the user asked for, or that a retest needs
  bool needs_cliques = false;          // the recipe or --fabric names a check of NVLink cliques
  double round_seconds = 120;
  std::optional<Layout> layout;
  bool by_domain = false;            // take the layout from the nodes' NVLink cliques
  ShowProgress announce;             // called as each round starts
  std::function<void(Ledger)> save;  // called between rounds, with all that is known
};

// Adds what the stages find to `ledger`. Returns what stopped the run, or null if it is complete.
std::optional<Finding> run_stages(plan::Request request, const judge::Judge& judge, RunContext& context,
                                  const Options& options, Ledger& ledger);

}  // namespace fabricgate::workflow::accept
