// Known log messages of RCCL, and the next steps that name ROCm's tools.
#include "diagnoses.hpp"

namespace fabricgate::amd {
namespace {

constexpr const char* read_kernel_log = "Look for amdgpu errors in this node's kernel log, and see if amd-smi answers.";
constexpr const char* enable_peer_memory =
    "Install the amdgpu-dkms driver and an RDMA stack with peer memory, or set NCCL_DMABUF_ENABLE=1.";

}  // namespace

std::vector<Diagnosis> diagnoses() {
  return {
      {.id = "rccl.host-settings",
       .role = Role::notice,
       .scope = Scope::host,
       .patterns = {"NUMA auto balancing enabled", "Missing \"iommu=pt\"", "Missing \"HSA_FORCE_FINE_GRAIN_PCIE=1\""},
       .symptom = "RCCL warns of a setting on this host",
       .cause = "the setting in this line can make runs slow or unstable",
       .confirmed = true,
       .remedy = "Change it as the line says. `fabricgate doctor` checks the kernel's settings on every node."},
      {.id = "rccl.ipc-handle",
       .scope = Scope::host,
       .patterns = {"hipIpcGetMemHandle failed"},
       .symptom = "a rank could not share its GPU memory with the other ranks on its host (HIP IPC)",
       .cause = "the job and the node's amdgpu driver disagree about the IPC mode",
       .remedy = "Unset HSA_ENABLE_IPC_MODE_LEGACY, or try its other value. Check that the driver is as new as ROCm."},
      {.id = "rccl.scratch-reclaim",
       .patterns = {"HSA_NO_SCRATCH_RECLAIM=1 must be set"},
       .symptom = "RCCL refused to start",
       .cause = "this ROCm needs HSA_NO_SCRATCH_RECLAIM=1 with the node's GPU firmware",
       .confirmed = true,
       .remedy = "Set HSA_NO_SCRATCH_RECLAIM=1."},
      {.id = "rccl.no-peer-memory",
       .role = Role::explanation,
       .scope = Scope::host,
       .patterns = {"Could not find memory_peers"},
       .symptom = "RCCL found no peer-memory support",
       .cause = "the node's amdgpu driver or RDMA stack lacks it",
       .confirmed = true,
       .remedy = enable_peer_memory,
       .explains = {"gdr.*"}}};
}

std::map<std::string, std::string> remedies() {
  const std::string end_others =
      "End the other processes that `amd-smi process` shows on this GPU, or lower the batch size or the largest size.";
  const std::string check_direct =
      std::string(enable_peer_memory) + " Then check NCCL_NET_GDR_LEVEL, and how far each GPU is from its NIC.";
  const std::string check_visible =
      "Compare `amd-smi list` with ROCR_VISIBLE_DEVICES, HIP_VISIBLE_DEVICES and the job's GPU request.";
  return {
      {"benchmark.too-few-gpus", "Use -g 1 with one rank for each GPU. " + check_visible},
      {"expect.gpus",
       "Compare lspci with `amd-smi list`, look for amdgpu errors in dmesg, and check the job's GPU "
       "request. If this is intended, describe the node in the recipe's `expect`."},
      {"gdr.off", check_direct},
      {"gdr.partial", check_direct},
      {"gdr.unavailable", enable_peer_memory},
      {"gpu.absent", check_visible},
      {"gpu.count", "Compare `amd-smi list` on the nodes, or test each kind of node separately."},
      {"gpu.driver",
       "Check that amdgpu is loaded, and that `rocminfo` works inside the job. The job needs ROCm's "
       "libraries on LD_LIBRARY_PATH, and access to /dev/kfd and /dev/dri."},
      {"gpu.error", read_kernel_log},
      {"gpu.hang", read_kernel_log},
      {"gpu.hidden", check_visible},
      {"gpu.link",
       "Read `amd-smi xgmi`, and power-cycle the node. If the link stays down, have the GPU board repaired."},
      {"gpu.memory", end_others},
      {"gpu.out-of-memory", end_others},
      {"gpu.slow-path", "Compare `amd-smi topology` on the two hosts. On the slower one, check NCCL_P2P_DISABLE."},
      {"nccl.unavailable", "Put librccl.so.1 on LD_LIBRARY_PATH, or run `fabricgate doctor` in the job's container."}};
}

}  // namespace fabricgate::amd
