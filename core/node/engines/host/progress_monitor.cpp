#include "node/engines/host/progress_monitor.hpp"

#include <array>
#include <cstdio>

#include "base/error.hpp"

namespace fabricgate::node::host {

void ProgressMonitor::throw_if_stopped() const {
  if (abandoned_ || control_.stop_requested())
    throw Error("rank.stopped"_id, "the run was stopped before this rank finished");
}

void ProgressMonitor::hang(const std::string& awaited) const {
  std::array<char, 32> seconds{};
  std::snprintf(seconds.data(), seconds.size(), "%g", hang_.count());
  throw Error("rank.hang"_id, "no progress for " + std::string(seconds.data()) + " s while waiting for " + awaited,
              "Look for a stopped rank, or a link or firewall that drops traffic between the nodes.");
}

}  // namespace fabricgate::node::host
