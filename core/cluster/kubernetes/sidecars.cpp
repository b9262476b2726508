#include "cluster/kubernetes/sidecars.hpp"

#include "base/finding_id.hpp"
#include "base/host_list.hpp"
#include "base/secrets.hpp"
#include "fabricgate/text.hpp"

namespace fabricgate::cluster::kubernetes {

std::string last_lines(const Kubectl& kubectl, const std::string& pod, const SidecarState& sidecar) {
  constexpr std::size_t longest_line = 300;
  Call call{.arguments = {"logs", pod, "--container=" + sidecar.name, "--tail=5"}, .seconds = 10};
  // The log that explains an exit is that of the container before the one which is running now.
  if (sidecar.restarts > 0 && sidecar.running) call.arguments.emplace_back("--previous");
  const Outcome outcome = kubectl.run(call);
  if (!outcome.succeeded()) return "; its log cannot be read: " + error_text(outcome);
  std::vector<std::string> lines = split(outcome.output, "\r\n");
  for (std::string& line : lines) line = names_a_secret(line) ? "..." : line.substr(0, longest_line);
  return lines.empty() ? "; its log is empty" : "; its last lines: " + join(lines, " | ");
}

std::vector<Finding> report_restarts(const Kubectl& kubectl, const std::vector<Pod>& pods) {
  std::map<std::string, std::vector<const Pod*>> pods_by_sidecar;
  for (const Pod& pod : pods) {
    for (const SidecarState& sidecar : pod.sidecars) {
      if (sidecar.restarts > 0) pods_by_sidecar[sidecar.name].push_back(&pod);
    }
  }
  std::vector<Finding> findings;
  for (const auto& [name, affected] : pods_by_sidecar) {
    std::vector<std::string> nodes(affected.size());
    std::ranges::transform(affected, nodes.begin(), &Pod::node);
    const Pod& first = *affected.front();
    const SidecarState& state = *std::ranges::find(first.sidecars, name, &SidecarState::name);
    findings.push_back(
        {.id = "kubernetes.sidecar"_id,
         .severity = Severity::warning,
         .message = "the sidecar " + name + " exited and was restarted on " + fold_hosts(nodes, 64) +
                    last_lines(kubectl, first.name, {.name = name, .running = true, .restarts = state.restarts})});
  }
  return findings;
}

}  // namespace fabricgate::cluster::kubernetes
