#include "readiness.hpp"

#include "fabricgate/node_finding.hpp"
#include "fabricgate/site.hpp"
#include "fabricgate/text.hpp"
#include "xgmi.hpp"

namespace fabricgate::amd {
namespace {

constexpr const char* compute_device = "/dev/kfd";
constexpr const char* boot_options = "/proc/cmdline";
constexpr const char* numa_balancing = "/proc/sys/kernel/numa_balancing";
constexpr const char* peer_symbols = "peer-memory-symbols";
constexpr std::array peer_memory_files{"/sys/kernel/mm/memory_peers/amdkfd/version",
                                       "/sys/kernel/memory_peers/amdkfd/version", "/sys/memory_peers/amdkfd/version"};

std::optional<std::string> text_of(const NodeFacts& node, const char* path) {
  const auto file = node.files.find(path);
  if (file == node.files.end() || trim(file->second.content).empty()) return std::nullopt;
  return std::string(trim(file->second.content));
}

void check_compute_device(const NodeFacts& node, Examination& examination) {
  const auto device = node.files.find(compute_device);
  const auto shows_dev = [](const RdmaPort& port) { return port.device_node != DeviceNode::not_checked; };
  if (device != node.files.end()) {
    if (device->second.writable) return;
    examination.findings.push_back(node_finding(node, "", "amd.kfd", "this user may not write to /dev/kfd",
                                                "Add the job's user to the group that owns it, usually `render`."));
  } else if (!node.files.contains(boot_options) || (node.captured && std::ranges::none_of(node.ports, shows_dev))) {
    // Every node has boot options, so facts without them were gathered without this plugin's probes.
    examination.not_checked.push_back({compute_device, "the capture has no device files"});
  } else {
    examination.findings.push_back(node_finding(node, "", "amd.kfd", "/dev/kfd is missing, so no GPU can be used"));
  }
}

// RCCL looks for the same signs.
void check_peer_memory(const ExamineRequest& request, Examination& examination) {
  const NodeFacts& node = request.node;
  const auto is_rdma = [](const Nic& nic) { return !nic.link_layer.empty(); };
  const auto exists = [&](const char* path) { return node.files.contains(path); };
  if (std::ranges::none_of(request.detection.nics, is_rdma) || std::ranges::any_of(peer_memory_files, exists) ||
      value_of(request.env, "NCCL_DMABUF_ENABLE") == "1")
    return;
  const std::optional<int> symbols = to_number<int>(trim(value_of(node.commands, peer_symbols)));
  if (!symbols) {
    examination.not_checked.push_back({"GPUDirect", "the kernel's symbols could not be searched for peer memory"});
  } else if (*symbols == 0) {
    examination.findings.push_back(
        node_warning(node, "", "gdr.unavailable",
                     "the kernel has no peer memory for amdgpu, and NCCL_DMABUF_ENABLE is not 1, so traffic may be "
                     "copied through host memory"));
  }
}

void check_kernel_settings(const NodeFacts& node, Examination& examination) {
  if (const auto options = text_of(node, boot_options); !options) {
    examination.not_checked.push_back({"iommu=pt", std::string(boot_options) + " could not be read"});
  } else if (node.virtual_machine != true && !has(split(*options, " "), "iommu=pt")) {
    examination.findings.push_back(node_warning(node, "", "amd.iommu", "the kernel was booted without iommu=pt"));
  }
  if (const auto mode = text_of(node, numa_balancing); !mode) {
    examination.not_checked.push_back({"NUMA balancing", std::string(numa_balancing) + " could not be read"});
  } else if (*mode != "0") {
    examination.findings.push_back(node_warning(node, "", "amd.numa-balancing", "automatic NUMA balancing is on"));
  }
}

}  // namespace

Probes probes() {
  // The symbol table is too large to send, and grep fails when it counts nothing.
  Probes all{.files = xgmi_files(),
             .commands = {{peer_symbols, {"sh", "-c", "grep -cw ib_register_peer_memory_client /proc/kallsyms; true"}}},
             .env = {"RCCL_*", "HSA_*"}};
  all.files.insert(all.files.end(), {compute_device, boot_options, numa_balancing});
  all.files.insert(all.files.end(), peer_memory_files.begin(), peer_memory_files.end());
  return all;
}

Examination examine(const ExamineRequest& request) {
  Examination examination;
  if (request.node.gpus.empty()) return examination;
  check_compute_device(request.node, examination);
  check_xgmi(request.node, examination);
  check_peer_memory(request, examination);
  check_kernel_settings(request.node, examination);
  return examination;
}

}  // namespace fabricgate::amd
