// What the site gives every job on a node: its NCCL settings, and its share of the GPUs.
#pragma once

#include "fabricgate/detection.hpp"

namespace fabricgate {

// The variable's value, or an empty string if it is not set. NCCL also treats most empty variables as unset.
inline std::string value_of(const Env& env, const std::string& name) {
  const auto found = env.find(name);
  return found == env.end() ? "" : found->second;
}

inline Env site_env(const NodeFacts& node) {
  Env env;
  for (const auto& [name, setting] : node.site_settings) env[name] = setting.value;
  return env;
}

// How many of the node's GPUs a job can use.
inline std::size_t gpus_in_job(const NodeFacts& node) {
  if (node.cuda && !node.cuda->devices.empty()) return node.cuda->devices.size();
  return node.gpus_given > 0 ? static_cast<std::size_t>(*node.gpus_given) : node.gpus.size();
}

// True if the GPU runtime lists some GPUs, but not the one at this PCI address.
inline bool is_hidden_gpu(const NodeFacts& node, const std::string& address) {
  return node.cuda && !node.cuda->devices.empty() &&
         std::ranges::count(node.cuda->devices, address, &CudaDevice::pci) == 0;
}

}  // namespace fabricgate
