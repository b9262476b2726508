// What a node must have, and what is known of GPUs, NICs and platforms beyond what a node can tell of itself.
#pragma once

#include <map>

#include "fabricgate/facts.hpp"
#include "model/stated.hpp"

namespace fabricgate::inline model {

// A recipe's `expect`, or a platform's.
struct Expectation {
  using Alternatives = Stated<std::vector<std::string>>;  // any one of them will do

  std::optional<Stated<int>> gpus;
  std::optional<Alternatives> gpu_model;
  std::optional<Stated<int>> nics;  // cards
  std::optional<Stated<double>> network_gbps;
  std::optional<Alternatives> driver;
  std::optional<Alternatives> firmware;
  std::optional<Alternatives> nccl;
};

struct GpuReference {
  std::string name;
  std::vector<std::string> models;   // patterns for the name that CUDA gives
  std::optional<double> nvlink_gbs;  // one way; null if ranks reach each other over PCIe
  std::optional<double> ring_gbs;    // what a Ring all-reduce reaches over that NVLink
  // A published all-reduce within one NVLink domain, and the fewest GPUs that it holds for.
  std::optional<double> domain_busbw_gbs;
  int domain_gpus = 0;
  std::map<std::string, double> nic_gbps_per_gpu;  // by fabric, where NICs share bandwidth
};

// The share of a GPU's PCIe rate that an all-reduce reaches on a healthy node with no NVLink.
struct PcieShares {
  double one_gpu = 0;
  double several_gpus = 0;
};

struct NicReference {
  std::uint32_t vendor = 0;
  std::vector<std::uint32_t> devices;
  NicModel model;
};

struct Platform {
  std::string name;
  std::vector<std::string> matches;  // patterns for the DMI product name or the instance type
  std::vector<std::string> fabrics;  // whose compute NICs it counts; empty for any
  Expectation expect;
};

// Each search gives the first entry that fits, or null.
struct References {
  std::vector<GpuReference> gpus;
  PcieShares pcie;
  std::vector<NicReference> nics;
  std::vector<Platform> platforms;

  const GpuReference* find_gpu(const std::string& model) const;
  const NicModel* find_nic(std::uint32_t vendor, std::uint32_t device) const;
  const Platform* find_platform(const NodeFacts& node) const;
};

// What the nodes must have. The user's `expect` comes before the catalogue of platforms.
struct Requirements {
  Expectation stated;
  References references;
};

}  // namespace fabricgate::inline model
