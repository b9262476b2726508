// Whether a NIC can reach GPU memory: through a peer-memory driver, or else through DMA-BUF.
#pragma once

#include <algorithm>

#include "fabricgate/detection.hpp"
#include "fabricgate/node_finding.hpp"
#include "fabricgate/pci.hpp"

namespace fabricgate {

// Warns if GPUDirect RDMA is unavailable. `lack` says what is missing when `peer_memory` is false. This is only a
// warning, because a run's log shows whether GPUDirect was really used.
inline Examination examine_gpu_direct(const NodeFacts& node, std::optional<bool> peer_memory, const std::string& lack,
                                      const std::string& remedy) {
  if (node.gpus.empty() || peer_memory == true) return {};
  // Another vendor's GPUs are checked by their own plugin.
  if (const PciDevice* gpu = pci::find(node, node.gpus.front()); gpu != nullptr && gpu->vendor != pci::nvidia)
    return {};
  const std::vector<CudaDevice> devices = node.cuda ? node.cuda->devices : std::vector<CudaDevice>();
  if (!devices.empty() && std::ranges::all_of(devices, [](const CudaDevice& gpu) { return gpu.dma_buf == true; })) {
    return {};
  }
  if (!peer_memory || std::ranges::none_of(devices, [](const CudaDevice& gpu) { return gpu.dma_buf == false; })) {
    return {.not_checked = {{"GPUDirect", "it is not known whether peer memory or DMA-BUF is available"}}};
  }
  return {.findings = {node_finding(
              node, "", "gdr.unavailable",
              lack + ", and CUDA does not support DMA-BUF, so traffic will be copied through host memory",
              remedy + " DMA-BUF needs NVIDIA's open kernel module and Linux 5.12 or newer.", Severity::warning)}};
}

}  // namespace fabricgate
