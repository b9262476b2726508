#pragma once

#include "fabricgate/pci_nics.hpp"
#include "fabricgate/sample_log.hpp"
#include "fabricgate/samples.hpp"

namespace fabricgate {

inline Samples tcpxo_samples(PciId nic, PciId aperture) {
  const std::vector<std::string> names{"eth1", "eth2"};
  const NodeFacts plain = sample_pci_node(nic, "gvnic", names);
  NodeFacts mega = plain;
  mega.pci.push_back({.address = "0000:00:0c.0", .vendor = nic.vendor, .device = nic.device, .driver = "gvnic"});
  mega.pci.push_back({.address = "0000:01:00.1", .vendor = aperture.vendor, .device = aperture.device});
  return {.nodes = {{"data NICs and an aperture device", mega, true, names}, {"gVNICs alone", plain, false}},
          .logs = {{"over FasTrak", sample_nccl_log({.network = "FasTrak"}), Proof::proven, "pass"},
                   {"under the shim's name", sample_nccl_log({.network = "uninitialized_shim_v7"}), Proof::unproven},
                   {"over sockets", sample_nccl_log({.network = "Socket", .via = "NET/Socket/0"}), Proof::disproven,
                    "fail"}}};
}

}  // namespace fabricgate
