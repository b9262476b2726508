#pragma once

#include "cluster/fleet/coordinator.hpp"
#include "judge/examiner.hpp"
#include "judge/logs/log_reader.hpp"
#include "workflow/gate/archive.hpp"

namespace fabricgate::workflow {

// Reads and archives one job's logs as they come, and hands them to the judge at its end.
class Witness {
 public:
  // `folder` is the job's own in the archive, which the caller seals.
  Witness(const Job& job, const cluster::Fleet& fleet, judge::Claim claim, const judge::Examiner& examiner,
          Archive& archive, std::string folder);

  cluster::JobListener listener();
  Judgement testify(const cluster::JobRecord& record, const BaselineCheck* baseline,
                    const std::map<std::string, std::string>& hardware);

 private:
  std::string log_of(int rank) const;

  const Job& job_;
  judge::Claim claim_;
  const judge::Examiner& examiner_;
  Archive& archive_;
  std::string folder_;
  judge::LogReader reader_;
};

// Whether a rank or its node went away, as they also do when someone cancels the whole job.
bool lost_a_rank(const cluster::JobRecord& record);

}  // namespace fabricgate::workflow
