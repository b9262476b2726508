#pragma once

#include "cluster/fleet/coordinator.hpp"
#include "model/result.hpp"

namespace fabricgate::workflow {

// Receives one job's output while it runs, and returns the job's judgement at the end.
class Collector {
 public:
  virtual ~Collector() = default;

  virtual cluster::JobListener listener() = 0;
  // `record` is null if the job could not be started.
  virtual Judgement finish(const cluster::JobRecord* record) = 0;
};

}  // namespace fabricgate::workflow
