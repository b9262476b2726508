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
  // Rank 0 creates NCCL's unique id before the other ranks start, so it is the only rank to hit a setting that is wrong
  // on every host.
  if (reached == Progress::unknown && clue.ranks == std::set{0}) return false;
  // The other hosts have not chosen their network yet, so they may be about to fail in the same way.
  if (reached == Progress::found_interface) return false;
  // The first failure ends a job, so only some hosts may print a fault that all of them have. Blame these hosts only if
  // at least as many others got equally far without printing it.
  return as_far >= clue.hosts.size();
}

}  // namespace fabricgate::judge
