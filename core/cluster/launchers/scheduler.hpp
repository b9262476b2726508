// Takes a cluster's nodes out of service and puts them back: Slurm's drain, or Kubernetes' cordon.
#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace fabricgate::cluster {

// How every reason that we give begins. It tells our drains from everybody else's.
inline constexpr std::string_view own_reason_prefix = "fabricgate: ";

// A node that is drained, down for a stated reason, or cordoned.
struct Outage {
  std::string state;   // in the scheduler's words, as in "drained"
  std::string reason;  // empty if it has none
  bool ours = false;
  bool blocks_agents = false;  // no agent can start there unless the node is put back in service
  bool responds = true;
};

using TextByNode = std::map<std::string, std::string>;

class Scheduler {
 public:
  virtual ~Scheduler() = default;

  // The name of its launcher.
  virtual std::string name() const = 0;

  // Throws Error "drain.not-permitted" if it can tell that the user may not drain nodes. Changes nothing.
  virtual void require_permission() = 0;

  // The nodes that are out of service now. Throws Error if the scheduler does not answer.
  virtual std::map<std::string, Outage> read_outages() = 0;

  // Each of these two returns the scheduler's error for every node that it could not change.
  virtual TextByNode drain(const TextByNode& reasons) = 0;
  virtual TextByNode resume(const std::vector<std::string>& nodes) = 0;

  // Makes Launcher::start use these nodes of ours, and go on without other nodes that are out of service. It resumes
  // those that block agents for as short a time as it can. All are out of service again after Launcher::finish.
  virtual void admit_for_retest(const std::map<std::string, Outage>& nodes) = 0;
};

}  // namespace fabricgate::cluster
