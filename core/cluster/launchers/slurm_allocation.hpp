#pragma once

#include "cluster/launchers/slurm.hpp"

namespace fabricgate::cluster {

// The nodes that a run would use: those that the user named, or else those of the current job. Throws Error
// "input.nodes" for a node that Slurm does not know.
std::vector<std::string> expected_slurm_nodes(Loop& loop, const SlurmOptions& options);

// Returns the nodes of `expected_slurm_nodes` that Slurm cannot use, such as down nodes, with their state and reason.
std::map<std::string, std::string> find_unavailable_nodes(Loop& loop, const SlurmOptions& options);

// The output of `scontrol show topology`. Empty if Slurm has no topology.
std::string show_slurm_topology(Loop& loop);

// Empty if Slurm does not answer.
std::string slurm_cluster_name(Loop& loop);

// The Slurm job that fabricgate runs in or, if there is none, a new job made with salloc. A new job lasts only while a
// pipe from this process stays open, so it ends even if fabricgate is killed.
class SlurmAllocation {
 public:
  // Throws Error "slurm.no-allocation". If the fleet is interrupted during the wait, `nodes` stays empty.
  void acquire(Loop& loop, const SlurmOptions& options, const Fleet& fleet, Clock::time_point deadline,
               const std::function<void(const std::string&)>& progress);
  std::vector<Finding> release(Loop& loop);
  // True if a user, a time limit or preemption ended the job. False if a node failure ended it.
  bool was_cancelled(Loop& loop) const;

  const std::string& job() const { return job_; }
  const std::vector<std::string>& nodes() const { return nodes_; }

 private:
  std::string name_;
  std::string job_;
  std::vector<std::string> nodes_;
  std::vector<std::string> errors_;
  std::optional<Child> salloc_;
};

}  // namespace fabricgate::cluster
