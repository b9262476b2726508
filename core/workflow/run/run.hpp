// `run`: for each check in turn, selects the fabric, checks the nodes, and runs the trials.
#pragma once

#include "judge/judge.hpp"
#include "workflow/runner/session.hpp"

namespace fabricgate::workflow {

enum class RunMode { measure, plan_only };

// Runs the checks on agents that are already running, and adds their outcomes to `result`.
void run_checks(const plan::Request& request, const judge::Judge& judge, RunContext& context, Result& result,
                RunMode mode = RunMode::measure);

// Runs the whole `run` command, from starting the agents to removing them.
Result run(const Session& session, const plan::Request& request, const judge::Judge& judge, RunMode mode);

// Whether a result of RunMode::plan_only has a plan for every check, and nothing that would stop the run.
bool is_runnable_plan(const Result& result);

}  // namespace fabricgate::workflow
