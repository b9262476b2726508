#pragma once

#include "cluster/launchers/slurm.hpp"

namespace fabricgate::cluster {

// The nodes that are named, or those of the job that the core is in. Throws Error "input.nodes" for one that Slurm
// does not know.
std::vector<std::string> foresee_slurm_nodes(Loop& loop, const SlurmOptions& options);

// Those of them that Slurm would start nothing on, each with its state and reason.
std::map<std::string, std::string> find_unavailable_nodes(Loop& loop, const SlurmOptions& options);

// Empty if Slurm has no topology.
std::string show_slurm_topology(Loop& loop);

// The nodes of the job that the core is in, or of one that it makes. One that it makes lasts only as long as a pipe
// from the core is open, so it ends even if the core is killed.
class SlurmAllocation {
 public:
  // Throws Error "slurm.no-allocation". It has no nodes if the fleet is interrupted first.
  void acquire(Loop& loop, const SlurmOptions& options, const Fleet& fleet, Clock::time_point deadline,
               const std::function<void(const std::string&)>& progress);
  std::vector<Finding> release(Loop& loop);
  // By a user, a time limit or preemption, and not by a node's failure.
  bool was_cancelled(Loop& loop) const;

  const std::string& job() const { return job_; }
  const std::vector<std::string>& nodes() const { return nodes_; }

 private:
  std::string name_;
  std::string job_;
  std::vector<std::string> nodes_;
  std::vector<std::string> complaints_;
  std::optional<Child> salloc_;
};

}  // namespace fabricgate::cluster
