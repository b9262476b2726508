#pragma once

#include "cluster/fleet/fleet.hpp"
#include "plan/request.hpp"

namespace fabricgate::cluster {

// The nodes that a launcher would use, as far as it can tell without starting anything.
struct Roster {
  std::vector<std::string> nodes;  // as the fleet will name them; empty if the scheduler has yet to choose
  std::map<std::string, std::map<std::string, std::string>> labels;  // by node, where nodes have them
};

// Gives the core a channel to an agent on each node. It throws Error for what the user must set right, such as a
// missing program or permission, and returns findings for what is wrong with the nodes.
class Launcher {
 public:
  virtual ~Launcher() = default;

  // The parts of the request that need agents of their own, as where each check needs other pods.
  virtual std::vector<plan::Request> divide(const plan::Request& request) { return {request}; }

  // It throws Error "input.nodes" for a node that the cluster does not know.
  virtual Roster roster(const plan::Request&) { return {}; }
  // The scheduler's own view of the switches, as a topology.conf would put it. Empty if it has none.
  virtual std::string switch_listing() { return {}; }

  // From now on, `start` leaves out the nodes on which no agent comes up, and goes on with the others. Each is in the
  // fleet as lost, with the reason, and is no error.
  virtual void tolerate_absence() {}

  // Adds the nodes to the fleet. After an error finding, or once the fleet is interrupted, nothing is measured.
  virtual std::vector<Finding> start(const plan::Request& part, Fleet& fleet, Clock::time_point deadline) = 0;

  // By node, where the cluster labels its nodes with them. Asked after `start`.
  virtual std::map<std::string, std::string> instance_types() const { return {}; }

  // Asked when nodes are lost: whether someone ended the whole job, which is then no node's fault.
  virtual bool was_cancelled() { return false; }

  // Removes all that `start` made, even if that threw, and says what it could not. The fleet has gone by then.
  virtual std::vector<Finding> finish() { return {}; }

  // Whether the nodes are all this machine, and whether they are played.
  virtual bool is_local() const { return false; }
  virtual bool is_staged() const { return false; }
};

}  // namespace fabricgate::cluster
