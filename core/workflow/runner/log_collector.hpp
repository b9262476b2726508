#pragma once

#include "judge/judge.hpp"
#include "judge/logs/log_reader.hpp"
#include "workflow/runner/archive.hpp"
#include "workflow/runner/collector.hpp"
#include "workflow/runner/trial_run.hpp"

namespace fabricgate::workflow {

// The collector for the host and nccl engines. It parses and archives each rank's log as it arrives.
class LogCollector : public Collector {
 public:
  // `job` is the trial's job, with its nodes renumbered as indices into the fleet. The caller must call
  // Archive::seal().
  LogCollector(TrialRun& trial, const Job& job, std::optional<judge::BaselineMatch> baseline,
               const cluster::Fleet& fleet, const judge::Judge& judge, Archive& archive);

  cluster::JobListener listener() override;
  Judgement finish(const cluster::JobRecord* record) override;

 private:
  std::string log_of(int rank) const;

  TrialRun& trial_;
  const Job& job_;
  std::optional<judge::BaselineMatch> baseline_;
  judge::Criteria criteria_;
  const judge::Judge& judge_;
  Archive& archive_;
  judge::LogReader reader_;
};

}  // namespace fabricgate::workflow
