#include "judge/diagnosis/blame.hpp"

namespace fabricgate::judge {

bool points_at_its_hosts(const Clue& clue, const Run& run) {
  if (clue.diagnosis().scope != Scope::host || clue.hosts.empty()) return false;
  Progress reached = Progress::unknown;
  for (const auto& [name, host] : run.host_logs) {
    if (clue.hosts.contains(name)) reached = std::max(reached, host.progress);
  }
  std::size_t as_far = 0;
  for (const auto& [name, host] : run.host_logs) {
    if (clue.hosts.contains(name)) continue;
    if (host.progress > reached) return true;
    if (host.progress >= std::min(reached, Progress::chose_network)) ++as_far;
  }
  // Rank 0 makes NCCL's id before any other rank starts, so it alone meets a setting that is wrong everywhere.
  if (reached == Progress::unknown && clue.ranks == std::set{0}) return false;
  // A host that has yet to choose its network may be about to fail in the same way.
  if (reached == Progress::found_interface) return false;
  // The first failure ends a job, so a fault of all hosts may be printed by only some.
  return as_far >= clue.hosts.size();
}

}  // namespace fabricgate::judge
