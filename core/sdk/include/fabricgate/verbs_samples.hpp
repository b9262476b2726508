// Samples for RoCE and InfiniBand. NCCL drives both through verbs, so only the link layer tells them apart.
#pragma once

#include "fabricgate/sample_log.hpp"
#include "fabricgate/samples.hpp"

namespace fabricgate::rdma {

struct LinkLayer {
  std::string in_sysfs;
  std::string in_log;
};

inline Samples verbs_samples(const LinkLayer& own, const LinkLayer& other) {
  const std::vector<std::string> devices{"mlx5_0", "mlx5_1"};
  const auto node_with = [&](const LinkLayer& layer) {
    NodeFacts node{.host = "gpu01"};
    for (const std::string& device : devices)
      node.ports.push_back({.device = device, .link_layer = layer.in_sysfs, .state = "ACTIVE", .rate_gbps = 400});
    return node;
  };
  const auto log_over = [](const LinkLayer& layer) {
    return sample_nccl_log({{"NET/IB : Using [0]mlx5_0:1/" + layer.in_log + " [RO]; OOB eth0:192.0.2.1<0>"}, "IB"});
  };
  return {.nodes = {{"two " + own.in_sysfs + " ports", node_with(own), true, devices},
                    {"two " + other.in_sysfs + " ports", node_with(other), false}},
          .logs = {{"over " + own.in_log + " ports", log_over(own), Proof::proven, "pass"},
                   {"over " + other.in_log + " ports", log_over(other), Proof::disproven, "fail"},
                   {"with no list of ports", sample_nccl_log({.network = "IB"}), Proof::unproven, "inconclusive"}}};
}

}  // namespace fabricgate::rdma
