#include "base/finding_id.hpp"
#include "fabricgate/text.hpp"
#include "model/topology.hpp"

namespace fabricgate::judge {
namespace {

template <class Test>
std::string devices_where(const topo::Topology& topology, Test test) {
  std::vector<std::string> labels;
  for (const auto* devices : {&topology.gpus, &topology.nics}) {
    for (const topo::Device& device : *devices) {
      if (test(device)) labels.push_back(device.label());
    }
  }
  return join(labels);
}

}  // namespace

std::vector<Finding> topology_caveats(const topo::Topology& topology) {
  std::vector<Finding> findings = topology.findings;
  const auto add = [&](const char* id, Severity severity, const std::string& message) {
    findings.push_back({.id = id, .severity = severity, .message = message});
  };
  if (topology.gpus.empty() || topology.nics.empty()) {
    add("topo.no-pairs"_id, Severity::info,
        topology.source + " shows " + counted(topology.gpus.size(), "GPU") + " and " +
            counted(topology.nics.size(), "NIC") + ", so there is no GPU-to-NIC path to show");
    return findings;
  }
  if (topo::is_flat_guest(topology)) {
    add("topo.flat"_id, Severity::warning,
        "this virtual machine's PCIe tree is flat, so it does not show how far a GPU really is from a NIC");
  }
  const std::string unplaced = devices_where(topology, [](const topo::Device& device) { return !device.placed; });
  if (!unplaced.empty() && topology.stated.empty()) {
    add("topo.unplaced"_id, Severity::info, "not checked: the PCIe tree does not show " + unplaced);
  }
  const std::string incapable = devices_where(topology, [](const topo::Device& device) { return !device.gdr_capable; });
  if (!incapable.empty()) {
    add("topo.no-gdr"_id, Severity::info,
        "NCCL found no GPUDirect support on " + incapable + ", so no NCCL_NET_GDR_LEVEL can turn it on");
  }
  if (std::ranges::any_of(topology.nics, &topo::Device::data_direct)) {
    add("topo.data-direct"_id, Severity::info,
        "Data Direct functions are listed as NICs. A NIC reaches its GPU through its Data Direct function, so the "
        "distance to its main function does not matter");
  }
  return findings;
}

}  // namespace fabricgate::judge
