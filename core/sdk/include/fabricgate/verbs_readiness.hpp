// The readiness checks that RoCE and InfiniBand share.
#pragma once

#include "fabricgate/gpu_direct.hpp"
#include "fabricgate/nccl_lists.hpp"

namespace fabricgate::rdma {

inline bool hca_list_selects(std::string_view list, const RdmaPort& port) {
  return nccl_list_selects(list, port.device, port.port);
}

// The detected compute NIC for this port, or null if the port is not a compute NIC.
inline const Nic* find_nic(const Detection& detection, const RdmaPort& port) {
  const auto found = std::ranges::find_if(
      detection.nics, [&](const Nic& nic) { return nic.name == port.device && nic.port == port.port; });
  return found == detection.nics.end() ? nullptr : &*found;
}

inline void check_port_count(const ExamineRequest& request, Examination& examination) {
  const auto usable = static_cast<std::size_t>(std::ranges::count(request.detection.nics, true, &Nic::usable));
  if (usable <= most_nccl_ports || request.node.gpus.empty()) return;
  examination.findings.push_back(node_finding(request.node, "", "nic.too-many",
                                              "the node has " + counted(usable, "compute port") +
                                                  ", and NCCL uses only the first " + std::to_string(most_nccl_ports)));
}

inline void check_hca_list(const ExamineRequest& request, Examination& examination) {
  const auto setting = request.env.find("NCCL_IB_HCA");
  if (setting == request.env.end()) return;
  std::vector<std::string> compute;
  std::vector<std::string> missed;
  std::vector<std::string> others;
  for (const RdmaPort& port : request.node.ports) {
    const bool selected = hca_list_selects(setting->second, port);
    if (const Nic* nic = find_nic(request.detection, port)) {
      if (!nic->usable) continue;
      compute.push_back(port.device + ":" + std::to_string(port.port));
      if (!selected) missed.push_back(port.port == 1 ? port.device : compute.back());
    } else if (selected && port.state == "ACTIVE" && port.link_layer != "Unknown" &&
               port.device_node != DeviceNode::missing) {
      others.push_back(port.device);
    }
  }
  if (compute.empty()) return;
  const auto add = [&](const char* id, Severity severity, const std::string& device, const std::string& seen) {
    examination.findings.push_back(node_finding(
        request.node, device, id, "NCCL_IB_HCA=" + setting->second + " " + seen,
        "Set NCCL_IB_HCA='=" + join(compute, ",") + "'. Without the leading =, a name is a prefix.", severity));
  };
  if (missed.size() == compute.size()) {
    // This is only a warning on a node with no GPU, because NCCL does not run there.
    add("env.hca-none", request.node.gpus.empty() ? Severity::warning : Severity::error, "",
        others.empty() ? "matches no active port, so NCCL cannot use RDMA"
                       : "matches no compute NIC, only " + join(others));
    return;
  }
  if (!missed.empty()) add("env.hca-partial", Severity::warning, missed.front(), "leaves out " + join(missed));
  if (!others.empty()) {
    add("env.hca-extra", Severity::warning, others.front(),
        "also matches ports that are not compute NICs: " + join(others));
  }
}

// Where NCCL looks for a VM's real PCIe tree if NCCL_TOPO_FILE is not set.
inline constexpr const char* default_topology_file = "/var/run/nvidia-topologyd/virtualTopology.xml";

// Some clouds show a VM a flat PCIe bus, and ship the real tree as a file in the VM image. A container lacks that file.
inline void check_topology_file(const ExamineRequest& request, Examination& examination) {
  const NodeFacts& node = request.node;
  // An Arm CPU reaches its GPUs over C2C, and its NICs are on no GPU's switch by design.
  if (node.virtual_machine != true || node.architecture == "aarch64" || node.gpus.size() < 2) return;
  if (request.detection.gpus_without_nic.size() < node.gpus.size() || request.env.contains("NCCL_TOPO_FILE") ||
      node.files.contains(default_topology_file))
    return;
  examination.findings.push_back(node_finding(
      node, "", "env.topo-file",
      "this virtual machine shows no NIC on any GPU's PCIe switch, and NCCL_TOPO_FILE is not set, so NCCL may not use "
      "GPUDirect",
      "Give the job the cloud's topology file, such as Azure's /opt/microsoft/ndv5-topo.xml, and name it in "
      "NCCL_TOPO_FILE.",
      Severity::warning));
}

// Detection does not treat an unreadable fact as a fault, so list those facts here as not checked.
inline void note_unread_ports(const ExamineRequest& request, Examination& examination) {
  for (const Nic& nic : request.detection.nics) {
    for (const RdmaPort& port : request.node.ports) {
      if (port.device != nic.name || port.port != nic.port) continue;
      const auto lacks = [&](const char* check, const char* reason) {
        if (std::ranges::count(examination.not_checked, check, &LeftOut::name) == 0)
          examination.not_checked.push_back({check, reason});
      };
      if (port.state.empty()) lacks("port state", "a port's state cannot be read");
      if (port.device_node == DeviceNode::not_checked) lacks("device nodes", "the capture does not show them");
      if (nic.link_layer == "RoCE" && !port.gids) lacks("GIDs", "a port's GID table cannot be read");
    }
  }
}

inline Examination examine_verbs(const ExamineRequest& request) {
  Examination examination = examine_gpu_direct(request.node, request.node.peer_memory,
                                               "no peer-memory module is loaded", "Run `modprobe nvidia-peermem`.");
  check_port_count(request, examination);
  check_hca_list(request, examination);
  check_topology_file(request, examination);
  note_unread_ports(request, examination);
  return examination;
}

}  // namespace fabricgate::rdma
