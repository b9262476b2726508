// Published figures that stand in for what a node cannot tell of itself.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

namespace fabricgate {

struct GpuReference {
  std::string name;
  std::vector<std::string> models;   // patterns for the name that CUDA gives
  std::optional<double> nvlink_gbs;  // one way; null if ranks reach each other over PCIe
  // A published all-reduce within one NVLink domain, and the fewest GPUs that it holds for.
  std::optional<double> domain_busbw_gbs;
  int domain_gpus = 0;
  std::map<std::string, double> nic_gbps_per_gpu;  // by fabric, where NICs share bandwidth
};

struct References {
  std::vector<GpuReference> gpus;

  // The first that fits; null if none does.
  const GpuReference* find_gpu(const std::string& model) const;
};

References read_references(const std::string& folder);

}  // namespace fabricgate
