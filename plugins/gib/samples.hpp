#pragma once

#include "fabricgate/verbs_samples.hpp"

namespace fabricgate {

inline Samples gib_samples(const std::string& script) {
  const NodeFacts plain = rdma::verbs_samples({"Ethernet", "RoCE"}, {"InfiniBand", "IB"}).nodes.front().node;
  NodeFacts with_gib = plain;
  with_gib.files[script] = {};
  const auto log_over = [](const std::string& network) {
    return sample_nccl_log({{"NET/" + network + " : Using [0]mlx5_0:1/RoCE [RO]; OOB eth0:192.0.2.1<0>"}, network});
  };
  return {.nodes = {{"RoCE ports and gIB", with_gib, true, std::vector<std::string>{"mlx5_0", "mlx5_1"}},
                    {"RoCE ports alone", plain, false}},
          .logs = {{"over gIB", log_over("gIB"), Proof::proven, "pass"},
                   {"over NCCL's own verbs transport", log_over("IB"), Proof::disproven, "fail"}}};
}

}  // namespace fabricgate
