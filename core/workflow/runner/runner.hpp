// The one place where a trial is planned, run and judged. A trial is one benchmark job on some nodes.
#pragma once

#include "cluster/fleet/counters.hpp"
#include "config/findings/catalogue.hpp"
#include "judge/judge.hpp"
#include "plan/request.hpp"
#include "workflow/runner/context.hpp"
#include "workflow/runner/trial_run.hpp"

namespace fabricgate::workflow {

struct RunOptions {
  Clock::time_point deadline = Clock::time_point::max();  // the context's deadline applies too
  bool keeps_logs = true;
  std::function<void(std::uint64_t bytes)> on_size_measured;
  // A caller that tracks NIC counters from one run to the next sets `watched_agents` to the agents to read, and
  // `counters_before` to their last reading. Otherwise the runner reads the counters that the trials need, before and
  // after the run.
  std::optional<std::vector<std::size_t>> watched_agents;
  cluster::CounterReading counters_before;
};

class Runner {
 public:
  Runner(const plan::Request& request, const judge::Judge& judge, RunContext& context);

  // Plans one trial, or one for each NVLink domain. A plugin's benchmark gets one for each node. `setup` must outlive
  // the trials.
  std::vector<TrialRun> plan(const TrialSetup& setup) const;
  // Fills in the trial's judgement with what the plan shows, and starts nothing.
  void preview(TrialRun& trial) const;
  // Runs the trials side by side, and fills in their judgements. Returns the NIC counters as they stand afterwards.
  cluster::CounterReading run(const std::vector<TrialRun*>& trials, const RunOptions& options);

  const plan::Request& request() const { return request_; }
  // Gives each finding its next step, in the words of the nodes' GPU vendor if it has any.
  void fill_in_remedies(std::vector<Finding>& findings) const;
  RunContext& context() const { return context_; }

 private:
  struct Running;

  // `entry` is the entry of the baseline to repeat, or null.
  std::vector<plan::PlannedJob> plan_jobs(const TrialSetup& setup, const BaselineCheck* entry) const;
  bool is_compared(const TrialRun& trial) const;
  std::optional<judge::BaselineMatch> baseline_for(const TrialRun& trial) const;
  void start_collecting(Running& running, Archive& archive) const;

  const plan::Request& request_;
  const judge::Judge& judge_;
  RunContext& context_;
  config::Remedies remedies_;
};

}  // namespace fabricgate::workflow
