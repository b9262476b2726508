#include "plan/reference_facts.hpp"

#include "fabricgate/rdma/models.hpp"

namespace fabricgate::plan {

void add_reference_facts(const References& references, NodeFacts& node) {
  const auto look_up = [&](auto& device) {
    const rdma::Model model = rdma::model_of(device);
    const NicModel* listed = references.find_nic(model.vendor, model.device);
    device.nic_model = listed != nullptr ? std::optional(*listed) : std::nullopt;
  };
  std::ranges::for_each(node.pci, look_up);
  std::ranges::for_each(node.ports, look_up);
  if (!node.verbs) return;
  for (RdmaPort& port : node.ports) {
    const auto reported = node.verbs->port_gbps.find(port.device + ":" + std::to_string(port.port));
    if (reported == node.verbs->port_gbps.end()) continue;
    port.rate_gbps = reported->second;
    port.rate_covers_planes = true;
  }
}

}  // namespace fabricgate::plan
