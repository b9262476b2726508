#include "samples.hpp"

#include "fabricgate/sample_log.hpp"

namespace fabricgate {
namespace {

NodeFacts node_with(std::uint32_t device) {
  return {.host = "gpu01",
          .pci = {{.address = "0000:4f:00.0", .vendor = 0x1d0f, .device = device, .class_code = 0x020000}}};
}

std::string log_over(const std::string& provider) {
  return sample_nccl_log({{"NET/OFI Selected provider is " + provider + " (found 1 nics)"}, "Libfabric"});
}

}  // namespace

Samples efa_samples() {
  NodeFacts healthy = node_with(0xefa1);
  healthy.pci.front().driver = "efa";
  healthy.ports = {{.device = "rdmap79s0",
                    .pci = "0000:4f:00.0",
                    .vendor_id = 0x1d0f,
                    .device_id = 0xefa1,
                    .driver = "efa",
                    .link_layer = "Unknown",
                    .state = "ACTIVE",
                    .rate_gbps = 100}};
  return {.nodes = {{"one adapter", healthy, true, std::vector<std::string>{"rdmap79s0"}},
                    {"an adapter with no driver", node_with(0xefa1)},
                    {"only the ordinary ENA", node_with(0xec20), false}},
          .logs = {{"over efa", log_over("efa"), Proof::proven, "pass"},
                   {"libfabric fell back to tcp", log_over("tcp"), Proof::disproven, "fail"}}};
}

}  // namespace fabricgate
