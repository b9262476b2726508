#include "cluster/kubernetes/grants.hpp"

#include "base/error.hpp"
#include "base/host_list.hpp"
#include "fabricgate/text.hpp"
#include "plan/selection.hpp"

namespace fabricgate::cluster::kubernetes {
namespace {

// A container may see the host's RDMA ports in sysfs without having their device nodes.
bool has_fabric_device(const NodeFacts& node, const plan::Request& request, const std::string& fabric_class) {
  const auto given = [](const RdmaPort& port) { return port.device_node != DeviceNode::missing; };
  if (std::ranges::any_of(node.ports, given)) return true;
  const Choice any{.parameters = request.choices.parameters,
                   .requirements = request.choices.requirements,
                   .gpu_vendors = request.choices.gpu_vendors};
  const Selection selection = plan::select_fabric(request.registry, fabric_class, any, {node}, {});
  return std::ranges::any_of(selection.candidates, [&](const Candidate& candidate) {
    const Detection& detection = candidate.on_nodes.front();
    return detection.found && !candidate.plugin->description().fallback &&
           (node.ports.empty() || std::ranges::any_of(detection.nics, &Nic::usable));
  });
}

}  // namespace

std::vector<Finding> find_empty_grants(const std::vector<PlannedPod>& pods, const plan::Request& request,
                                       const std::vector<NodeFacts>& nodes) {
  const Check& check = *request.checks.front();
  std::vector<std::string> names;
  std::size_t answered = 0;
  const config::DeviceRequest* granted = nullptr;
  for (const NodeFacts& node : nodes) {
    const auto pod = std::ranges::find(pods, node.host, &PlannedPod::node);
    if (pod == pods.end() || !pod->fabric_devices) continue;
    ++answered;
    if (has_fabric_device(node, request, check.fabric_class)) continue;
    names.push_back(node.host);
    granted = &*pod->fabric_devices;
  }
  if (granted == nullptr) return {};
  const bool claim = granted->kind == ResourceKind::claim;
  const Finding finding{
      .id = claim ? "kubernetes.dra-driver"_id : "kubernetes.device-plugin"_id,
      .node = only_node(names),
      .message = (claim ? "the claim for " : "the request for ") + granted->name +
                 " was granted, but no such device reached the pod on " + fold_hosts(names, 64),
      .remedy = claim
                    ? "Check the log of the DRA driver that publishes these devices, and that CDI and NRI are enabled "
                      "in the container runtime."
                    : ""};
  if (names.size() == answered) throw Error(finding.id, finding.message, finding.remedy);
  return {finding};
}

}  // namespace fabricgate::cluster::kubernetes
