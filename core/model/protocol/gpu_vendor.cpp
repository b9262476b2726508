#include "model/protocol/gpu_vendor.hpp"

#include <cstdio>

#include "fabricgate/pci.hpp"
#include "fabricgate/text.hpp"

namespace fabricgate::inline model {

bool GpuVendor::makes(const PciDevice& device) const {
  std::array<char, 32> ids{};
  (void)std::snprintf(ids.data(), ids.size(), "%04x:%04x:%04x", device.vendor, device.device, pci::kind_of(device));
  return std::ranges::any_of(gpus.devices, [&](const std::string& pattern) { return matches(pattern, ids.data()); });
}

bool GpuVendor::is_on(const NodeFacts& node) const {
  return std::ranges::any_of(node.gpus, [&](const std::string& address) {
    const PciDevice* gpu = pci::find(node, address);
    return gpu != nullptr && makes(*gpu);
  });
}

const GpuVendor& built_in_vendor() {
  static const GpuVendor nvidia{.name = "nvidia",
                                .gpus = {.devices = {"10de:*:0302"},
                                         .libraries = {.runtime = "cuda",
                                                       .runtime_files = {"libcuda.so.1"},
                                                       .collectives = "NCCL",
                                                       .collectives_files = {"libnccl.so.2"},
                                                       .net_plugin_file = "libnccl-net.so"},
                                         .driver = "nvidia",
                                         .device_files = "/dev/nvidia",
                                         .visible_env = {"CUDA_VISIBLE_DEVICES"},
                                         .conf_file = "nccl.conf",
                                         .resource = "nvidia.com/gpu",
                                         .device_class = "gpu.nvidia.com"}};
  return nvidia;
}

std::string runtime_name(const GpuLibraries& libraries) {
  return libraries.runtime == "hip" ? "HIP" : "CUDA";
}

const GpuVendor& GpuVendors::usual() const {
  const auto found = std::ranges::find(known, chosen, &GpuVendor::name);
  return found == known.end() ? built_in_vendor() : *found;
}

const GpuVendor& GpuVendors::of(const NodeFacts& node) const {
  const auto found =
      std::ranges::find_if(known, [&](const GpuVendor& vendor) { return counts(vendor) && vendor.is_on(node); });
  return found == known.end() ? usual() : *found;
}

}  // namespace fabricgate::inline model
