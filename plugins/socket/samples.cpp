#include "samples.hpp"

#include "fabricgate/sample_log.hpp"

namespace fabricgate {

Samples socket_samples() {
  const NodeFacts node{.host = "cpu01",
                       .interfaces = {{.name = "lo", .up = true, .loopback = true, .addresses = {"127.0.0.1"}},
                                      {.name = "eth0", .up = true, .default_route = true, .addresses = {"192.0.2.1"}}}};
  return {
      .nodes = {{"one interface", node, true, std::vector<std::string>{"eth0"}}},
      .logs = {{"over sockets", sample_nccl_log({.network = "Socket", .via = "NET/Socket/0"}), Proof::proven, "pass"},
               {"over verbs", sample_nccl_log({.network = "IB"}), Proof::disproven, "fail"}}};
}

}  // namespace fabricgate
