#include "samples.hpp"

#include "fabricgate/sample_log.hpp"

namespace fabricgate {
namespace {

NodeFacts node_in(const std::string& cluster) {
  return {.host = "gpu01",
          .gpus = {"0008:01:00.0"},
          .files = {{"/dev/nvidia-caps-imex-channels/channel0", {.writable = true}}},
          .commands = {{"nvidia-smi-q",
                        "GPU 00000008:01:00.0\n    Fabric\n        State : Completed\n        Status : Success\n"
                        "        CliqueId : 7\n        ClusterUUID : " +
                            cluster + "\n"}}};
}

std::string log_under(const std::string& algorithm) {
  return sample_nccl_log({.network = "IB", .one_domain = true, .algorithm = algorithm});
}

}  // namespace

Samples nvls_samples() {
  return {.nodes = {{"in a cluster", node_in("12ab34cd-0000-4000-8000-000000000001")},
                    {"in no cluster", node_in("00000000-0000-0000-0000-000000000000"), false}},
          .logs = {{"NVLS in one clique", log_under("NVLS"), Proof::proven, "pass"},
                   {"a ring in one clique", log_under("RING"), Proof::disproven, "fail"}}};
}

}  // namespace fabricgate
