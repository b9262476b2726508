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

Samples roce_samples() {
  return {.nodes = {{"two Ethernet ports", node_with("Ethernet"), true, std::vector<std::string>{"mlx5_0", "mlx5_1"}},
                    {"two InfiniBand ports", node_with("InfiniBand"), false}},
          .logs = {{"over RoCE ports", log_over("RoCE"), Proof::proven, "pass"},
                   {"over IB ports", log_over("IB"), Proof::disproven, "fail"},
                   {"with no list of ports", sample_nccl_log({.network = "IB"}), Proof::unproven, "inconclusive"}}};
}

}  // namespace fabricgate
