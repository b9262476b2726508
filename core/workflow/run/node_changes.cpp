#include "workflow/run/node_changes.hpp"

#include "judge/baseline/baseline.hpp"
#include "workflow/doctor/doctor.hpp"

namespace fabricgate::workflow {

std::vector<Finding> find_node_changes(const plan::Request& request, const std::vector<NodeFacts>& nodes) {
  if (!request.baseline || !judge::is_of_cluster(*request.baseline)) return {};
  // A node that did not answer has only its name. It is missing, and has not lost its devices.
  cluster::SurveyOutcome answered;
  std::ranges::copy_if(nodes, std::back_inserter(answered.nodes), [](const NodeFacts& node) {
    return !node.pci.empty() || !node.ports.empty() || !node.interfaces.empty();
  });
  // The baseline's inventory is that of `doctor`, so take this one in the same way.
  Result unused;
  Readiness readiness;
  check_nodes(request, answered, {}, unused, readiness);
  return judge::compare_nodes(*request.baseline, readiness.inventory);
}

}  // namespace fabricgate::workflow
