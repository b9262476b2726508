#pragma once

#include "fleet/fleet.hpp"
#include "pipeline/request.hpp"

namespace fabricgate {

// Gives the core a channel to an agent on each node. It throws Error for what the user must set right, such as a
// missing program or permission, and returns findings for what is wrong with the nodes.
class Launcher {
 public:
  virtual ~Launcher() = default;

  // The parts of the request that need agents of their own, as where each check needs other pods.
  virtual std::vector<Request> divide(const Request& request) { return {request}; }

  // Adds the nodes to the fleet. After an error finding, or once the fleet is interrupted, nothing is measured.
  virtual std::vector<Finding> start(const Request& part, Fleet& fleet, Clock::time_point deadline) = 0;

  // Asked when nodes are lost: whether someone ended the whole job, which is then no node's fault.
  virtual bool was_cancelled() { return false; }

  // Removes all that `start` made, even if that threw, and says what it could not. The fleet has gone by then.
  virtual std::vector<Finding> finish() { return {}; }

  // Whether the nodes are all this machine, and whether they are played.
  virtual bool is_local() const { return false; }
  virtual bool is_staged() const { return false; }
};

}  // namespace fabricgate
