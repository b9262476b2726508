#include "workflow/preflight/drain.hpp"

#include "base/error.hpp"
#include "base/install.hpp"
#include "cluster/launchers/slurm_drain.hpp"

namespace fabricgate::workflow {

Finding drain_this_node(const std::string& reason) {
  std::string node = environment_value("SLURMD_NODENAME");
  if (node.empty()) node = host_name().substr(0, host_name().find('.'));
  Finding finding{.id = "drain.failed"_id, .severity = Severity::warning, .node = node};
  try {
    // The job waits for a prolog, so do not wait long for a controller that is slow.
    constexpr double call_seconds = 2;
    Loop loop;
    cluster::SlurmScheduler slurm(loop, node, call_seconds);
    const auto outages = slurm.read_outages();
    if (outages.contains(node)) {
      return {.id = "drain.skipped"_id,
              .severity = Severity::info,
              .node = node,
              .message = node + " is already out of service, so its reason stays: " + outages.at(node).reason};
    }
    const cluster::TextByNode errors = slurm.drain({{node, std::string(cluster::own_reason_prefix) + reason}});
    if (errors.empty())
      return {.id = "drain.drained"_id, .severity = Severity::info, .node = node, .message = "drained " + node};
    finding.message = "cannot drain " + node + ": " + errors.begin()->second;
  } catch (const Error& error) {
    finding.message = "cannot drain " + node + ": " + error.what();
  }
  return finding;
}

}  // namespace fabricgate::workflow
