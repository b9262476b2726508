// Drains and resumes Slurm's nodes, and gets those that we drained into a retest's job.
#pragma once

#include "cluster/launchers/slurm.hpp"
#include "cluster/launchers/slurm_command.hpp"

namespace fabricgate::cluster {

// Slurm allocates no drained node, but lets a job keep a node that is drained under it. So a retest *borrows* our
// nodes: it reserves them, resumes them, and drains them again as soon as its job has them.
class SlurmScheduler : public Scheduler {
 public:
  // With `only_node`, read_outages asks about that node alone. `call_seconds` limits it and `drain`.
  explicit SlurmScheduler(Loop& loop, std::string only_node = {}, double call_seconds = slurm_call_seconds)
      : loop_(loop), only_node_(std::move(only_node)), call_seconds_(call_seconds) {}

  std::string name() const override { return "slurm"; }
  void require_permission() override;
  std::map<std::string, Outage> read_outages() override;
  TextByNode drain(const TextByNode& reasons) override;
  TextByNode resume(const std::vector<std::string>& nodes) override;
  void admit_for_retest(const std::map<std::string, Outage>& nodes) override;

  bool will_borrow(const std::string& node) const { return admitted_.contains(node); }
  // Resumes the admitted nodes that `job` needs, and adds their reservation to it. Throws Error "drain.failed".
  void borrow(SlurmOptions& job, Clock::time_point deadline);
  // Drains the borrowed nodes again. Another call retries those that failed.
  void give_back();
  // Call this once the job has ended. Deletes the reservation, and reports what could not be undone.
  std::vector<Finding> finish();

 private:
  void reserve(SlurmOptions& job, Clock::time_point deadline);
  void delete_unused_reservations();

  Loop& loop_;
  std::string only_node_;
  double call_seconds_;
  TextByNode admitted_;  // each node's reason
  TextByNode borrowed_;
  std::optional<Child> guard_;  // drains `borrowed_` again if this process is killed
  std::string reservation_;
  std::vector<Finding> findings_;
};

}  // namespace fabricgate::cluster
