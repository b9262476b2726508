// Decides whether the nodes' GPUs are all from one vendor that fabricgate can drive.
#pragma once

#include "config/plugins/registry.hpp"

namespace fabricgate::plan {

// If the node has no GPU of a vendor that counts, lists any other GPU cards as its GPUs. Otherwise the node would look
// like one that has lost its GPUs. Devices that a plugin tests with its own benchmark are not GPUs.
void add_unknown_gpus(const config::Registry& registry, NodeFacts& node);

// Gives the runtime's GPUs the names that their vendor's plugin has for their PCI ids.
void name_gpus(const GpuSupport& vendor, NodeFacts& node);

// Throws Error "setup.gpu-vendor" if a node's GPUs are from no vendor that counts, and "setup.gpu-choice" if the GPUs
// are from several vendors. Such nodes may be healthy, so neither error blames one.
void require_one_gpu_vendor(const std::vector<NodeFacts>& nodes, const GpuVendors& vendors);

// The error for GPUs of several vendors. `hosts_by_vendor` has a host under each vendor that it has.
[[noreturn]] void ask_for_gpu_vendor(const std::map<std::string, std::vector<std::string>>& hosts_by_vendor);

}  // namespace fabricgate::plan
