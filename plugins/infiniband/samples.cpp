#include "samples.hpp"

#include "fabricgate/sample_log.hpp"

namespace fabricgate {
namespace {

NodeFacts node_with(const std::string& link_layer) {
  NodeFacts node{.host = "gpu01"};
  for (const char* device : {"mlx5_0", "mlx5_1"})
    node.ports.push_back({.device = device, .link_layer = link_layer, .state = "ACTIVE", .rate_gbps = 400});
  return node;
}

std::string log_over(const std::string& link_layer) {
  return sample_nccl_log({{"NET/IB : Using [0]mlx5_0:1/" + link_layer + " [RO]; OOB eth0:192.0.2.1<0>"}, "IB"});
}

}  // namespace

Samples infiniband_samples() {
  return {
      .nodes = {{"two InfiniBand ports", node_with("InfiniBand"), true, std::vector<std::string>{"mlx5_0", "mlx5_1"}},
                {"two Ethernet ports", node_with("Ethernet"), false}},
      .logs = {{"over IB ports", log_over("IB"), Proof::proven, "pass"},
               {"over RoCE ports", log_over("RoCE"), Proof::disproven, "fail"},
               {"with no list of ports", sample_nccl_log({.network = "IB"}), Proof::unproven, "inconclusive"}}};
}

}  // namespace fabricgate
