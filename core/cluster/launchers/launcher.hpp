#pragma once

#include "cluster/fleet/fleet.hpp"
#include "cluster/launchers/scheduler.hpp"
#include "model/result.hpp"
#include "plan/request.hpp"

namespace fabricgate::cluster {

// The nodes that a launcher would use, as far as it can tell without starting anything.
struct Roster {
  std::vector<std::string> nodes;  // the names that the fleet will use; empty if the scheduler has not chosen yet
  std::map<std::string, std::map<std::string, std::string>> labels;  // each node's labels, if the cluster has any
  std::string cluster;  // the scheduler's name for the cluster; empty if it has none
};

// Starts an agent on each node and connects it to the fleet. A set-up problem that the user must fix, such as a missing
// program or permission, is thrown as Error. A problem with the nodes is returned as a finding.
class Launcher {
 public:
  virtual ~Launcher() = default;

  // Splits the request into parts that each need their own agents. On Kubernetes, each check needs different pods.
  // `start` and `finish` are called once for each part.
  virtual std::vector<plan::Request> divide(const plan::Request& request) { return {request}; }

  // Lists the nodes without starting anything. Throws Error "input.nodes" for a node that the cluster does not know.
  virtual Roster roster(const plan::Request&) { return {}; }
  // The scheduler's switch topology, in the format of Slurm's topology.conf. Empty if the scheduler has none.
  virtual std::string switch_listing() { return {}; }

  // What drains and resumes the nodes; it lives as long as the launcher. Null if the launcher has no scheduler.
  virtual Scheduler* scheduler(const plan::Request&) { return nullptr; }

  // Makes `start` continue without the nodes whose agent does not start. Each such node is added to the fleet as lost,
  // with the reason, and gets no error finding.
  virtual void tolerate_absence() {}

  // After `tolerate_absence`: also goes on without the nodes that are only much slower to start than the others.
  virtual void drop_stragglers() {}

  // Makes `start` continue when some nodes lack devices or cannot be used. `finish` returns the errors about them.
  virtual void tolerate_shortfalls() {}

  // Starts the agents and adds their nodes to the fleet. Nothing is measured if this returns an error finding or the
  // fleet is interrupted.
  virtual std::vector<Finding> start(const plan::Request& part, Fleet& fleet, Clock::time_point deadline) = 0;

  // Each node's instance type, if the cluster labels its nodes with one. Called after `start`.
  virtual std::map<std::string, std::string> instance_types() const { return {}; }

  // The nodes that `start` should have used, but could not.
  virtual std::vector<LeftOut> left_out() const { return {}; }

  // Compares the nodes' facts with the devices that the launcher obtained for them. Throws Error if none arrived.
  virtual void confirm_devices(const plan::Request&, const std::vector<NodeFacts>&) {}

  // Called when nodes are lost. True if someone cancelled the whole job, in which case no node is blamed.
  virtual bool was_cancelled() { return false; }

  // Removes everything that `start` created, except what `release` does, even if `start` threw. Reports what it could
  // not remove. The fleet is destroyed before this is called.
  virtual std::vector<Finding> finish() { return {}; }

  // Called after the last `finish`. Marks the errors that the launcher's own set-up explains, so that they count
  // against no node.
  virtual void review(Result&) const {}

  // Called last, and perhaps twice. Lets the scheduler give the nodes to other jobs.
  virtual std::vector<Finding> release() { return {}; }

  // True if every agent runs on this machine.
  virtual bool is_local() const { return false; }
  // True if this machine simulates the nodes (--stage).
  virtual bool is_staged() const { return false; }
};

}  // namespace fabricgate::cluster
