#pragma once

#include "cluster/fleet/coordinator.hpp"
#include "judge/judge.hpp"
#include "judge/logs/log_reader.hpp"
#include "workflow/gate/archive.hpp"

namespace fabricgate::workflow {

// Reads and archives one job's logs as they come, and hands them to the judge at its end.
class LogCollector {
 public:
  // `folder` is the job's own in the archive, which the caller seals.
  LogCollector(const Job& job, const cluster::Fleet& fleet, judge::Criteria criteria, const judge::Judge& judge,
               Archive& archive, std::string folder);

  cluster::JobListener listener();
  Judgement finish(const cluster::JobRecord& record, const BaselineCheck* baseline,
                   const std::map<std::string, std::string>& hardware);

 private:
  std::string log_of(int rank) const;

  const Job& job_;
  judge::Criteria criteria_;
  const judge::Judge& judge_;
  Archive& archive_;
  std::string folder_;
  judge::LogReader reader_;
};

// Whether a rank or its node went away, as they also do when someone cancels the whole job.
bool lost_a_rank(const cluster::JobRecord& record);

}  // namespace fabricgate::workflow
