// The readiness checks that RoCE and InfiniBand share.
#pragma once

#include "fabricgate/gpu_direct.hpp"
#include "fabricgate/text.hpp"

namespace fabricgate::rdma {

// NCCL's reading of NCCL_IB_HCA: an optional ^, then an optional =, then NAME[:PORT] entries. Names are prefixes
// unless there is an =, are case-sensitive and keep their spaces. An empty list matches every port.
inline bool hca_list_selects(std::string_view list, const RdmaPort& port) {
  constexpr int most_entries = 32;
  const bool excludes = list.starts_with('^');
  if (excludes) list.remove_prefix(1);
  const bool exact = list.starts_with('=');
  if (exact) list.remove_prefix(1);
  int entries = 0;
  while (!list.empty() && entries < most_entries) {
    const std::string_view entry = list.substr(0, list.find(','));
    list.remove_prefix(std::min(entry.size() + 1, list.size()));
    const std::string_view name = entry.substr(0, entry.find(':'));
    if (name.empty()) continue;
    ++entries;
    const std::string_view fields = entry.substr(std::min(name.size() + 1, entry.size()));
    const std::string_view number = trim(fields.substr(0, fields.find(':')));
    const bool named = exact ? port.device == name : port.device.starts_with(name);
    if (named && (number.empty() || to_number<int>(number) == port.port)) return !excludes;
  }
  return (entries == 0) != excludes;
}

inline void check_hca_list(const ExamineRequest& request, Examination& examination) {
  const auto setting = request.env.find("NCCL_IB_HCA");
  if (setting == request.env.end()) return;
  std::vector<std::string> compute;
  std::vector<std::string> missed;
  std::vector<std::string> others;
  for (const RdmaPort& port : request.node.ports) {
    const bool selected = hca_list_selects(setting->second, port);
    const auto is_it = [&](const Nic& nic) { return nic.name == port.device && nic.port == port.port; };
    if (std::ranges::any_of(request.detection.nics, is_it)) {
      compute.push_back(port.device + ":" + std::to_string(port.port));
      if (!selected) missed.push_back(port.device);
    } else if (selected && port.state == "ACTIVE" && port.link_layer != "Unknown") {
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
    // With no GPU in the job, NCCL does not run.
    add("env.hca-none", request.node.gpus.empty() ? Severity::warning : Severity::error, "",
        others.empty() ? "matches no active port, so NCCL cannot use RDMA"
                       : "matches no compute NIC, only " + join(others));
    return;
  }
  if (!missed.empty()) add("env.hca-partial", Severity::info, missed.front(), "leaves out " + join(missed));
  if (!others.empty()) {
    add("env.hca-extra", Severity::warning, others.front(), "also matches what is no compute NIC: " + join(others));
  }
}

// Detection holds nothing against a port that its facts do not show, so what they lack must be said here.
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
      if (nic.link_layer == "RoCE" && !port.gids) lacks("GIDs", "a port's table cannot be read");
    }
  }
}

inline Examination examine_verbs(const ExamineRequest& request) {
  Examination examination = examine_gpu_direct(request.node, request.node.peer_memory,
                                               "no peer-memory module is loaded", "Run `modprobe nvidia-peermem`.");
  check_hca_list(request, examination);
  note_unread_ports(request, examination);
  return examination;
}

}  // namespace fabricgate::rdma
