#include <fmt/format.h>

#include "base/finding_id.hpp"
#include "fabricgate/node_finding.hpp"
#include "fabricgate/rdma/models.hpp"
#include "judge/readiness/checks.hpp"

namespace fabricgate::judge::doctor {

const RdmaPort* rdma_port_of(const NodeFacts& node, const Nic& nic) {
  const auto found = std::ranges::find_if(
      node.ports, [&](const RdmaPort& port) { return port.device == nic.name && port.port == nic.port; });
  return found == node.ports.end() ? nullptr : &*found;
}

std::optional<double> working_rate(const ComputePort& port) {
  const RdmaPort& rdma = port.rdma;
  const bool untrained =
      rdma.link_layer == "InfiniBand" && rdma.rate_gbps <= 10 && rdma::nominal_gbps(rdma::model_of(rdma)) >= 100;
  return rdma.state != "ACTIVE" || rdma.software || untrained ? std::nullopt : rdma.rate_gbps;
}

std::optional<double> best_rate(const CheckedNode& checked_node, const std::string& model) {
  std::optional<double> best;
  for (const ComputePort& port : checked_node.ports) {
    if (port.model() == model) best = std::max(best, working_rate(port));
  }
  return best;
}

void check_port_rates(const CheckedNode& checked_node, ReadinessReport& report) {
  for (const ComputePort& port : checked_node.ports) {
    if (port.rdma.state != "ACTIVE" || port.rdma.software) continue;
    report.can_make("port rates", port.rdma.rate_gbps.has_value(), "a port reported no rate", checked_node.node.host);
    const auto rate = working_rate(port);
    const auto best = best_rate(checked_node, port.model());
    if (!rate || !best || *rate == *best) continue;
    report.add(node_finding(checked_node.node, port.nic.name, "port.slow"_id,
                            fmt::format("{} runs at {:g} Gb/s, but another port of the same model runs at {:g} Gb/s",
                                        port.nic.name, *rate, *best)));
  }
}

}  // namespace fabricgate::judge::doctor
